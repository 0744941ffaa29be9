"""The tuned reader: copies numeric and string columns out of the fixed-width records with NumPy."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.formats.buffers import number_array, string_array, string_parts
from pip_assets.formats.stata.layout import FIRST_MISSING, FIRST_UNICODE_RELEASE, TEXT, Column, Layout, decode
from pip_assets.model.arrays import Array, ChunkedArray

# A block of records stays in the processor's cache while each column is cut out of it.
BLOCK_BYTES = 512 * 1024
# Below this, NumPy's cost per call outweighs the cache.
MIN_BLOCK_ROWS = 256
# Strings lose their padding a batch at a time, so a wide and mostly empty column costs little memory.
BATCH_BYTES = 4 * 1024 * 1024


def decode_columns(
    data: memoryview, layout: Layout, columns: Sequence[Column]
) -> dict[str, Array | ChunkedArray]:
    """Numeric and fixed-width string columns, by name."""
    numbers = {column: np.empty(layout.rows, column.kind) for column in columns if column.kind != TEXT}
    chunks: dict[Column, list[Array]] = {column: [] for column in columns if column.kind == TEXT}
    text_width = sum(column.width for column in chunks)
    batch_rows = max(MIN_BLOCK_ROWS, BATCH_BYTES // text_width if text_width else layout.rows)
    padded = {column: np.empty(min(batch_rows, layout.rows), f"V{column.width}") for column in chunks}
    for start in range(0, layout.rows, batch_rows):
        stop = min(start + batch_rows, layout.rows)
        targets = {column: array[start:stop] for column, array in numbers.items()}
        targets |= {column: array[: stop - start] for column, array in padded.items()}
        copy_fields(data, layout, range(start, stop), targets)
        for column, decoded in chunks.items():
            decoded.append(_strings(targets[column], layout.release))
    arrays = {column.name: _numbers(array, column.kind) for column, array in numbers.items()}
    return arrays | {column.name: pa.chunked_array(parts, pa.string()) for column, parts in chunks.items()}


def copy_fields(data: memoryview, layout: Layout, rows: range, targets: dict[Column, np.ndarray]) -> None:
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
