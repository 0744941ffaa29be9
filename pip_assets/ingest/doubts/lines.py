"""The period and unit of a column of poverty lines."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pip_assets.config.dataset import Dataset
from pip_assets.config.editing import inline
from pip_assets.estimates.distribution import Distribution
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.doubts.doubt import Answer, Doubt
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.doubts.outcomes import POLICY
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.units import PERIODS_PER_YEAR

# Of the median. The range is narrower than the step from a month to a year, so it holds only one of them.
_USUAL = (0.25, 1.5)
_FLAGS = range(10)  # A column that says who is below the line is not the line.


class Records(NamedTuple):
    """What a line is set beside. Welfare is annual, and `size` is what a household's was divided by."""

    welfare: Floats
    weight: Floats
    size: Floats | None
    households: int


def units_of_lines(evidence: Evidence) -> Iterator[Doubt]:
    own, weight = evidence.amounts.own, evidence.amounts.weight
    welfare, size = (
        own.get("welfare_own", evidence.amounts.welfare),
        own.get("equivalent_size", evidence.amounts.size),
    )
    for name in evidence.lines:
        if (line := evidence.numbers(name)) is None or np.isin(line[np.isfinite(line)], _FLAGS).all():
            continue
        rows = np.isfinite(welfare) & (weight > 0) & (line > 0) & (size is None or size > 0)
        records = Records(
            welfare[rows], weight[rows], size if size is None else size[rows], evidence.count_households(rows)
        )
        if rows.any() and isinstance(
            found := annual_line(evidence.dataset, name, line[rows], records), Doubt
        ):
            yield found


def annual_line(dataset: Dataset, name: str, line: Floats, records: Records) -> Floats | Doubt:
    """The line per person, or per equivalent adult, and year. A doubt if its units are not known."""
    size, period = records.size, dataset.welfare.period
    readings = {"person": line} | ({} if size is None else {"household": line / size})
    spellings = {name_key(name)}
    for field, step in dataset.columns.items():
        spellings |= both if spellings & (both := {field, name_key(step.source)}) else set()
    for stated in dataset.poverty_line:
        if spellings & set(map(name_key, stated.column)):
            return readings.get(stated.per, line * np.nan) * PERIODS_PER_YEAR[stated.period]
    median = Distribution(records.welfare, records.weight).median()
    usual = [
        per
        for per, each in readings.items()
        if _USUAL[0] * median
        <= np.average(each, weights=records.weight) * PERIODS_PER_YEAR[period]
        <= _USUAL[1] * median
    ]
    if (per := _unit_shown(line, size, usual)) in usual:
        return readings[str(per)] * PERIODS_PER_YEAR[period]
    answers = [
        Answer(
            f"poverty_line: {inline({'column': name, 'period': each, 'per': per})}",
            f"makes {_rate(readings[per] * times, records)} poor",
        )
        for each, times in PERIODS_PER_YEAR.items()
        for per in readings
    ]
    seen = (
        f"The period and unit of the poverty lines in {name} are not stated, and the data do not settle them."
    )
    return Doubt(
        f"units_of_{name}", "poverty_line", seen, "Whose line is it, and for how long?", answers, stops=False
    )


def _unit_shown(line: Floats, size: Floats | None, usual: list[str]) -> str | None:
    """A household's line grows with its size, and a person's does not."""
    if size is None or (size == 1).all():
        return "person"
    if size.min() == size.max():
        return usual[0] if len(usual) == 1 else None
    if np.polyfit(np.log(size), np.log(line), 1)[0] > 0.3:
        return "household"
    return None if "household" in usual else "person"


def _rate(line: Floats, records: Records) -> str:
    if records.households < POLICY.min_households:
        return "some"
    return f"{np.average(records.welfare < line, weights=records.weight):.0%}"
