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
    """Welfare of 0 or more, with positive weights, in any order."""

    def __init__(self, welfare: Floats, weight: Floats) -> None:
        if (welfare[1:] < welfare[:-1]).any():
            # Clean tables come sorted, and prices by area leave long runs, which a stable sort exploits.
            order = np.argsort(welfare, kind="stable")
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

    def points(self, most: int) -> tuple[Floats, Floats]:
        """Welfare in order, with shares of people: the records, or else `most` evenly spaced quantiles."""
        if len(self._welfare) <= most:
            return self._welfare, self._share
        places, counts = np.unique(
            np.searchsorted(self._below, (np.arange(most) + 0.5) / most), return_counts=True
        )
        return self._welfare[places], counts / most

    def inequality(self) -> Statistics:
        """The inequality measures and decile shares. Empty when all welfare is zero."""
        if not self.mean > 0:
            return {}
        relative = self._welfare / self.mean
        held = self._share * relative
        lorenz = np.cumsum(held)
        # A logarithm needs welfare above zero. Theil's terms tend to zero there, but the MLD has no limit.
        positive = slice(int(np.searchsorted(relative, 0, "right")), None)
        logs, having = np.log(relative[positive]), float(self._share[positive].sum())
        return {
            "gini": max(1 - _total(self._share, 2 * lorenz - held), 0.0),
            "mld": max(-_total(self._share[positive], logs) / having - math.log(having), 0.0),
            "theil": max(_total(held[positive], logs), 0.0),
            **decile_shares(np.interp(TENTHS, np.r_[0, self._below], np.r_[0, lorenz])),
        }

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
