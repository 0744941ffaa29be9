"""The tuned path: columns cut out of the fixed-width records with NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.formats.stata import values
from pip_assets.formats.stata.layout import TEXT, Column, Layout

# A block of records stays in the processor's cache while each column is cut out of it.
BLOCK_BYTES = 512 * 1024
# Below this, NumPy's cost per call outweighs the cache.
MIN_BLOCK_ROWS = 256
# Strings lose their padding a batch at a time, so a wide and mostly empty column costs little memory.
BATCH_BYTES = 4 * 1024 * 1024


def read_records(data: memoryview, layout: Layout, columns: Sequence[Column]) -> dict[str, Any]:
    """Numeric and fixed-width string columns, by name."""
    numbers = {column: np.empty(layout.rows, column.kind) for column in columns if column.kind != TEXT}
    chunks: dict[Column, list[pa.Array]] = {column: [] for column in columns if column.kind == TEXT}
    text_width = sum(column.width for column in chunks)
    batch_rows = max(MIN_BLOCK_ROWS, BATCH_BYTES // text_width if text_width else layout.rows)
    padded = {column: np.empty(min(batch_rows, layout.rows), f"V{column.width}") for column in chunks}
    for start in range(0, layout.rows, batch_rows):
        stop = min(start + batch_rows, layout.rows)
        targets = {column: array[start:stop] for column, array in numbers.items()}
        targets |= {column: array[: stop - start] for column, array in padded.items()}
        copy_fields(data, layout, range(start, stop), targets)
        for column, decoded in chunks.items():
            decoded.append(values.strings(targets[column], layout.release))
    arrays = {column.name: values.numbers(array, column.kind) for column, array in numbers.items()}
    return arrays | {column.name: pa.chunked_array(parts, pa.string()) for column, parts in chunks.items()}


def copy_fields(data: memoryview, layout: Layout, rows: range, targets: dict[Column, NDArray[Any]]) -> None:
    """Fill each target with its column's fields in `rows`, in this machine's byte order."""
    if not rows:
        return
    width = layout.record_width
    block_rows = min(len(rows), max(MIN_BLOCK_ROWS, BLOCK_BYTES // width))
    # NumPy sees only this copy: an array over `data`, kept alive by a traceback, would pin the caller's mmap.
    block = memoryview(bytearray(block_rows * width))
    copies = []
    for column, target in targets.items():
        stored = target.dtype.newbyteorder("<" if layout.byte_order == "<" else ">")
        copies.append((np.ndarray(block_rows, stored, block, column.offset, (width,)), target))
    for done in range(0, len(rows), block_rows):
        count = min(block_rows, len(rows) - done)
        position = layout.records_start + (rows.start + done) * width
        block[: count * width] = data[position : position + count * width]
        for fields, target in copies:
            target[done : done + count] = fields[:count]
