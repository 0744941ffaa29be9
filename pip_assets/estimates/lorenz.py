"""The two Lorenz curves of Datt (1998), fitted by least squares. L(p) is the share held by the poorest p."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pip_assets.estimates.distribution import Floats

_PARAMETERS = 3
_BETA_CHECKPOINTS = 0.001 + 0.05 * np.arange(20)
# PIP looks for the headcount of a beta curve between these ranks.
_BETA_SEARCH = (0.0001, 0.9999)


class Curve(ABC):
    """A fitted Lorenz curve. An invalid one may give NaN, so call its methods under `np.errstate`."""

    @abstractmethod
    def share(self, p: Floats) -> Floats:
        """L(p)."""

    @abstractmethod
    def slope(self, p: Floats) -> Floats:
        """L'(p): welfare at rank p, over the mean."""

    @abstractmethod
    def is_valid(self) -> bool: ...

    @abstractmethod
    def usable_ranks(self) -> tuple[float, float] | None:
        """The lowest and highest headcounts that PIP takes from this curve, which it then calls "normal"."""


@dataclass(frozen=True)
class Quadratic(Curve):
    a: float
    b: float
    c: float

    def share(self, p: Floats) -> Floats:
        return -(self.b * p + self._emn[0] + self._root(p)) / 2

    def slope(self, p: Floats) -> Floats:
        _, m, n = self._emn
        return -self.b / 2 - (2 * m * p + n) / (4 * self._root(p))

    def is_valid(self) -> bool:
        return self._rises_and_is_convex() and self.a + self.c >= 0.9

    def usable_ranks(self) -> tuple[float, float] | None:
        return (0, 1) if self._rises_and_is_convex() else None

    def _rises_and_is_convex(self) -> bool:
        e, m, n = self._emn
        if n * n < 4 * m * e * e or e > 0 or self.c < 0:
            return False
        return m < 0 or (m > 0 and 4 * m * e * e < n * n and (n >= 0 or m < -n / 2))

    @property
    def _emn(self) -> tuple[float, float, float]:
        e = -(self.a + self.b + self.c + 1)
        return e, self.b**2 - 4 * self.a, 2 * self.b * e - 4 * self.c

    def _root(self, p: Floats) -> Floats:
        e, m, n = self._emn
        return np.sqrt(np.maximum(m * p * p + n * p + e * e, 0))


@dataclass(frozen=True)
class Beta(Curve):
    theta: float
    gamma: float
    delta: float

    def share(self, p: Floats) -> Floats:
        return p - self._sag(p)

    def slope(self, p: Floats) -> Floats:
        return 1 - self._sag(p) * (self.gamma / p - self.delta / (1 - p))

    def is_valid(self) -> bool:
        p, g, d = _BETA_CHECKPOINTS, self.gamma, self.delta
        bend = g * (1 - g) / p**2 + 2 * g * d / (p * (1 - p)) + d * (1 - d) / (1 - p) ** 2
        return bool((self.slope(p[:2]) >= 0).all() and (bend >= 0).all())

    def usable_ranks(self) -> tuple[float, float] | None:
        lowest, highest = _BETA_SEARCH
        # PIP drops the headcount if it cannot compute Datt's incomplete beta functions for the severity.
        # With an exponent under a half, one has a negative parameter, and fails from these ranks upwards.
        total = self.gamma + self.delta + 1
        if 0 < self.gamma < 0.5 and self.delta > 0:
            highest = self.gamma / total
        elif 0 < self.delta < 0.5 and self.gamma > 0:
            highest = min(highest, (self.gamma + 1) / total)
        return lowest, highest

    def _sag(self, p: Floats) -> Floats:
        return self.theta * p**self.gamma * (1 - p) ** self.delta


def fit_curves(p: Floats, lorenz: Floats) -> list[Curve]:
    """Fits each curve that the points determine, valid or not, the quadratic first. Omit the point (1, 1)."""
    curves: list[Curve] = []
    if abc := _least_squares(lorenz * (1 - lorenz), p * p - lorenz, lorenz * (p - 1), p - lorenz):
        curves.append(Quadratic(*abc))
    if logs := _least_squares(np.log(p - lorenz), np.ones_like(p), np.log(p), np.log(1 - p)):
        curves.append(Beta(float(np.exp(logs[0])), *logs[1:]))
    return curves


def _least_squares(target: Floats, *regressors: Floats) -> list[float] | None:
    matrix = np.column_stack(regressors)
    if len(target) < _PARAMETERS or not math.isfinite(matrix.sum() + target.sum()):
        return None
    solution, _, rank, _ = np.linalg.lstsq(matrix, target)
    return solution.tolist() if rank == _PARAMETERS else None
