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
        rows = np.isfinite(welfare) & (weight > 0) & (line > 0) & np.isfinite(line)
        records = Records(
            welfare[rows], weight[rows], size if size is None else size[rows], evidence.count_households(rows)
        )
        if rows.any() and isinstance(
            found := annual_line(evidence.dataset, name, line[rows], records), Doubt
        ):
            yield found


def annual_line(dataset: Dataset, name: str, line: Floats, records: Records) -> Floats | Doubt:
    """The line per person, or per equivalent adult, and year. A doubt if its units are not known."""
    if isinstance(units := _stated(dataset, name) or _shown(dataset, name, line, records), Doubt):
        return units
    period, per = units
    size = 1 if per == "person" else np.nan if records.size is None else records.size
    return np.asarray(line * PERIODS_PER_YEAR[period] / size)


def _stated(dataset: Dataset, name: str) -> tuple[str, str] | None:
    """A column goes by its delivered name, and by that of a field that is made from it."""
    spellings = {name_key(name)}
    for field, step in dataset.columns.items():
        spellings |= both if spellings & (both := {field, name_key(step.source)}) else set()
    entries = (each for each in dataset.poverty_line if spellings & set(map(name_key, each.column)))
    return next(((each.period, each.per) for each in entries), None)


def _shown(dataset: Dataset, name: str, line: Floats, records: Records) -> tuple[str, str] | Doubt:
    size, period = None, dataset.welfare.period
    if records.size is not None and (rows := records.size > 0).any():
        line, size = line[rows], records.size[rows]
        records = Records(records.welfare[rows], records.weight[rows], size, records.households)
    readings = {"person": line} | ({} if size is None else {"household": line / size})
    median = Distribution(records.welfare, records.weight).median() / PERIODS_PER_YEAR[period]
    means = {per: np.average(each, weights=records.weight) for per, each in readings.items()}
    usual = [per for per, mean in means.items() if _USUAL[0] * median <= mean <= _USUAL[1] * median]
    if (per := _unit_shown(line, size, usual, dataset.welfare.per)) and per in usual:
        return period, per
    answers = [
        Answer(
            f"poverty_line: {inline({'column': name, 'period': each, 'per': per})}",
            f"makes {_rate(readings[per] * times, records)} poor",
        )
        for each, times in PERIODS_PER_YEAR.items()
        for per in readings
    ]
    seen = f"The period and unit of the lines in {name} are not stated, and the data do not settle them."
    question = "Whose line is it, and for how long?"
    return Doubt(f"units_of_{name}", "poverty_line", seen, question, answers, stops=False)


def _unit_shown(line: Floats, size: Floats | None, usual: list[str], of_welfare: str) -> str | None:
    """A household's line grows with its size, and a person's does not."""
    if size is None or (size == 1).all():
        return "person"
    varies = size.min() < size.max()
    if varies and np.polyfit(np.log(size), np.log(line), 1)[0] > 0.3:
        return "household"
    if "household" in usual and of_welfare == "household":
        return None if varies or "person" in usual else "household"
    return "person"


def _rate(line: Floats, records: Records) -> str:
    if records.households < POLICY.min_households:
        return "some"
    return f"{np.average(records.welfare < line, weights=records.weight):.0%}"
