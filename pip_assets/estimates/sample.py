"""One output's records as arrays."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Floats, blocks, total

Rows = NDArray[np.intp] | slice
_FEW_CLASSES = 8


class Classes(NamedTuple):
    """A column's distinct values in order, with None last, and each row's place among them."""

    names: list[str | None]
    of_row: NDArray[np.integer]

    def split(self) -> Iterator[tuple[str | None, Rows]]:
        """The rows of each value that occurs, in their own order."""
        parts: Iterable[NDArray[np.intp]]
        if len(self.names) <= _FEW_CLASSES:
            parts = (np.flatnonzero(self.of_row == place) for place in range(len(self.names)))
        else:
            counts = np.bincount(self.of_row, minlength=len(self.names))
            parts = np.split(np.argsort(self.of_row, kind="stable"), np.cumsum(counts)[:-1])
        return ((name, rows) for name, rows in zip(self.names, parts, strict=True) if len(rows))


class Factors(NamedTuple):
    """A column of a few distinct numbers, and each row's place among them."""

    values: Floats
    of_row: NDArray[np.integer]


class Sample(NamedTuple):
    """An output's columns. Welfare is per person per day. Only grouped data have the Lorenz columns."""

    welfare_lcu: Floats
    welfare_ppp: Floats  # NaN throughout if it has no prices.
    weight: Floats
    areas: Classes | None = None
    draws: Classes | None = None  # Of an imputed survey.
    groups: Classes | None = None  # The column of a breakdown.
    lorenz_p: Floats | None = None
    lorenz_l: Floats | None = None
    households: NDArray[np.int32] | None = None  # A number for each row's household, from 0 up.
    welfare_own: Floats | None = None  # In local currency, by a dataset's own scale and choice for negatives.
    pop_factors: Factors | None = None  # What the survey's own weights were multiplied by.
    own_lines: Floats | None = None  # A column for each of the query's `line_columns`.
    units: NDArray[np.int32] | None = None  # Each row's sampling unit, for standard errors.

    @property
    def welfare_local(self) -> Floats:
        """What a line in local currency is compared with."""
        return self.welfare_lcu if self.welfare_own is None else self.welfare_own

    @property
    def has_dollars(self) -> bool:
        return not np.isnan(self.welfare_ppp[0])

    def own_weight(self) -> Floats:
        """The survey's weights, before they were brought to the population."""
        factors = self.pop_factors
        return self.weight if factors is None else self.weight / factors.values[factors.of_row]

    def in_blocks(self) -> Iterator["Sample"]:
        return map(self.take, blocks(len(self.weight)))

    def take(self, rows: Rows) -> "Sample":
        def taken(column: NDArray[Any] | Classes | Factors | None) -> Any:
            if isinstance(column, Classes | Factors):
                return column._replace(of_row=column.of_row[rows])
            return None if column is None else column[rows]

        return Sample(*map(taken, self))

    def split(self, classes: Classes | None) -> Iterator[tuple[str | None, "Sample"]]:
        if classes is None:
            return iter([(None, self)])
        return ((name, self.take(rows)) for name, rows in classes.split())

    def count_households(self) -> int | None:
        if self.households is None:
            return None
        seen = np.zeros(int(self.households.max()) + 1, bool)
        seen[self.households] = True
        return int(np.count_nonzero(seen))

    def mean(self, welfare: Floats) -> float:
        return total(self.weight, welfare) / float(self.weight.sum())
