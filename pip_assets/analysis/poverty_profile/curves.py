"""A distribution's histogram, Lorenz curve and growth incidence.

Each is made of shares and means of several households. No quantile is given.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pip_assets.analysis.poverty_profile.contents import Bin, Histogram, Point
from pip_assets.disclosure.policy import FINE, Policy, rounded
from pip_assets.estimates.distribution import Distribution, Floats
from pip_assets.estimates.exposure import Households
from pip_assets.estimates.households import HouseholdSums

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


def _households_between(draws: Sequence[Draw], low: float, high: float) -> float:
    """How many have welfare from `low` to just under `high`, on average over the draws."""
    counts = [
        np.inf if ids is None else len(np.unique(ids[(welfare >= low) & (welfare < high)]))
        for welfare, _, ids in draws
    ]
    return float(np.mean(counts))


def histogram(draws: Sequence[Draw], line: float, policy: Policy) -> Histogram | None:
    """The draws' welfare is in multiples of the poverty line, whose amount is `line`."""
    ranks = np.array([_RANK_OF_LAST_BIN])
    top = max(float(np.mean([Distribution(d.welfare, d.weight).quantiles(ranks) for d in draws])), 1.5)
    widths = (*(1 / n for n in _BINS_IN_A_LINE), *(n * 10.0**k for k in range(300) for n in (2, 5, 10)))
    width = next(width for width in widths if top / width <= _MOST_BINS)
    steps = np.round(np.arange(1, np.ceil(top / width) + 1) * width, 2).tolist()
    below = _edges(draws, [-np.inf, *(step for step in steps if step < 1), 1.0], policy)
    above = _edges(draws, [1.0, *(step for step in steps if step > 1), np.inf], policy)
    # The line stays an edge unless one side of it has too few households.
    edges = _edges(draws, [*below, *above[1:]], policy)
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


def lorenz(draws: Sequence[Draw], policy: Policy) -> list[Point] | None:
    """None if there are too few households, or no welfare."""
    if (ranks := _ranks(draws, _LORENZ_SLICES, policy)) is None:
        return None
    return list(map(Point, ranks.tolist(), _shares(draws, ranks, policy)))


def growth_incidence(
    old: Sequence[Draw], new: Sequence[Draw], years: float, policy: Policy
) -> tuple[float, list[Point]] | None:
    """Growth a year in the mean, and in that of each slice of people. Both are in the same prices."""
    if (ranks := _ranks([*old, *new], _GROWTH_SLICES, policy)) is None:
        return None
    before, after = (_slice_means(draws, ranks) for draws in (old, new))

    def rate(start: float, end: float) -> float:
        return float((end / start) ** (1 / years) - 1)

    # With the earlier survey's slices, exact growth would give this one's back.
    has_households = any(draw.households is not None for draw in (*old, *new))
    step = policy.step(has_households / policy.min_households / max(years, 1), FINE)
    points = [
        Point(rank, rounded(rate(start, end), step) if start > 0 and end > 0 else None)
        for rank, start, end in zip(ranks[1:].tolist(), before, after, strict=True)
    ]
    return rounded(rate(before.mean(), after.mean()), step / 10), points


def _edges(draws: Sequence[Draw], offered: Sequence[float], policy: Policy) -> list[float]:
    """The two ends, and those edges between them that leave enough households in every bin."""
    kept = [offered[0]]
    for edge in offered[1:]:
        if (count := _households_between(draws, kept[-1], edge)) and not policy.are_too_few(count):
            kept.append(edge)
    return [offered[0], *kept[1:-1], offered[-1]]


def _ranks(draws: Sequence[Draw], choices: Sequence[int], policy: Policy) -> Floats | None:
    """The ends of the finest equal slices of people that may be shown, in every draw."""
    for welfare, weight, households in draws:
        if not (welfare * weight).sum() > 0:
            return None
        if households is not None:
            sums = HouseholdSums(households, weight, welfare)
            choices = [n for n in choices if policy.may_slice(sums.slicing(n))]
    return np.arange(choices[0] + 1) / choices[0] if choices else None


def _shares(draws: Sequence[Draw], ranks: Floats, policy: Policy) -> list[float]:
    """The Lorenz curve, rounded like deciles, since a slice can end one household away from the line."""
    shares = np.mean([Distribution(draw.welfare, draw.weight).lorenz(ranks) for draw in draws], axis=0)
    welfare, weight, households = draws[0]
    everyone = Households() if households is None else HouseholdSums(households, weight, welfare).among()
    step = policy.step(everyone.largest_share)
    return [*(rounded(share, step) for share in shares[:-1].tolist()), 1.0]


def _slice_means(draws: Sequence[Draw], ranks: Floats) -> Floats:
    spreads = (Distribution(draw.welfare, draw.weight) for draw in draws)
    means = [np.diff(spread.lorenz(ranks)) / np.diff(ranks) * spread.mean for spread in spreads]
    return np.asarray(np.mean(means, axis=0), np.float64)
