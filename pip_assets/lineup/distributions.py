"""The distributions that are kept for the line-up, and their poverty at any line."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.estimates.distribution import Floats
from pip_assets.estimates.grouped import Groups
from pip_assets.estimates.quantiles import QUANTILES

Key = tuple[str, str]  # A pip_id and a reporting level.


class Quantiles:
    """Welfare in PPP dollars a day, in order, with the share of people at each value."""

    def __init__(self, welfare: Floats, share: Floats) -> None:
        self.welfare, self.share = welfare, share

    def points(self) -> tuple[Floats, Floats]:
        return self.welfare, self.share

    def below(self, lines: Floats, floors: Floats) -> Floats:
        """A row for each line: headcount, gap, severity and Watts index, with welfare raised to its floor."""
        sums, raised = self._sums, self._sums[0, np.searchsorted(self.welfare, floors)]
        people, held, squares, positive, logs = (
            sums[:, np.searchsorted(self.welfare, lines)]
            - sums[:, np.searchsorted(self.welfare, floors)]
            + raised * _terms(floors)
        )
        gap, severity = people - held / lines, people - 2 * held / lines + squares / lines**2
        figures = np.c_[np.minimum(people, 1), gap, severity, positive * np.log(lines) - logs]
        return np.where((floors < lines)[:, None], np.maximum(figures, 0), 0)

    @cached_property
    def _sums(self) -> Floats:
        sums = np.zeros((5, len(self.share) + 1))
        np.cumsum(_terms(self.welfare) * self.share, axis=1, out=sums[:, 1:])
        return sums


class Fitted(Quantiles):
    """Grouped data, measured on the Lorenz curves that fit the groups, as in the survey's own year."""

    def points(self) -> tuple[Floats, Floats]:
        return self._points

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        if self._groups.best is None:
            return self.welfare, self.share
        welfare = self._groups.quantiles(np.linspace(0, 1, QUANTILES + 1)) * self._mean
        return np.sort(welfare), np.full(QUANTILES, 1 / QUANTILES)

    def below(self, lines: Floats, floors: Floats) -> Floats:
        figures = self._groups.below(lines / self._mean, floors / self._mean)
        # With too few groups to fit a curve, everyone has their group's mean.
        return figures if np.isfinite(figures).all() else super().below(lines, floors)

    @cached_property
    def _mean(self) -> float:
        return float((self.welfare * self.share).sum())

    @cached_property
    def _groups(self) -> Groups:
        p, lorenz = np.cumsum(self.share), np.cumsum(self.welfare * self.share)
        return Groups(p / p[-1], lorenz / lorenz[-1])


class Rescaled(Quantiles):
    """Another distribution with everyone's welfare multiplied by a factor."""

    def __init__(self, other: Quantiles, factor: float) -> None:
        self._other, self._factor = other, factor

    def points(self) -> tuple[Floats, Floats]:
        welfare, share = self._other.points()
        return welfare * self._factor, share

    def below(self, lines: Floats, floors: Floats) -> Floats:
        return self._other.below(lines / self._factor, floors / self._factor)


def distributions_in(table: pa.Table, grouped: set[str]) -> dict[Key, Quantiles]:
    """Splits a table of `quantiles_of`, or several stacked. `grouped` has the pip_ids of grouped data."""
    welfare, share = (table[name].to_numpy() for name in ("welfare", "share"))
    names = [table[name].cast(pa.string()).combine_chunks() for name in ("pip_id", "reporting_level")]
    starts = sorted({0, *(end for each in names for end in pc.run_end_encode(each).run_ends.to_pylist())})  # type: ignore[attr-defined]
    found = {}
    for start, end in pairwise(starts):
        pip_id, level = (str(each[start]) for each in names)
        found[pip_id, level] = (Fitted if pip_id in grouped else Quantiles)(
            welfare[start:end], share[start:end]
        )
    return found


def _terms(welfare: Floats) -> Floats:
    """What is summed over people. The Watts index leaves out welfare of zero."""
    is_positive = welfare > 0
    logs = np.log(np.where(is_positive, welfare, 1))
    return np.array([np.ones_like(welfare), welfare, welfare**2, is_positive, logs])
