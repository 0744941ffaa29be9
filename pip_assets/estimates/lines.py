"""What a poverty line comes to for one output's records."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pip_assets.estimates.distribution import Distribution, Floats
from pip_assets.estimates.query import DAYS_PER_YEAR, ColumnLine, Line, Query, RelativeLine
from pip_assets.estimates.sample import Sample

# A computed line can miss a record that lies on it by a rounding error, which must not make it poor.
JUST_UNDER = 1 - 1e-12


class AppliedLine(NamedTuple):
    line: Line
    daily: float  # For a column, its mean.
    column: int | None = None  # Its place in `Sample.own_lines`.

    @property
    def is_local(self) -> bool:
        return self.line.unit == "lcu_per_year"

    @property
    def amount(self) -> float:
        """In the line's unit."""
        return self.daily * _days(self.line) if self.line.name else self.line.amount

    def applies_to(self, sample: Sample) -> bool:
        """Whether it gives these records a poverty rate."""
        return self.daily > 0 and (self.is_local or sample.has_dollars)

    def welfare(self, sample: Sample) -> Floats:
        return welfare_for(self.line, sample)

    def threshold(self, sample: Sample) -> Floats | float:
        """The daily welfare below which each record is poor."""
        if self.column is not None and sample.own_lines is not None:
            return sample.own_lines[:, self.column] * JUST_UNDER
        return self.daily * JUST_UNDER if self.line.name else self.daily

    def gaps(self, sample: Sample) -> tuple[Floats, Floats]:
        """For each record, 1 if it is poor and else 0, and its shortfall as a share of its line."""
        welfare, threshold = self.welfare(sample), self.threshold(sample)
        return (welfare < threshold).astype(np.float64), np.maximum(1 - welfare / threshold, 0)


def applied_lines(
    whole: Sample, query: Query, median_of_groups: Callable[[Line], float] | None = None
) -> list[AppliedLine]:
    """`whole` is the whole survey, or one draw of it. Grouped data bring the median of their curve."""
    lines, medians = [], dict[str, float]()
    for line in query.lines:
        if isinstance(line, ColumnLine):
            assert whole.own_lines is not None
            place = query.line_columns.index(line.column)
            lines.append(AppliedLine(line, whole.mean(whole.own_lines[:, place]), place))
        elif isinstance(line, RelativeLine):
            welfare = welfare_for(line, whole)
            if line.of == "median" and line.unit not in medians:
                medians[line.unit] = (
                    median_of_groups(line)
                    if median_of_groups
                    else Distribution(welfare, whole.weight).median()
                )
            centre = whole.mean(welfare) if line.of == "mean" else medians[line.unit]
            lines.append(AppliedLine(line, line.amount * centre))
        else:
            # Divided as cleaning divides welfare, so that a record on the line stays on it.
            lines.append(AppliedLine(line, line.amount / _days(line)))
    return lines


def shows_own_welfare(line: AppliedLine, sample: Sample) -> bool:
    """A dataset's own welfare gives the mean and inequality beside its own lines."""
    return not sample.has_dollars or (line.is_local and sample.welfare_own is not None)


def welfare_for(line: Line, sample: Sample) -> Floats:
    """Daily welfare in the line's money."""
    return sample.welfare_local if line.unit == "lcu_per_year" else sample.welfare_ppp


def _days(line: Line) -> int:
    return 1 if line.unit == "ppp_per_day" else DAYS_PER_YEAR
