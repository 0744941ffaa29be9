"""The line-up's further measures, and percentiles, for a survey in its own year."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pip_assets.estimates.distribution import Distribution, Floats, total
from pip_assets.estimates.query import FLOORS, Estimate
from pip_assets.lineup.distributions import Quantiles
from pip_assets.lineup.poverty import PROSPERITY_LINES, SOCIETAL_BASES, societal_line

PERCENTILES = 100


class Measures(NamedTuple):
    """Of one row of estimates, under the names of their columns."""

    watts: float | None = None
    polarization: float | None = None
    societal_line: float | None = None
    societal_headcount: float | None = None
    prosperity_gap: float | None = None
    half_median_headcount: float | None = None


class Percentiles(NamedTuple):
    """Poorest first, under the names of their columns."""

    avg_welfare: Floats
    welfare_share: Floats
    quantile: Floats


class Level:
    """One reporting level of an output. `parts` has each of its distributions, with its share of people."""

    def __init__(self, parts: Mapping[Quantiles, float], floor: float) -> None:
        self._parts, self._floor = parts, floor

    def below(self, line: float) -> list[float]:
        """Headcount, gap, severity and Watts index."""
        lines, floors = np.array([line]), np.array([self._floor])
        figures = [share * part.below(lines, floors)[0] for part, share in self._parts.items()]
        return np.sum(figures, axis=0).tolist()

    @cached_property
    def median(self) -> float:
        return self._distribution.median()

    def measures(self, row: Estimate, median: float | None, national: float | None, year: int) -> Measures:
        """Areas share the societal line of the `national` median. `year` is that of the PPPs."""
        found = Measures(watts=self.below(row.poverty_line)[-1])
        if year in PROSPERITY_LINES:
            welfare, share = self._points
            floored = np.maximum(welfare, self._floor or FLOORS[year])
            found = found._replace(prosperity_gap=total(share, PROSPERITY_LINES[year] / floored))
        if national is not None and year in SOCIETAL_BASES:
            line = societal_line(national, year)
            found = found._replace(societal_line=line, societal_headcount=min(self.below(line)[0], 1))
        if median:
            found = found._replace(
                polarization=self._polarization(row, median), half_median_headcount=self.below(median / 2)[0]
            )
        return found

    def percentiles(self, mean: float | None = None) -> Percentiles:
        """A fitted curve can fall short of `mean`. As in PIP's deciles, the richest get the rest."""
        ranks = np.linspace(0, 1, PERCENTILES + 1)
        held = self._distribution.lorenz(ranks) * self._distribution.mean
        held[-1] = max(held[-1], mean or 0)
        parts = np.diff(held)
        return Percentiles(parts * PERCENTILES, parts / held[-1], self._distribution.quantiles(ranks[1:]))

    def _polarization(self, row: Estimate, median: float) -> float | None:
        """Wolfson's index, with the mean of those below the median, as in PIP."""
        rate, gap, *_ = self.below(median)
        if not rate or row.mean_ppp is None or row.gini is None:
            return None
        return 2 * (row.mean_ppp * (1 - row.gini) - median * (1 - gap / rate)) / median

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        points = [(*part.points(), share) for part, share in self._parts.items()]
        return (
            np.concatenate([np.maximum(welfare, self._floor) for welfare, _, _ in points]),
            np.concatenate([own * share for _, own, share in points]),
        )

    @cached_property
    def _distribution(self) -> Distribution:
        return Distribution(*self._points)


def shares_in(level: str, people: Mapping[str, float | None]) -> dict[str, float]:
    """The levels that make up a level, with their shares of it. `people` has those with a distribution."""
    if level in people:
        return {level: 1.0}
    everyone = sum(own or 1 for own in people.values())
    return {area: (own or 1) / everyone for area, own in people.items()}
