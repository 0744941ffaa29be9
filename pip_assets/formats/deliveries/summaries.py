"""Knows a closing row of sums or means by its numbers, whatever word it starts with."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from pip_assets.formats.deliveries.column_types import NotNumbersError, to_numbers
from pip_assets.formats.numerals import Numerals

MOST_ROWS = 3
_FEWEST_ADDED = 5
_ROUNDING = 1e-4


def closing_summaries(columns: Iterable[pa.Array], numerals: Numerals, has_gaps: list[bool]) -> int:
    """How many of the last rows sum up those above. `has_gaps` tells, of the last few, which have blanks."""
    numbers = []
    for text in columns:
        with suppress(NotNumbersError):
            numbers.append(to_numbers(text, numerals).cast(pa.float64(), safe=False).to_numpy(False))
    for count in range(len(has_gaps), 0, -1):
        if all(
            any(_sums_up(column[-back], column[:-count], has_gaps[-back]) for column in numbers)
            for back in range(1, count + 1)
        ):
            return count
    return 0


def _sums_up(value: float, above: np.ndarray, has_gaps: bool) -> bool:
    """A record may well equal a mean, so that counts only for a fraction that no other row has."""
    above = above[~np.isnan(above)]
    if np.count_nonzero(above) < _FEWEST_ADDED or not value or value in above:
        return False
    is_mean = has_gaps and value % 1 > 0 and np.isclose(value, above.mean(), _ROUNDING, 0)
    return bool(is_mean or (value > np.abs(above).max() and np.isclose(value, above.sum(), _ROUNDING, 0)))
