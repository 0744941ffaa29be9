"""The variances of poverty at a line that is a share of the sample's own median or mean.

The usual formula needs the density of welfare, which heaped amounts do not have. So the figures are taken at
each value that the median or mean could have in another sample, and weighted by its chance. That is what a
bootstrap does, but with a normal distribution of totals in place of random draws.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pip_assets.estimates.design import Domain
from pip_assets.estimates.distribution import Floats, Statistics, total
from pip_assets.estimates.lines import JUST_UNDER, AppliedLine
from pip_assets.estimates.query import POVERTY, Centre
from pip_assets.estimates.sample import Sample

_STEPS = np.linspace(-4.5, 4.5, 61)  # In standard errors.
_NEVER = 40.0  # So many standard errors stand for infinity.


class Centres(NamedTuple):
    """The values that a median or mean could have, in order, and how a standard normal error picks one."""

    values: Floats
    ends: Floats  # The largest error that gives each value.
    scores: Floats  # By the design's unit. Totals times these add up to their covariance with that error.


def centres_of(kind: Centre, sample: Domain, welfare: Floats, weight: Floats) -> Centres:
    share = weight / weight.sum()
    people = np.bincount(sample.unit_of_row, share)

    def influence(values: Floats) -> Floats:
        sums = np.bincount(sample.unit_of_row, share * values)
        return np.asarray(sums - sums.sum() * people)

    if kind == "mean":
        moved = influence(welfare)
        values = total(share, welfare) + _error(sample, moved) * _STEPS
        ends = _STEPS + (_STEPS[1] - _STEPS[0]) / 2
    else:
        amounts, places = np.unique(welfare, return_inverse=True)
        below = np.cumsum(np.bincount(places, share))
        middle = np.searchsorted(below, 0.5)
        moved = influence((np.sign(places - middle) + 1) / 2)
        reached = np.searchsorted(below, 0.5 + _error(sample, moved) * _STEPS).clip(max=len(below) - 1)
        tried, hits = np.unique(reached, return_counts=True)
        # A heap's chance begins exactly where that of the amount before it ends.
        tried = np.union1d(tried, (tried[hits > 1] - 1).clip(0))
        # The median is no more than an amount if those who are richer do not outweigh the rest.
        excess = (np.bincount(sample.unit_of_row, share * ((places > place) - 0.5)) for place in tried)
        values, ends = (
            amounts[tried],
            np.array([_normal_score(sample, np.asarray(each, float)) for each in excess]),
        )
    scores = np.zeros(sample.units[-1] + 1)
    scores[sample.units] = sample.scores(moved) / (_error(sample, moved) or math.inf)
    ends = np.r_[np.maximum.accumulate(ends[:-1]), _NEVER].clip(-_NEVER, _NEVER)
    return Centres(values[values > 0], ends[values > 0], scores)


def variances_at_moving_line(
    domain: Domain, records: Sample, line: AppliedLine, centres: Centres
) -> Statistics:
    from scipy.special import ndtr

    # For each value: its chance, and that times the mean error and the mean squared error.
    ends = np.r_[-_NEVER, centres.ends]
    density = np.exp(-(ends**2) / 2) / math.sqrt(2 * math.pi)
    chance, first = np.diff(ndtr(ends)), -np.diff(density)
    second = chance - np.diff(ends * density)
    scores = centres.scores[domain.units]
    at_lines = _figures(domain, records, line, line.line.amount * centres.values * JUST_UNDER)
    found = [[(v, domain.variance(t), total(t, scores)) for v, t in figures] for figures in at_lines]
    # Each by figure and value. `shared` is the part of its own error that goes with that of the centre.
    figure, variance, shared = np.array(found).T
    figure -= (chance * figure + first * shared).sum(axis=1, keepdims=True)
    squares = chance * (figure**2 + variance - shared**2) + 2 * first * figure * shared + second * shared**2
    return dict(zip((*POVERTY, "weighted_poor"), squares.sum(axis=1).clip(0).tolist(), strict=True))


def _figures(
    domain: Domain, records: Sample, line: AppliedLine, thresholds: Floats
) -> Iterator[list[tuple[float, Floats]]]:
    """At each threshold, the poverty measures and the number of poor, with each unit's influence on them."""
    welfare, share, own = line.welfare(records), records.weight / records.weight.sum(), records.own_weight()
    people = np.bincount(domain.unit_of_row, share)
    first_poor_at = np.searchsorted(thresholds, welfare, "right").astype(np.uint8)
    poor, held, squared, counted = sums = np.zeros((4, len(people)))
    for place, threshold in enumerate(thresholds):
        rows = np.flatnonzero(first_poor_at == place)
        added = (*(share[rows] * welfare[rows] ** power for power in range(3)), own[rows])
        for running, values in zip(sums, added, strict=True):
            np.add.at(running, domain.unit_of_row[rows], values)
        gaps = poor - held / threshold
        measures = (poor, gaps, gaps - held / threshold + squared / threshold**2)
        yield [*((m.sum(), m - m.sum() * people) for m in measures), (counted.sum(), counted)]


def _normal_score(sample: Domain, totals: Floats) -> float:
    """The standard normal value that is as likely to be passed as another sample's sum is to pass zero."""
    if not (error := _error(sample, totals)):
        return math.copysign(_NEVER, -totals.sum())
    # A rare jump to the next heap can make most of the variance, so its chance allows for skewness.
    score, skew = -totals.sum() / error, sample.third_moment(totals) / error**3 / 6
    return float(score - skew * (score**2 - 1) + skew**2 * score**3 / 3)


def _error(sample: Domain, totals: Floats) -> float:
    return math.sqrt(np.nan_to_num(sample.variance(totals)))
