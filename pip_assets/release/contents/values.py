"""Gives a stored column the one type that its field has in every file."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import coded, whole
from pip_assets.release.contents.fields import Column
from pip_assets.release.frozen.manifest import MISSING_TEXTS
from pip_assets.stages.numbers import is_numeric, plain, read_numbers


def in_kind(stored: ChunkedArray, column: Column) -> Array:
    """A column of few values stays coded, and only those values are converted."""
    if not pa.types.is_dictionary(stored.type):
        return _converted(plain(stored), column)
    array = whole(stored)
    values: Any = _converted(plain(array.dictionary), column).dictionary_encode()
    is_same = values.indices.equals(pa.array(np.arange(len(values), dtype=np.int32)))
    return coded(array.indices if is_same else values.indices.take(array.indices), values.dictionary)


def _converted(values: Array, column: Column) -> Array:
    if column.kind != "string":
        numbers = values if is_numeric(values) else pa.array(read_numbers(values).values)
        return _without_nan(numbers).cast(column.kind)
    texts = _digits(_without_nan(values)) if is_numeric(values) else values.cast(pa.string())
    is_missing = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(MISSING_TEXTS))
    texts = pc.if_else(is_missing, None, texts) if is_missing.true_count else texts
    if not column.labels:
        return texts
    codes = [
        f"{code:.0f}" if isinstance(code, float) and code.is_integer() else str(code)
        for code in column.labels
    ]
    labels = _converted(pa.array(list(column.labels.values()), pa.string()), Column("string", ""))
    return pc.coalesce(labels.take(pc.index_in(texts, pa.array(codes))), texts)


def _without_nan(numbers: Array) -> Array:
    if not pa.types.is_floating(numbers.type):
        return numbers
    is_nan = pc.is_nan(numbers)
    return pc.if_else(is_nan, None, numbers) if is_nan.true_count else numbers


def _digits(numbers: Array) -> Array:
    """Stata keeps long identifiers in doubles, which Arrow would write with an exponent."""
    with suppress(pa.ArrowInvalid):
        numbers = numbers.cast(pa.int64())
    return numbers.cast(pa.string())
