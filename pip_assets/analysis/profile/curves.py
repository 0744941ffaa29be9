"""A distribution's histogram, Lorenz curve and growth incidence.

Each is made of shares and means of at least `least` households. A quantile is never given, since it is one
household's own value.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pip_assets.analysis.profile.profile import Bin, Histogram, Point
from pip_assets.estimates.distribution import Distribution, Floats

_LORENZ_SLICES = (100, 50, 20, 10, 5, 4, 2)
_GROWTH_SLICES = _LORENZ_SLICES[2:]  # Finer slices show mostly sampling noise.
_MOST_BINS = 30
_RANK_OF_LAST_BIN = 0.95
_BINS_IN_A_LINE = (20, 10, 5, 4, 2, 1)


class Draw(NamedTuple):
    """A survey's records, or one draw of an imputed survey. Grouped and binned data have no households."""

    welfare: Floats
    weight: Floats
    households: NDArray[np.int32] | None


def households_between(draws: Sequence[Draw], low: float, high: float) -> float:
    """How many have welfare from `low` to just under `high`, on average over the draws."""
    counts = [
        np.inf if ids is None else len(np.unique(ids[(welfare >= low) & (welfare < high)]))
        for welfare, _, ids in draws
    ]
    return float(np.mean(counts))


def histogram(draws: Sequence[Draw], line: float, least: int) -> Histogram | None:
    """The draws' welfare is in multiples of the poverty line, whose amount is `line`."""
    ranks = np.array([_RANK_OF_LAST_BIN])
    top = max(float(np.mean([Distribution(d.welfare, d.weight).quantiles(ranks) for d in draws])), 1.5)
    widths = (*(1 / n for n in _BINS_IN_A_LINE), *(n * 10.0**k for k in range(300) for n in (2, 5, 10)))
    width = next(width for width in widths if top / width <= _MOST_BINS)
    steps = np.round(np.arange(1, np.ceil(top / width) + 1) * width, 2).tolist()
    below = _edges(draws, [-np.inf, *(step for step in steps if step < 1), 1.0], least)
    above = _edges(draws, [1.0, *(step for step in steps if step > 1), np.inf], least)
    # The line stays an edge unless one side of it has too few households.
    edges = _edges(draws, [*below, *above[1:]], least)
    if len(edges) < 3:
        return None
    has_negatives = any((draw.welfare < 0).any() for draw in draws)

    def bin_between(low: float, high: float) -> Bin:
        share = float(np.mean([w[(x >= low) & (x < high)].sum() / w.sum() for x, w, _ in draws]))
        start, is_open = max(low, 0.0), high == np.inf
        return Bin(
            None if low < 0 and has_negatives else start * line,
            None if is_open else high * line,
            share,
            None if is_open else share * width / (high - start),
            high <= 1,
        )

    return Histogram(width * line, [bin_between(low, high) for low, high in pairwise(edges)])


def lorenz(draws: Sequence[Draw], least: int) -> list[Point] | None:
    """None if there are too few households, or no welfare."""
    if (ranks := _ranks(draws, _LORENZ_SLICES, least)) is None:
        return None
    shares = np.mean([Distribution(draw.welfare, draw.weight).lorenz(ranks) for draw in draws], axis=0)
    shares[-1] = 1
    return list(map(Point, ranks.tolist(), shares.tolist()))


def growth_incidence(
    old: Sequence[Draw], new: Sequence[Draw], years: float, least: int
) -> tuple[float, list[Point]] | None:
    """Growth a year in the mean, and in that of each slice of people. Both are in the same prices."""
    if (ranks := _ranks([*old, *new], _GROWTH_SLICES, least)) is None:
        return None
    before, after = (_slice_means(draws, ranks) for draws in (old, new))

    def rate(start: float, end: float) -> float:
        return float((end / start) ** (1 / years) - 1)

    points = [
        Point(rank, rate(start, end) if start > 0 and end > 0 else None)
        for rank, start, end in zip(ranks[1:].tolist(), before, after, strict=True)
    ]
    return rate(before.mean(), after.mean()), points


def _edges(draws: Sequence[Draw], offered: Sequence[float], least: int) -> list[float]:
    """The two ends, and those edges between them that leave enough households in every bin."""
    kept = [offered[0]]
    for edge in offered[1:]:
        if households_between(draws, kept[-1], edge) >= least:
            kept.append(edge)
    return [offered[0], *kept[1:-1], offered[-1]]


def _ranks(draws: Sequence[Draw], choices: Sequence[int], least: int) -> Floats | None:
    """The ends of the finest equal slices of people that each have enough households, in every draw."""
    for welfare, weight, households in draws:
        if not (welfare * weight).sum() > 0:
            return None
        if households is not None:
            order = np.argsort(welfare, kind="stable")
            middles, ids = (np.cumsum(weight[order]) - weight[order] / 2) / weight.sum(), households[order]
            choices = [slices for slices in choices if _fewest_households(middles, ids, slices) >= least]
    return np.arange(choices[0] + 1) / choices[0] if choices else None


def _fewest_households(ranks: Floats, ids: NDArray[np.int32], slices: int) -> int:
    parts = np.split(ids, np.searchsorted(ranks, np.arange(1, slices) / slices))
    return min(len(np.unique(part)) for part in parts)


def _slice_means(draws: Sequence[Draw], ranks: Floats) -> Floats:
    spreads = (Distribution(draw.welfare, draw.weight) for draw in draws)
    means = [np.diff(spread.lorenz(ranks)) / np.diff(ranks) * spread.mean for spread in spreads]
    return np.asarray(np.mean(means, axis=0), np.float64)
