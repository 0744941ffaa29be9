"""The tuned reader: copies numeric and string columns out of the fixed-width records with NumPy."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.formats.buffers import number_array, string_array, string_parts
from pip_assets.formats.stata.layout import (
    FIRST_MISSING,
    FIRST_UNICODE_RELEASE,
    TEXT,
    Column,
    Data,
    Layout,
    decode,
)
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import coded, whole

# A block of records stays in the processor's cache while each column is cut out of it.
BLOCK_BYTES = 512 * 1024
# Below this, NumPy's cost per call outweighs the cache.
MIN_BLOCK_ROWS = 256
# Strings lose their padding a batch at a time, so a wide and mostly empty column costs little memory.
BATCH_BYTES = 4 * 1024 * 1024


def decode_columns(
    data: Data, layout: Layout, columns: Sequence[Column], as_codes: bool = False
) -> dict[str, Array | ChunkedArray]:
    """Numeric and fixed-width string columns, by name. With `as_codes`, text that repeats is coded."""
    numbers = {column: np.empty(layout.rows, column.kind) for column in columns if column.kind != TEXT}
    texts = {column: _Texts(layout.release, as_codes) for column in columns if column.kind == TEXT}
    text_width = sum(column.width for column in texts)
    batch_rows = max(MIN_BLOCK_ROWS, BATCH_BYTES // text_width if text_width else layout.rows)
    padded = {column: np.empty(min(batch_rows, layout.rows), f"V{column.width}") for column in texts}
    for start in range(0, layout.rows, batch_rows):
        stop = min(start + batch_rows, layout.rows)
        targets = {column: array[start:stop] for column, array in numbers.items()}
        targets |= {column: array[: stop - start] for column, array in padded.items()}
        copy_fields(data, layout, range(start, stop), targets)
        for column, own in texts.items():
            own.add(targets[column])
    arrays = {column.name: _numbers(array, column.kind) for column, array in numbers.items()}
    return arrays | {column.name: own.column() for column, own in texts.items()}


class _Texts:
    """Gathers a column's batches. As codes, only the fields that differ are decoded."""

    def __init__(self, release: int, as_codes: bool) -> None:
        self._release, self._as_codes = release, as_codes
        self._texts: list[Array] = []
        self._codes: list[NDArray[np.int32]] = []

    def add(self, fields: NDArray[np.void]) -> None:
        if self._as_codes:
            distinct, codes = _distinct(fields)
            if self._texts or len(distinct) <= len(fields) // 2:
                fields = distinct
                self._codes.append(codes)
            else:
                self._as_codes = False
        self._texts.append(_strings(fields, self._release))

    def column(self) -> Array | ChunkedArray:
        texts = pa.chunked_array(self._texts, pa.string())
        if not self._codes:
            return texts
        encoded = whole(texts).dictionary_encode()
        places = np.split(_indices(encoded), np.cumsum(list(map(len, self._texts)))[:-1])
        codes = np.concatenate([own.take(codes) for own, codes in zip(places, self._codes, strict=True)])
        return coded(number_array(codes), encoded.dictionary)


def _distinct(fields: NDArray[np.void]) -> tuple[NDArray[np.void], NDArray[np.int32]]:
    """Fewer fields that hold every value, and each row's place among them."""
    array = pa.Array.from_buffers(pa.binary(fields.itemsize), len(fields), [None, pa.py_buffer(fields)])  # type: ignore[arg-type]
    if fields.itemsize in (1, 2, 4, 8):  # Numbers are compared and hashed faster.
        array = number_array(fields.view(f"u{fields.itemsize}"))
    changes = pc.not_equal(array[1:], array[:-1])
    if changes.true_count < len(fields) // 2:  # Such as the id on each row of a household.
        is_first = np.ones(len(fields), np.uint8)
        bits = np.frombuffer(changes.buffers()[1], np.uint8)  # type: ignore[call-overload]
        is_first[1:] = np.unpackbits(bits, count=len(changes), bitorder="little")
        return fields[np.flatnonzero(is_first)], np.cumsum(is_first, dtype=np.int32) - 1
    encoded = array.dictionary_encode()
    return np.frombuffer(encoded.dictionary.buffers()[1], fields.dtype, len(encoded.dictionary)), _indices(  # type: ignore[call-overload]
        encoded
    )


def _indices(encoded: "pa.DictionaryArray[Any, Any]") -> NDArray[np.int32]:
    return np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded))  # type: ignore[call-overload]


def copy_fields(data: Data, layout: Layout, rows: range, targets: dict[Column, np.ndarray]) -> None:
    """Fill each target with its column's fields in `rows`, in this machine's byte order."""
    if not rows:
        return
    width = layout.record_width
    block_rows = min(len(rows), max(MIN_BLOCK_ROWS, BLOCK_BYTES // width))
    # NumPy sees only this copy: an array over `data`, kept alive by a traceback, would pin the caller's mmap.
    block = memoryview(bytearray(block_rows * width))
    copies = []
    for column, target in targets.items():
        stored = target.dtype.newbyteorder(layout.byte_order)
        copies.append((np.ndarray(block_rows, stored, block, column.offset, (width,)), target))
    for done in range(0, len(rows), block_rows):
        count = min(block_rows, len(rows) - done)
        position = layout.records_start + (rows.start + done) * width
        block[: count * width] = data[position : position + count * width]
        for fields, target in copies:
            target[done : done + count] = fields[:count]


def _numbers(values: np.ndarray, kind: str) -> Array:
    limit = FIRST_MISSING[kind]
    valid = values < limit
    if values.dtype.kind == "f":
        valid &= values > -limit  # Other programs write minus infinity, which Stata does not have.
    return number_array(values, valid)


def _strings(fields: NDArray[np.void], release: int) -> Array:
    """Decode a non-empty batch of fixed-width fields."""
    matrix = fields.view(np.uint8).reshape(len(fields), fields.itemsize)
    array = _trimmed(matrix)
    _, content = string_parts(array)
    if np.count_nonzero(content) < len(content):
        # A zero inside a value is its end, and what follows is old memory.
        array = _trimmed(matrix * np.logical_and.accumulate(matrix != 0, axis=1))
        _, content = string_parts(array)
    if content.max(initial=0) < 0x80 or (release >= FIRST_UNICODE_RELEASE and _is_utf8(array)):
        return array
    distinct = array.view(pa.binary()).dictionary_encode()
    texts = [decode(raw, release) for raw in cast("list[bytes]", distinct.dictionary.to_pylist())]
    return string_array(texts).take(distinct.indices)


def _trimmed(matrix: NDArray[np.uint8]) -> Array:
    """Each row less its padding. The kernel works on bytes, so they need not be UTF-8 yet."""
    rows, width = matrix.shape
    offsets = np.arange(0, (rows + 1) * width, width, dtype=np.int32)
    padded = pa.Array.from_buffers(pa.string(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(matrix)])  # type: ignore[arg-type]
    return pc.ascii_rtrim(padded, characters="\0 ")


def _is_utf8(array: Array) -> bool:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
