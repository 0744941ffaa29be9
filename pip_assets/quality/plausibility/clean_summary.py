"""Summarises a clean table for the plausibility checks."""

import hashlib

import numpy as np
import pyarrow.compute as pc

from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.columns import AnyTable, decoded
from pip_assets.quality.plausibility.subject import CleanSummary

_DISTINCT_VALUES_NEEDED = 4
_SIZES_NEEDED = 0.9


def summary_columns(facts: CleanFacts) -> list[str]:
    return [name for name in ("welfare", "weight", "hsize", "imputation_id") if name in facts.columns]


def summarise_clean(table: AnyTable, facts: CleanFacts) -> CleanSummary:
    welfare, weight = (np.asarray(table[name].to_numpy(), np.float64) for name in ("welfare", "weight"))
    total, persons = float(weight.sum()), None
    if facts.distribution_type == "imputed" and "imputation_id" in table.column_names:
        total /= pc.count_distinct(decoded(table["imputation_id"])).as_py()
    if "hsize" in table.column_names:
        sizes = np.asarray(decoded(table["hsize"]).to_numpy(), np.float64)
        if (known := ~np.isnan(sizes)).mean() >= _SIZES_NEEDED:
            sizes, weights = (sizes, weight) if known.all() else (sizes[known], weight[known])
            persons = total * float(np.average(sizes, weights=weights))
    return CleanSummary(
        total, persons, _signature(np.r_[welfare, weight] if facts.gd_type else welfare * 365)
    )


def _signature(values: np.ndarray) -> str | None:
    """A hash of the values, or None if too few are distinct.

    They are rounded to Stata's float first, so that a copy saved again has the same hash.
    """
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    if np.count_nonzero(rounded[1:] != rounded[:-1]) < _DISTINCT_VALUES_NEEDED:
        return None
    return hashlib.sha256(rounded.data).hexdigest()[:32]
