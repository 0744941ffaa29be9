"""Counts the rows that break a rule. Only counts leave this module, never a row's values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.model.arrays import Array
from pip_assets.stages.numbers import MISSING, is_numeric, plain, read_numbers, spells_missing

WELFARE_TYPES = ("C", "I", "income", "consumption")


def not_positive(column: Array) -> int:
    values, unreadable = read_numbers(column)
    return unreadable + int(np.count_nonzero((values <= 0) | (values == np.inf)))


def negative(column: Array) -> int:
    return int(np.count_nonzero(read_numbers(column).values < 0))


def not_an_age(column: Array) -> int:
    values, unreadable = read_numbers(column)
    return unreadable + int(np.count_nonzero((values < 0) | (values > 110)))


def not_zero_or_one(column: Array) -> int:
    values, unreadable = read_numbers(column)
    return unreadable + int(np.count_nonzero((values != 0) & (values != 1) & ~np.isnan(values)))


def not_a_welfare_type(column: Array) -> int:
    if is_numeric(column):
        return int(column.is_null(nan_is_null=True).false_count)
    text = pc.utf8_trim_whitespace(plain(column).fill_null(""))  # type: ignore[type-var]
    return int(pc.is_in(text, pa.array([*MISSING, *WELFARE_TYPES])).false_count)


def repeated_keys(first: Array, second: Array, draws: Array | None = None) -> int:
    """Rows that repeat an earlier row's pair in its draw. A row that lacks a key is not repeated."""
    seconds = _key_numbers(second) if draws is None else _within_draws(second, draws)
    firsts = _key_numbers(first)
    bits = int(seconds.max(initial=0)).bit_length()
    pairs: NDArray[np.signedinteger] = firsts.astype(
        np.int32 if (int(firsts.max(initial=0)) + 1) << bits <= 2**31 else np.int64, copy=False
    )
    pairs <<= bits
    pairs |= seconds
    # A missing key is -1, which makes the whole pair negative.
    pairs.sort()
    pairs = pairs[np.searchsorted(pairs, 0) :]
    return int(np.count_nonzero(pairs[1:] == pairs[:-1]))


def _within_draws(column: Array, draws: Array) -> NDArray[np.int32]:
    """As `_key_numbers`, with other numbers in each draw. Rows without a draw form one of their own."""
    keys = _key_numbers(column)
    pairs = _key_numbers(draws).astype(np.int64)
    pairs <<= 32
    pairs |= keys
    return _key_numbers(pa.array(pairs, mask=keys < 0))


def _key_numbers(column: Array) -> NDArray[np.int32]:
    """Numbers the distinct keys, with -1 for missing. Spaces around text are ignored, as in R and Stata."""
    encoded = column.dictionary_encode()
    keys = encoded.dictionary
    numbers = np.arange(len(keys) + 1, dtype=np.int32)
    if is_numeric(keys):
        missing: Array = keys.is_null(nan_is_null=True)
    else:
        trimmed = pc.utf8_trim_whitespace(keys)
        missing = spells_missing(trimmed)
        if not trimmed.equals(keys):
            numbers[:-1] = trimmed.dictionary_encode().indices.to_numpy()
    numbers[np.append(missing.to_numpy(zero_copy_only=False), True)] = -1
    return numbers[encoded.indices.cast(pa.int32(), safe=False).fill_null(-1).to_numpy()]
