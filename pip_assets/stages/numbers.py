"""Reads a survey's column as numbers, whatever type it was stored in."""

from string import ascii_lowercase
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import is_coded, plain_type, whole

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# No comma, as it separates thousands in some countries and decimals in others.
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
# How Stata and R spell a missing number.
MISSING = ("", ".", *(f".{letter}" for letter in ascii_lowercase), "NA")


class Numbers(NamedTuple):
    values: NDArray[Any]  # In the storage type, or floats with NaN where any is missing.
    unreadable: int  # Rows of text that is no number. They are NaN too.

    def floats(self) -> Floats:
        return self.values.astype(np.float64, copy=False)


def plain(column: Array | ChunkedArray) -> Array:
    """Converts a column to one array of integers, floats or text."""
    if isinstance(column, pa.ChunkedArray):
        column = cast(Array, column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    if pa.types.is_dictionary(column.type):
        column = cast("pa.DictionaryArray[Any, Any]", column).dictionary_decode()
    if pa.types.is_boolean(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.int8())
    return column if is_numeric(column) or pa.types.is_large_string(column.type) else column.cast(pa.string())


def compact(column: Array | ChunkedArray) -> Array:
    """As `plain`, but coded text stays coded."""
    is_coded_text = is_coded(column.type) and plain_type(column.type) == pa.string()
    return cast(Array, whole(column)) if is_coded_text else plain(column)


def is_numeric(column: Array) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def count_missing(column: Array) -> int:
    """Counts nulls, NaN, and text that spells a missing value."""
    if pa.types.is_integer(column.type):
        return int(column.null_count)
    if isinstance(column, pa.DictionaryArray):
        missing = spells_missing(pc.utf8_trim_whitespace(column.dictionary))
        return int(column.null_count + (missing.true_count and missing.take(column.indices).true_count))
    if is_numeric(column):
        return int(column.null_count + pc.is_nan(column).true_count)
    return int(column.null_count + spells_missing(pc.utf8_trim_whitespace(column)).true_count)


def spells_missing(trimmed: Array) -> pa.BooleanArray:
    return pc.is_in(trimmed, pa.array(MISSING))


def read_numbers(column: Array) -> Numbers:
    if is_numeric(column):
        return Numbers(column.to_numpy(zero_copy_only=False), 0)
    text = pc.utf8_trim_whitespace(plain(column))
    is_number = pc.match_substring_regex(text, NUMBER)
    unreadable = is_number.false_count - spells_missing(text).true_count
    numbers = pc.if_else(is_number, text, None).cast(pa.float64())
    return Numbers(numbers.to_numpy(zero_copy_only=False), unreadable)
