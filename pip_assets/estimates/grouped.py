"""The statistics of grouped data, from the Lorenz curves that fit them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import TENTHS, Distribution, Floats, Statistics, decile_shares
from pip_assets.estimates.lorenz import Curve, fit_curves
from pip_assets.estimates.query import POVERTY

POOLED_QUANTILES = 100_000
_BISECTIONS = 52
_HALVINGS = 0.5 ** np.arange(1, 15)
# Closer together towards both ends, where a Lorenz curve bends most.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 4001))) / 2
_WIDTHS, _MIDDLES = np.diff(_EDGES), (_EDGES[1:] + _EDGES[:-1]) / 2
_THOUSANDTHS = np.arange(1000) / 1000
_quietly = np.errstate(all="ignore")


class Groups:
    """The Lorenz curves fitted to one area's grouped data, with welfare relative to the mean.

    `p` and `lorenz` are cumulative shares of people and of welfare, ending at (1, 1).
    """

    @_quietly
    def __init__(self, p: Floats, lorenz: Floats) -> None:
        self._p, lorenz = p[:-1], lorenz[:-1]
        self._curves = fit_curves(self._p, lorenz)
        self._is_valid = np.array([curve.is_valid() for curve in self._curves], bool)
        # A quadratic curve need not end at (1, 1). That counts against it only for a headcount up there.
        self._errors = [np.cumsum((curve.share(p) - np.r_[lorenz, 1]) ** 2) for curve in self._curves]
        best = min(np.flatnonzero(self._is_valid), key=lambda place: self._errors[place][-2], default=None)
        self.best = None if best is None else self._curves[best]

    @_quietly
    def median(self) -> float:
        return float(self.best.slope(np.array(0.5))) if self.best else np.nan

    @_quietly
    def inequality(self) -> Statistics:
        if self.best is None:
            return {}
        return {
            "gini": 1 - 2 * float((self.best.share(_MIDDLES) * _WIDTHS).sum()),
            "mld": _mean_log_deviation(self.best),
            "theil": Distribution(self.quantiles(_EDGES), _WIDTHS).inequality().get("theil", np.nan),
            **decile_shares(self.best.share(TENTHS)),
        }

    @_quietly
    def quantiles(self, edges: Floats) -> Floats:
        """The mean welfare between each two ranks. A beta curve dips below zero at its very start."""
        assert self.best is not None
        return np.maximum(np.diff(self.best.share(edges)) / np.diff(edges), 0)

    def poverty(self, lines: Sequence[float], floors: Sequence[float] | float = 0.0) -> list[Statistics]:
        """As in PIP, the headcount can fall as the line rises, where a valid curve takes over."""
        at = np.array(lines, np.float64)
        figures = self._figures(at, np.zeros(len(lines)) + floors, may_fall=self._is_valid)
        return [dict(zip(POVERTY, row, strict=False)) for row in figures.tolist()]

    def below(self, lines: Floats, floors: Floats) -> Floats:
        """As `poverty`, but the headcount never falls, so that a release's bins can reproduce it."""
        return self._figures(lines, floors, may_fall=np.zeros_like(self._is_valid))

    @_quietly
    def _figures(self, lines: Floats, floors: Floats, may_fall: NDArray[np.bool_]) -> Floats:
        """A row for each line: headcount, gap, severity and Watts index. NaN if no curve can be fitted.

        `may_fall` says of each curve whether its headcount stands when a lower line has a higher one.
        """
        figures = np.full((len(lines), 4), np.nan)
        if not self._curves:
            return figures
        chosen, ranks = self._solve(np.r_[lines, self._turning_lines])
        chosen, ranks, at_turns = chosen[: len(lines)], ranks[: len(lines)], ranks[len(lines) :]
        # A switch of curve can lower the headcount, so find the highest at any lower line.
        reached = np.where(self._turning_lines < lines[:, None], at_turns, 0).max(axis=1, initial=0)
        figures[:, 0] = np.where(may_fall[chosen], ranks, np.maximum(ranks, reached))
        for place, curve in enumerate(self._curves):
            own = chosen == place
            figures[own, 1:] = _depth(curve, ranks[own], lines[own], floors[own])
        return np.where((floors < lines)[:, None], figures, 0)

    @cached_property
    def _turning_lines(self) -> Floats:
        """The poverty lines just below each one at which the choice of curve can change."""
        if len(self._curves) < 2:
            return np.empty(0)
        # Where a slope falls at first, the headcount jumps from zero at one of the halvings of `_rank_of`.
        ranks = np.r_[self._p, _HALVINGS]
        lines = [curve.slope(np.r_[ranks, curve.usable_ranks() or ()]) for curve in self._curves]
        return np.concatenate(lines) * (1 - 1e-12)

    def _solve(self, lines: Floats) -> tuple[NDArray[np.intp], Floats]:
        """Chooses a curve for each line, and gives its headcount.

        As in PIP, a curve that is usable at its headcount comes first, then a valid one, and then the one
        with the least squared error up to the first point at or beyond its headcount.
        """
        headcounts = np.array([_rank_of(curve, lines) for curve in self._curves])
        points = np.searchsorted(self._p, headcounts)
        errors = np.array([errors[at] for errors, at in zip(self._errors, points, strict=True)])
        is_usable = np.array([_is_usable(*each) for each in zip(self._curves, headcounts, strict=True)])
        is_valid = np.broadcast_to(self._is_valid[:, None], errors.shape)
        chosen = np.lexsort((errors, ~is_valid, ~is_usable), axis=0)[0]
        return chosen, headcounts[chosen, np.arange(len(lines))]


def pooled(areas: Sequence[Groups], means: Sequence[float], people: Sequence[float]) -> Distribution | None:
    """The areas as one distribution. None unless each has a valid curve."""
    if not all(area.best for area in areas):
        return None
    edges = np.linspace(0, 1, POOLED_QUANTILES + 1)
    welfare = [area.quantiles(edges) * mean for area, mean in zip(areas, means, strict=True)]
    return Distribution(np.concatenate(welfare), np.repeat(np.array(people, np.float64), POOLED_QUANTILES))


def _rank_of(curve: Curve, lines: Floats) -> Floats:
    """The rank at which the curve's slope reaches each line. A higher line never gets a lower rank."""
    rank, step = np.zeros(len(lines)), 1.0
    for _ in range(_BISECTIONS):
        step /= 2
        rank += step * (curve.slope(rank + step) < lines)
    return np.where(rank + step == 1, 1.0, rank)


def _is_usable(curve: Curve, headcounts: Floats) -> NDArray[np.bool_]:
    ranks = curve.usable_ranks()
    if ranks is None:
        return np.zeros(len(headcounts), bool)
    return (ranks[0] <= headcounts) & (headcounts <= ranks[1])


def _depth(curve: Curve, headcounts: Floats, lines: Floats, floors: Floats) -> Floats:
    """A row of gap, severity and Watts index for each line."""
    relative, floors = curve.slope(headcounts[:, None] * _MIDDLES) / lines[:, None], (floors / lines)[:, None]
    raised = np.where(floors > 0, np.maximum(relative, floors), relative)

    def total(values: Floats) -> Floats:
        return headcounts * np.nansum(values * _WIDTHS, axis=1)

    gap = np.clip(headcounts - curve.share(headcounts) / lines - total(raised - relative), 0, headcounts)
    severity, watts = total((1 - raised) ** 2), total(-np.log(np.where(raised > 0, raised, 1)))
    return np.where(headcounts[:, None] > 0, np.c_[gap, np.minimum(severity, gap), np.maximum(watts, 0)], 0)


def _mean_log_deviation(curve: Curve) -> float:
    """The mean log deviation as PIP computes it: trapezoids a thousandth wide, up to rank 0.999."""
    logs = np.log(curve.slope(_THOUSANDTHS))
    first = np.log(curve.slope(np.array([0.0005])))
    return -float(np.nansum(np.r_[first, (logs[1:] + logs[:-1]) / 2])) / 1000
