"""A short form of an output's distributions, which answers any poverty line without the records."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pip_assets.estimates.distribution import Distribution, Floats, total
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.sample import Sample
from pip_assets.estimates.survey_mean import SurveyMean

# A headcount is then off by at most half a quantile, which is 0.004 points.
QUANTILES = 12_500


def quantiles_of(sample: Sample, output: Provenance, floor: float = 0.0) -> tuple[list[SurveyMean], pa.Table]:
    """Each area's if the output goes by area, or else the nation's. Grouped data keep their groups.

    The table has `pip_id`, `reporting_level`, `welfare` in PPP dollars a day, and the `share` of people.
    """
    framework, means, tables = output.framework, [], []
    for level, records in _levels(sample, framework.pop_data_level == "area"):
        welfare, share, mean = _of_groups(records) if output.survey.is_grouped else _of_records(records)
        means.append(
            SurveyMean(
                pip_id=output.pip_id,
                level=level,
                welfare_type=framework.welfare_type,
                # As in PIP, a mean belongs to the period of the prices that it was deflated with.
                survey_year=output.values.cpi_stand_in_year or framework.survey_year,
                mean=mean,
                floor_adds=0.0 if output.survey.is_grouped else _added_by(floor, records),
                is_grouped=output.survey.is_grouped,
                households=records.count_households(),
                gdp_level=level if framework.gdp_data_level == "area" else "national",
                pce_level=level if framework.pce_data_level == "area" else "national",
            )
        )
        names = {"pip_id": output.pip_id, "reporting_level": level}
        columns = {name: pa.repeat(text, len(share)) for name, text in names.items()}
        tables.append(pa.table({**columns, "welfare": pa.array(welfare), "share": pa.array(share)}))
    return means, pa.concat_tables(tables)


def _levels(sample: Sample, by_area: bool) -> Iterator[tuple[str, Sample]]:
    for area, records in sample.split(sample.areas if by_area else None):
        yield str(area) if by_area else "national", records


def _weights(sample: Sample) -> Floats:
    """Each draw counts the same, as it does in the estimates."""
    if not sample.draws:
        return sample.weight
    return sample.weight / np.bincount(sample.draws.of_row, sample.weight)[sample.draws.of_row]


def _added_by(floor: float, sample: Sample) -> float:
    if not floor or not (below := sample.welfare_ppp < floor).any():
        return 0.0
    weight = _weights(sample)
    return total(weight[below], floor - sample.welfare_ppp[below]) / float(weight.sum())


def _of_records(sample: Sample) -> tuple[Floats, Floats, float]:
    distribution = Distribution(sample.welfare_ppp, _weights(sample))
    return *distribution.points(QUANTILES), distribution.mean


def _of_groups(sample: Sample) -> tuple[Floats, Floats, float]:
    assert sample.lorenz_p is not None and sample.lorenz_l is not None
    order, mean = np.argsort(sample.lorenz_p), sample.mean(sample.welfare_ppp)
    share, held = (np.diff(shares[order], prepend=0) for shares in (sample.lorenz_p, sample.lorenz_l))
    return mean * held / share, share, mean
