"""The statistics of a weighted distribution of welfare."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.query import DECILES, POVERTY

Floats = NDArray[np.float64]
Statistics = dict[str, float]  # By column of `Estimate`. NaN is undefined.

TENTHS = np.arange(11) / 10
# Summing weights in another order must not move the median to the next record.
_TIE = 1e-11
_BLOCK_ROWS = 32_768


class Distribution:
    """Welfare with weights, in any order. Only the mean and median allow for negative weights."""

    def __init__(self, welfare: Floats, weight: Floats, *, keep_order: bool = False) -> None:
        """`gini_influence` needs `keep_order`."""
        self._order = None
        if (welfare[1:] < welfare[:-1]).any():
            # Clean tables come sorted, and prices by area leave long runs, which a stable sort exploits.
            order = np.argsort(welfare, kind="stable").astype(np.min_scalar_type(len(welfare)))
            self._welfare, self._share = np.empty(len(order)), np.empty(len(order))
            for rows in blocks(len(order)):
                self._welfare[rows], self._share[rows] = welfare.take(order[rows]), weight.take(order[rows])
            self._order = order if keep_order else None
            del order
            self._share /= self._share.sum()
        else:
            self._welfare, self._share = welfare, weight / weight.sum()
        self._below = np.cumsum(self._share)
        self._below /= self._below[-1]
        self.mean = total(self._share, self._welfare)

    def median(self) -> float:
        """The weighted median: midway between two records when the lower ends at exactly half the weight."""
        first, last = (np.argmax(self._below >= half) for half in (0.5 - _TIE, 0.5 + _TIE))
        return float(self._welfare[first] + self._welfare[last]) / 2

    def quantiles(self, ranks: Floats) -> Floats:
        return self._welfare[np.searchsorted(self._below, ranks - _TIE)]

    def lorenz(self, ranks: Floats) -> Floats:
        """The share of all welfare that the poorest have, up to each rank."""
        held = np.cumsum(self._share * (self._welfare / self.mean))
        return np.interp(ranks, np.r_[0, self._below], np.r_[0, held])

    def gini_influence(self) -> Iterator[tuple[NDArray[np.integer] | slice, Floats]]:
        """In blocks: records' places in the order given, and their weighted influence on the Gini."""
        gini = sum(total(self._share[rows], distance) for rows, _, distance in self._distances()) / 2
        for rows, relative, distance in self._distances():
            places = rows if self._order is None else self._order[rows]
            yield places, self._share[rows] * (distance - gini * (1 + relative))

    def _distances(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Welfare as a share of the mean, and each record's mean distance from all the others."""
        reached = 0.0
        for rows in blocks(len(self._welfare)):
            relative = self._welfare[rows] / self.mean
            lorenz = reached + np.cumsum(self._share[rows] * relative)
            reached = float(lorenz[-1])
            yield rows, relative, relative * (2 * self._below[rows] - 1) + 1 - 2 * lorenz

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
        # A logarithm needs welfare above zero. Theil's terms tend to zero there, but the MLD has no limit.
        zeros = int(np.searchsorted(self._welfare, 0, "right"))
        ends = np.minimum(np.searchsorted(self._below, TENTHS), len(self._below) - 1)
        tenths, reached, area, logged, theil = np.zeros(len(TENTHS)), 0.0, 0.0, 0.0, 0.0
        for rows in blocks(len(self._welfare)):
            share, relative = self._share[rows], self._welfare[rows] / self.mean
            held = share * relative
            lorenz = reached + np.cumsum(held)
            area += total(share, 2 * lorenz - held)
            inside = (rows.start <= ends) & (ends < rows.stop)
            at = ends[inside] - rows.start
            tenths[inside] = lorenz[at] - (self._below[ends[inside]] - TENTHS[inside]) * relative[at]
            positive = slice(max(zeros - rows.start, 0), None)
            logs, reached = np.log(relative[positive]), float(lorenz[-1])
            logged, theil = logged + total(share[positive], logs), theil + total(held[positive], logs)
        found = {"gini": max(1 - area, 0.0), **decile_shares(tenths)}
        if self._welfare[0] < 0:
            return found
        # Zero welfare counts as 1, while the mean stays that of the true values, as in PIP's wbpip.
        mld = float(self._share[:zeros].sum()) * math.log(self.mean) - logged if zeros else max(-logged, 0.0)
        return found | {"mld": mld, "theil": max(theil, 0.0)}

    def poverty(self, line: float) -> Statistics:
        """The poverty measures at each line. Welfare equal to the line is not poor."""
        poor = int(np.searchsorted(self._welfare, line, "left"))
        headcount, gap, severity = float(self._below[poor - 1]) if poor else 0.0, 0.0, 0.0
        for rows in blocks(poor):
            share, gaps = self._share[rows], 1 - self._welfare[rows] / line
            gap, severity = gap + total(share, gaps), severity + total(share, gaps**2)
        return dict(zip(POVERTY, (headcount, gap, severity), strict=True))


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


def blocks(rows: int) -> Iterator[slice]:
    """Arithmetic on one of these stays in the processor's cache, and takes no memory to speak of."""
    return (slice(start, min(start + _BLOCK_ROWS, rows)) for start in range(0, rows, _BLOCK_ROWS))


def total(weights: Floats, values: Floats) -> float:
    # Not a dot product, whose last digits depend on the processor and its number of threads.
    return float(sum((weights[rows] * values[rows]).sum() for rows in blocks(len(weights))))
