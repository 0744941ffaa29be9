"""The public form of a distribution, and its poverty at any line."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Floats
from pip_assets.lineup.distributions import Key, Quantiles

_STEPS = (np.arange(8) + 0.5) / 8


class Bins(NamedTuple):
    """Poorest first, under the names of their columns."""

    share: Floats
    lower_ppp: Floats
    mean_ppp: Floats
    upper_ppp: Floats
    households: NDArray[np.int64] | None = None


class Binned(Quantiles):
    """People are spread evenly on each side of a bin's mean, in the shares that keep that mean."""

    def __init__(self, bins: Bins) -> None:
        share, lower, mean, upper, _ = bins
        low = share * (upper - mean) / (upper - lower)
        self._ends, parts = np.c_[lower, mean, mean, upper].reshape(-1, 2), np.c_[low, share - low].ravel()
        self._ranks = np.c_[np.cumsum(parts) - parts, np.cumsum(parts)]
        welfare = self._ends[:, :1] + np.diff(self._ends) * _STEPS
        super().__init__(welfare.ravel(), np.repeat(parts / len(_STEPS), len(_STEPS)))

    def below(self, lines: Floats, floors: Floats) -> Floats:
        figures = super().below(lines, floors)
        figures[:, 0] = np.interp(lines, self._ends.ravel(), self._ranks.ravel()) * (floors < lines)
        return figures


def bins_in(table: pa.Table) -> Mapping[Key, Bins]:
    """Splits a release's table `distributions`."""
    columns = [table[name].to_numpy() for name in Bins._fields[:-1]]
    starts = np.flatnonzero(table["bin"].to_numpy() == 1).tolist()
    return {
        (str(table["pip_id"][start]), str(table["reporting_level"][start])): Bins._make(
            [*(column[start:end] for column in columns), None]
        )
        for start, end in pairwise([*starts, len(table)])
    }
