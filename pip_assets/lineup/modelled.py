"""The distribution that stands in for a country-year without a lined-up survey."""

from functools import lru_cache

import numpy as np

from pip_assets.lineup.distributions import Quantiles

RANKS = 10_000
_ODDS = (np.arange(RANKS) + 0.5) / (RANKS - 0.5 - np.arange(RANKS))


@lru_cache(maxsize=64)
def shape_of(slope: float) -> Quantiles:
    """Welfare over the median, whose logarithm rises by `slope` with the log-odds of a person's rank."""
    return Quantiles(_ODDS**slope, np.full(RANKS, 1 / RANKS))
