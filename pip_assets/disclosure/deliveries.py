"""Applies the policy to a delivery's columns, for its codebook and the questions to its provider."""

from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.disclosure.policy import Policy
from pip_assets.model.arrays import Array

# Where households cannot be told apart, one large family must not make its own value common.
ROWS_OF_A_HOUSEHOLD = 3
# Stricter than for estimates, since any column may be totalled.
_MAX_SHARE_OF_TOTAL = 0.1

# A delivery can hold names and places, so a lower minimum for the figures does not apply to it.
_FEWEST = 10


def delivery_policy(min_households: int) -> Policy:
    return Policy(max(min_households, _FEWEST))


class ColumnValues:
    """The values of a table's columns that may be shown."""

    def __init__(self, policy: Policy, households: Array | None) -> None:
        """`households` says which household each row belongs to, where that is known."""
        self._households = households
        self._minimum = policy.min_households * (ROWS_OF_A_HOUSEHOLD if households is None else 1)

    def common(self, values: Array) -> dict[int | str, int]:
        """The rows of each value that enough households share, by value."""
        if self._households is None:
            counts = pa.table({"value": values}).group_by("value").aggregate([("value", "count")])
            sharing = counts["value_count"]
        else:
            table = pa.table({"value": values, "household": self._households})
            counts = table.group_by("value").aggregate([("value", "count"), ("household", "count_distinct")])
            sharing = counts["household_count_distinct"]
        counts = counts.filter(pc.greater_equal(sharing, self._minimum)).drop_null().sort_by("value")  # type: ignore[call-overload]
        pairs = zip(counts["value"].to_pylist(), counts["value_count"].to_pylist(), strict=True)
        return cast("dict[int | str, int]", dict(pairs))

    def quartiles(self, values: Array) -> list[float]:
        """Rounded quartiles, or none if too few households lie at or beyond an outer one."""
        finite = _finite(values)
        cuts: list[Any] = pc.quantile(finite, [0.25, 0.5, 0.75], interpolation="nearest").to_pylist()  # type: ignore[arg-type]
        if None in cuts:
            return []
        tails = pc.less_equal(finite, cuts[0]), pc.greater_equal(finite, cuts[2])
        return [self._rounded(cut) for cut in cuts] if all(map(self._are_many, tails)) else []

    def total(self, values: Array) -> float | None:
        finite = _finite(values)
        total, largest = pc.sum(finite).as_py(), pc.max(pc.abs(finite)).as_py()
        is_safe = total and self._are_many(finite.is_valid()) and largest <= _MAX_SHARE_OF_TOTAL * total
        return self._rounded(total) if is_safe else None

    @staticmethod
    def _rounded(value: float) -> float:
        """To two digits, since it may be one household's."""
        return float(f"{value:.2g}")

    def _are_many(self, rows: Array) -> bool:
        if self._households is None:
            return bool((pc.sum(rows).as_py() or 0) >= self._minimum)
        return bool(pc.count_distinct(self._households.filter(rows)).as_py() >= self._minimum)


def _finite(values: Array) -> Array:
    numbers = values.cast(pa.float64(), safe=False)
    return pc.if_else(pc.is_finite(numbers), numbers, None)
