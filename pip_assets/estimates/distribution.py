"""The statistics of a weighted distribution of welfare."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.query import DECILES, POVERTY

Floats = NDArray[np.float64]
Statistics = dict[str, float]  # By column of `Estimate`. NaN is undefined.

TENTHS = np.arange(11) / 10
# Summing weights in another order must not move the median to the next record.
_TIE = 1e-11


class Distribution:
    """Welfare with positive weights, in any order."""

    def __init__(self, welfare: Floats, weight: Floats) -> None:
        self._order = None
        if (welfare[1:] < welfare[:-1]).any():
            # Clean tables come sorted, and prices by area leave long runs, which a stable sort exploits.
            order = self._order = np.argsort(welfare, kind="stable")
            welfare, weight = welfare[order], weight[order]
        self._welfare = welfare
        self._share = weight / weight.sum()
        self._below = np.cumsum(self._share)
        self._below /= self._below[-1]
        self.mean = _total(self._share, welfare)

    def median(self) -> float:
        """The weighted median: midway between two records when the lower ends at exactly half the weight."""
        first, last = np.searchsorted(self._below, [0.5 - _TIE, 0.5 + _TIE])
        return float(self._welfare[first] + self._welfare[last]) / 2

    def quantiles(self, ranks: Floats) -> Floats:
        return self._welfare[np.searchsorted(self._below, ranks - _TIE)]

    def lorenz(self, ranks: Floats) -> Floats:
        """The share of all welfare that the poorest have, up to each rank."""
        held = np.cumsum(self._share * (self._welfare / self.mean))
        return np.interp(ranks, np.r_[0, self._below], np.r_[0, held])

    def gini_influence(self) -> Floats:
        """Each record's weighted influence on the Gini, in the order that the records were given."""
        relative = self._welfare / self.mean
        # A record's mean distance from all the others.
        distance = relative * (2 * self._below - 1) + 1 - 2 * np.cumsum(self._share * relative)
        influence = self._share * (distance - _total(self._share, distance) / 2 * (1 + relative))
        if self._order is not None:
            influence[self._order] = influence.copy()
        return influence

    def points(self, most: int) -> tuple[Floats, Floats]:
        """Welfare in order, with shares of people: the records, or else `most` evenly spaced quantiles."""
        if len(self._welfare) <= most:
            return self._welfare, self._share
        places, counts = np.unique(
            np.searchsorted(self._below, (np.arange(most) + 0.5) / most), return_counts=True
        )
        return self._welfare[places], counts / most

    def inequality(self, zero_counts_as_one: bool = True) -> Statistics:
        """The inequality measures and decile shares. Empty when all welfare is zero."""
        if not self.mean > 0:
            return {}
        relative = self._welfare / self.mean
        held = self._share * relative
        lorenz = np.cumsum(held)
        found = {
            "gini": max(1 - _total(self._share, 2 * lorenz - held), 0.0),
            **decile_shares(np.interp(TENTHS, np.r_[0, self._below], np.r_[0, lorenz])),
        }
        if relative[0] < 0:
            return found
        # A logarithm needs welfare above zero. Theil's terms tend to zero there, but the MLD has no limit.
        zeros = int(np.searchsorted(relative, 0, "right"))
        logs, share = np.log(relative[zeros:]), self._share[zeros:]
        if zeros and zero_counts_as_one:  # The mean stays that of the true values, as in PIP's wbpip.
            mld = float(self._share[:zeros].sum()) * math.log(self.mean) - _total(share, logs)
        else:
            mld = max(-_total(share, logs) / float(share.sum()) - math.log(share.sum()), 0.0)
        return found | {"mld": mld, "theil": max(_total(held[zeros:], logs), 0.0)}

    def poverty(self, line: float) -> Statistics:
        """The poverty measures at each line. Welfare equal to the line is not poor."""
        poor = int(np.searchsorted(self._welfare, line, "left"))
        share, gaps = self._share[:poor], 1 - self._welfare[:poor] / line
        headcount = float(self._below[poor - 1]) if poor else 0.0
        return dict(zip(POVERTY, (headcount, _total(share, gaps), _total(share, gaps**2)), strict=True))


def decile_shares(lorenz_at_tenths: Floats) -> Statistics:
    return dict(zip(DECILES, np.diff(np.r_[0, lorenz_at_tenths[1:-1], 1]).tolist(), strict=True))


def averaged(parts: Sequence[Statistics], weights: Sequence[float] | None = None) -> Statistics:
    """The average of each statistic that every part has."""
    weights = weights or [1.0] * len(parts)
    shares = [weight / math.fsum(weights) for weight in weights]
    return {
        name: math.fsum(part[name] * share for part, share in zip(parts, shares, strict=True))
        for name in parts[0]
        if all(name in part for part in parts)
    }


def _total(weights: Floats, values: Floats) -> float:
    # Not a dot product, whose last digits depend on the processor and its number of threads.
    return float((weights * values).sum())
