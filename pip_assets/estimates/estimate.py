"""One output's figures, at each of its reporting levels and each poverty line."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from pip_assets.estimates.distribution import Distribution, Statistics, averaged
from pip_assets.estimates.grouped import Groups, pooled
from pip_assets.estimates.query import Estimate, Line, Query, suppressed
from pip_assets.estimates.sample import Sample

DAYS_PER_YEAR = 365
NO_VALID_CURVE = (
    "Neither Lorenz curve is valid for these groups, so the median and inequality are blank, and any "
    "poverty figures rest on an invalid fit. Finer groups or microdata would mend this."
)


class _Measured(NamedTuple):
    whole: Statistics
    poverty: list[Statistics]  # By line.
    note: str | None = None


def estimate(
    sample: Sample, query: Query, populations: Mapping[str, float], by_area: bool = False
) -> list[Estimate]:
    """Rows without the output's names. `by_area` says that each area's weights add up to its population."""
    if query.floor and sample.lorenz_p is None:
        sample = _floored(sample, query.floor)
    draws = sum(1 for _ in sample.draws.split()) if sample.draws else 1
    rows: list[Estimate] = []
    for level, records in _levels(sample, by_area):
        if query.by == "area" and level != "national" and rows:
            break  # The national level's groups are these same rows.
        weight = records.weight.sum()
        for group, part in records.split(records.groups):
            observations = math.ceil(len(part.weight) / draws)
            if observations < query.min_group_rows:
                note = f"The group has fewer than {query.min_group_rows} records, so it stays blank."
                measured = _Measured({}, [{} for _ in query.lines], note)
            else:
                measured = _measure(part, query.lines)
                share = part.weight.sum() / weight
                measured.whole["population"] = populations.get(level, math.nan) * share
            rows += [
                Estimate(
                    households=part.count_households(),
                    reporting_level=level,
                    by=query.by,
                    group=group,
                    observations=observations,
                    poverty_line=line.amount,
                    line_unit=line.unit,
                    note=measured.note,
                    **_known(measured.whole | poverty),
                )
                for line, poverty in zip(query.lines, measured.poverty, strict=True)
            ]
    return [suppressed(row, query.min_households) for row in rows]


def _levels(sample: Sample, by_area: bool) -> Iterator[tuple[str, Sample]]:
    areas = list(sample.split(sample.areas)) if by_area else []
    if len(areas) != 1:
        yield "national", sample
    yield from ((str(area), records) for area, records in areas)


def _measure(sample: Sample, lines: tuple[Line, ...]) -> _Measured:
    if sample.lorenz_p is not None:
        return _of_groups(sample, lines)
    draws = [_of_records(draw, lines) for _, draw in sample.split(sample.draws)]
    by_line = zip(*(draw.poverty for draw in draws), strict=True)
    return _Measured(averaged([draw.whole for draw in draws]), [averaged(line) for line in by_line])


def _of_records(sample: Sample, lines: tuple[Line, ...]) -> _Measured:
    dollars = local = Distribution(sample.welfare_ppp, sample.weight)
    if any(line.unit == "lcu_per_year" for line in lines):
        local = Distribution(sample.welfare_lcu, sample.weight)
    means = {"mean_lcu": sample.mean(sample.welfare_lcu), "mean_ppp": dollars.mean}
    return _Measured(
        {**means, "median_ppp": dollars.median(), **dollars.inequality()},
        [(dollars if line.unit == "ppp_per_day" else local).poverty(_daily(line)) for line in lines],
    )


def _of_groups(sample: Sample, lines: tuple[Line, ...]) -> _Measured:
    curves, people, means, poverty = [], [], [], []
    for _, area in sample.split(sample.areas):
        assert area.lorenz_p is not None and area.lorenz_l is not None
        order = np.argsort(area.lorenz_p)
        curves.append(Groups(area.lorenz_p[order], area.lorenz_l[order]))
        people.append(float(area.weight.sum()))
        mean = {"ppp_per_day": area.mean(area.welfare_ppp), "lcu_per_year": area.mean(area.welfare_lcu)}
        means.append(mean["ppp_per_day"])
        poverty.append(curves[-1].poverty([_daily(line) / mean[line.unit] for line in lines]))
    whole = {"mean_lcu": sample.mean(sample.welfare_lcu), "mean_ppp": sample.mean(sample.welfare_ppp)}
    if len(curves) == 1:
        whole |= {"median_ppp": curves[0].median() * means[0], **curves[0].inequality()}
    elif nation := pooled(curves, means, people):
        whole |= {"median_ppp": nation.median(), **nation.inequality()}
    note = None if all(curve.best for curve in curves) else NO_VALID_CURVE
    return _Measured(whole, [averaged(areas, people) for areas in zip(*poverty, strict=True)], note)


def _daily(line: Line) -> float:
    # Divided as cleaning divides welfare, so that a record on the line stays on it.
    return line.amount if line.unit == "ppp_per_day" else line.amount / DAYS_PER_YEAR


def _floored(sample: Sample, floor: float) -> Sample:
    local = sample.welfare_lcu.copy()
    for _, rows in sample.areas.split() if sample.areas else [(None, slice(None))]:
        if dollars := sample.welfare_ppp[rows].sum():
            local[rows] = np.maximum(local[rows], floor * local[rows].sum() / dollars)
    return sample._replace(welfare_lcu=local, welfare_ppp=np.maximum(sample.welfare_ppp, floor))


def _known(statistics: Statistics) -> dict[str, Any]:
    return {name: float(value) for name, value in statistics.items() if math.isfinite(value)}
