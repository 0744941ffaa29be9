"""What a poverty line comes to for one output's records."""

from typing import NamedTuple

import numpy as np

from pip_assets.estimates.distribution import Distribution, Floats
from pip_assets.estimates.query import ColumnLine, Line, Query, RelativeLine
from pip_assets.estimates.sample import Sample

DAYS_PER_YEAR = 365
# A computed line can miss a record that lies on it by a rounding error, which must not make it poor.
_JUST_UNDER = 1 - 1e-12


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
        return self.daily * DAYS_PER_YEAR if self.line.name else self.line.amount

    def welfare(self, sample: Sample) -> Floats:
        return sample.welfare_local if self.is_local else sample.welfare_ppp

    def threshold(self, sample: Sample) -> Floats | float:
        """The daily welfare below which each record is poor."""
        if self.column is not None and sample.own_lines is not None:
            return sample.own_lines[:, self.column] * _JUST_UNDER
        return self.daily * _JUST_UNDER if self.line.name else self.daily

    def gaps(self, sample: Sample) -> tuple[Floats, Floats]:
        """For each record, 1 if it is poor and else 0, and its shortfall as a share of its line."""
        welfare, threshold = self.welfare(sample), self.threshold(sample)
        return (welfare < threshold).astype(np.float64), np.maximum(1 - welfare / threshold, 0)


def applied_lines(whole: Sample, query: Query, median: float | None = None) -> list[AppliedLine]:
    """`whole` is the whole survey, or one draw of it. Grouped data bring the `median` of their curve."""
    lines = []
    for line in query.lines:
        if isinstance(line, ColumnLine):
            assert whole.own_lines is not None
            place = query.line_columns.index(line.column)
            lines.append(AppliedLine(line, whole.mean(whole.own_lines[:, place]), place))
        elif isinstance(line, RelativeLine):
            if line.of == "median" and median is None:
                median = Distribution(whole.welfare_local, whole.weight).median()
            centre = whole.mean(whole.welfare_local) if line.of == "mean" or median is None else median
            lines.append(AppliedLine(line, line.amount * centre))
        else:
            # Divided as cleaning divides welfare, so that a record on the line stays on it.
            days = 1 if line.unit == "ppp_per_day" else DAYS_PER_YEAR
            lines.append(AppliedLine(line, line.amount / days))
    return lines
