"""Coarsens a distribution into bins that may be published."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pip_assets.disclosure.bins import Bins
from pip_assets.disclosure.policy import FINE, Policy, one_digit, rounded
from pip_assets.estimates.distribution import Floats
from pip_assets.estimates.households import HouseholdSums
from pip_assets.estimates.sample import Sample
from pip_assets.lineup.distributions import Quantiles

# A bin has at least this share of the people. Among the poorest, half of those below it are enough.
NARROWEST_BIN = 1 / 500
# The first and last bins reach this many times as far from their means outwards as they do inwards.
_BOTTOM, _TOP = 2, 4
# A fitted curve is cut until straight lines give its headcount this closely, or its cuts are this near.
_CURVE_ERROR, _NARROWEST = 1e-4, 1e-7
_MODEL_BINS = 1000
_FIRST_CUTS = (1 - np.cos(np.linspace(0, np.pi, 49))) / 2


class Binning(NamedTuple):
    exact: Bins
    public: Bins  # With rounded means.
    coarse: Bins  # With means of one digit, for an output in which a household dominates a whole level.


def bins_of_records(sample: Sample, policy: Policy, floor: float = 0.0) -> Binning:
    """Each bin has enough households, and none that outweighs the rest. A row of binned data counts as one.

    The bounds come from the bins' means alone, so none of them is anyone's welfare. Welfare is first raised
    to `floor`. Everyone knows what those at the floor have, so they do not count towards filling a bin.
    """
    if (sample.welfare_ppp[1:] < sample.welfare_ppp[:-1]).any():
        sample = sample.take(np.argsort(sample.welfare_ppp, kind="stable"))
    welfare, weight, households = sample.welfare_ppp, sample.weight, sample.households
    welfare = np.maximum(welfare, floor) if floor else welfare
    if sample.draws:  # Each draw counts the same, as it does in the estimates.
        weight = weight / np.bincount(sample.draws.of_row, weight)[sample.draws.of_row]
    earlier = np.full(len(welfare), -1, np.int32) if households is None else _earlier_rows(households)
    weight = weight / weight.sum()
    counted = np.where(welfare <= floor, len(welfare), earlier) if floor and policy.is_on else earlier
    starts = _starts(welfare, weight, counted, policy.min_households)

    def measured(starts: NDArray[np.intp]) -> tuple[Floats, Floats, NDArray[np.int64]]:
        share = np.add.reduceat(weight, starts)
        is_first = earlier < np.repeat(starts, np.diff(starts, append=len(welfare)))
        counts = np.add.reduceat(is_first, starts, dtype=np.int64)
        return share, np.add.reduceat(weight * welfare, starts) / share, counts

    share, mean, counts = measured(starts)
    if households is None:
        return Binning(*[_bins(share, mean, None, floor)] * 3)
    coarse = _in_order(share, list(map(one_digit, mean)), counts, floor)
    starts, richest = _undominated(
        starts, weight, welfare - floor, HouseholdSums(households, weight, welfare, floor), policy
    )
    share, mean, counts = measured(starts)
    shown = [rounded(m, policy.step(part, FINE)) for m, part in zip(mean, richest / share, strict=True)]
    return Binning(_bins(share, mean, counts, floor), _in_order(share, shown, counts, floor), coarse)


def bins_of_model(shape: Quantiles) -> Bins:
    """Equal shares of its ranks."""
    welfare = shape.points()[0].reshape(_MODEL_BINS, -1)
    inner = (welfare[:-1, -1] + welfare[1:, 0]) / 2
    bounds = np.r_[0, inner, welfare[-1, -1]]
    return Bins(np.full(_MODEL_BINS, 1 / _MODEL_BINS), bounds[:-1], welfare.mean(axis=1), bounds[1:])


def bins_of_curve(curve: Quantiles) -> Bins:
    """Grouped data hold no household, so their bins are as fine as their fitted curve needs."""

    def ranks_at(lines: Floats) -> Floats:
        return curve.below(lines, np.zeros(len(lines)))[:, 0]

    welfare, share = curve.points()
    first = np.interp(_FIRST_CUTS, np.cumsum(share), welfare)
    lines = np.unique(np.r_[first[first > 0], 2 * welfare[-1]])
    lines, ranks = np.r_[0, lines], np.r_[0, ranks_at(lines)]
    is_open = np.ones(len(lines) - 1, bool)
    while is_open.any():
        at = np.flatnonzero(is_open)
        # Two cuts, as one in the middle could lie on the straight line by chance.
        thirds = np.array([1 / 3, 2 / 3])
        cuts = lines[at, None] + np.diff(lines)[at, None] * thirds
        found = ranks_at(cuts.ravel()).reshape(cuts.shape)
        error = np.abs(found - ranks[at, None] - np.diff(ranks)[at, None] * thirds).max(axis=1)
        is_bent = (error > _CURVE_ERROR) & (np.diff(lines)[at] > _NARROWEST * first[-1])
        places = np.repeat(at[is_bent] + 1, 2)
        is_open[at[~is_bent]] = False
        lines, ranks = (np.insert(a, places, b[is_bent].ravel()) for a, b in ((lines, cuts), (ranks, found)))
        is_open = np.insert(is_open, places, True)
    shares = np.diff(np.maximum.accumulate(np.r_[ranks[:-1], 1]))
    lower, upper = lines[:-1][shares > 0], lines[1:][shares > 0]
    return Bins(shares[shares > 0], lower, (lower + upper) / 2, upper)


def _earlier_rows(households: NDArray[np.integer]) -> NDArray[np.int32]:
    """For each row, the last one before it of the same household, or -1."""
    rows = np.argsort(households, kind="stable").astype(np.int32)
    is_same = households[rows[1:]] == households[rows[:-1]]
    earlier = np.full(len(rows), -1, np.int32)
    earlier[rows[1:][is_same]] = rows[:-1][is_same]
    return earlier


def _starts(welfare: Floats, weight: Floats, earlier: NDArray[np.int32], least: int) -> NDArray[np.intp]:
    """The first row of each bin. Equal welfare is never split, and too few left over join the last bin."""
    single, below, rows = welfare.astype(np.float32), np.cumsum(weight), len(welfare)
    starts, start = [], 0
    while start < rows:
        ahead = 8 * least
        while (
            len(new := (earlier[start : start + ahead] < start).nonzero()[0]) < least and start + ahead < rows
        ):
            ahead *= 4
        if len(new) < least:
            break
        starts.append(start)
        width = min(NARROWEST_BIN, (rank := below[start] - weight[start]) / 2)
        wide_enough = below.searchsorted(rank + (1 - 1e-6) * width)
        last = min(max(start + new[least - 1], wide_enough), rows - 1)
        start = int(single.searchsorted(single[last], "right"))
    return np.array(starts or [0])


def _undominated(
    starts: NDArray[np.intp], weight: Floats, welfare: Floats, sums: HouseholdSums, policy: Policy
) -> tuple[NDArray[np.intp], Floats]:
    """Joins a bin that one household dominates to the next. It also gives the richest one's part of each."""
    totals = np.c_[np.add.reduceat(weight, starts), np.add.reduceat(weight * welfare, starts)]
    largest = np.column_stack(
        [np.maximum.reduceat(own[sums.of_row], starts) for own in (sums.weight, sums.welfare)]
    )
    at = 0
    while at < len(starts) and len(starts) > 1:
        if not policy.is_dominant((largest[at] / np.maximum(totals[at], 1e-300)).max()):
            at += 1
            continue
        at = min(at, len(starts) - 2)
        totals[at], largest[at] = totals[at : at + 2].sum(axis=0), largest[at : at + 2].max(axis=0)
        starts, totals, largest = (np.delete(own, at + 1, axis=0) for own in (starts, totals, largest))
    return starts, largest[:, 1].astype(float)


def _in_order(shares: Floats, means: list[float], counts: NDArray[np.int64], floor: float) -> Bins:
    """Joins neighbours whose rounded means no longer rise."""
    kept = list[tuple[float, float, int]]()
    for share, mean, count in zip(shares.tolist(), means, counts.tolist(), strict=True):
        while kept and kept[-1][1] >= mean:
            before, lower, more = kept.pop()
            mean += (lower - mean) * before / (before + share)
            share, count = share + before, count + more
        kept.append((share, mean, count))
    joined, averages, households = map(np.array, zip(*kept, strict=True))
    return _bins(joined, averages, households, floor)


def _bins(share: Floats, mean: Floats, households: NDArray[np.int64] | None, floor: float) -> Bins:
    bounds = _bounds(mean, share)
    bounds[0] = max(bounds[0], min(floor, mean[0]))  # Nobody is below the floor, and many may be at it.
    return Bins(share, bounds[:-1], mean, bounds[1:], households)


def _bounds(mean: Floats, share: Floats) -> Floats:
    """A bound lies nearer to the mean of the bin whose people are fewer, or closer together."""
    if len(mean) == 1:
        return np.array([0, 2 * mean[0]])
    spread = np.sqrt(np.diff(mean) / (share[:-1] + share[1:]))
    before, after = share[:-1] * np.r_[spread[0], spread[:-1]], share[1:] * np.r_[spread[1:], spread[-1]]
    inner = mean[:-1] + np.diff(mean) * before / (before + after)
    bottom, top = mean[0] - _BOTTOM * (inner[0] - mean[0]), mean[-1] + _TOP * (mean[-1] - inner[-1])
    return np.concatenate([[max(bottom, 0)], inner, [top]])
