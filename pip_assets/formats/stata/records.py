"""Puts rows into a Stata file of format 118 or 119, a slice at a time."""

import struct
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.buffers import string_parts
from pip_assets.formats.stata.layout import FIRST_MISSING, TEXT, Column, Cursor
from pip_assets.formats.stata.structure import read_layout
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.columns import whole

_MAP = struct.Struct("<14Q")  # Where each section starts.
_MOST_BYTES = 16 << 20


def with_records(frame: memoryview, rows: int, slices: Iterable[pa.Table]) -> Iterator[bytes | memoryview]:
    """The parts of the little-endian file `frame`, with these rows in place of its one."""
    layout = read_layout(Cursor.over(frame, "frame"))
    start, width = layout.records_start, layout.record_width
    head = bytearray(frame[:start])
    struct.pack_into("<Q", head, head.index(b"<N>", head.index(b"</K>")) + len(b"<N>"), rows)
    at = head.index(b"<map>") + len(b"<map>")
    _MAP.pack_into(
        head, at, *(o + (rows - 1) * width if o > start else o for o in _MAP.unpack_from(head, at))
    )
    yield bytes(head)
    kinds = [
        (str(n), f"V{c.width}" if c.kind == TEXT else f"<{c.kind}") for n, c in enumerate(layout.columns)
    ]
    step = max(_MOST_BYTES // width, 1)
    for part in (table.slice(first, step) for table in slices for first in range(0, len(table), step)):
        records = np.empty(len(part), kinds)
        for number, column in enumerate(layout.columns):
            records[str(number)] = _fields(part.column(number), column)
        yield records.view(np.uint8).data
    yield frame[start + width :]


def _fields(values: ChunkedArray, column: Column) -> np.ndarray:
    if column.kind == TEXT:
        padded = pc.ascii_rpad(whole(values), width=column.width, padding="\0")  # It counts bytes.
        return string_parts(padded)[1].view(f"V{column.width}")
    missing = FIRST_MISSING[column.kind]
    if column.kind.startswith("i"):
        return np.asarray(values.cast(pa.int32()).fill_null(missing).to_numpy())  # type: ignore[arg-type]
    numbers = values.cast(pa.float64()).to_numpy()
    return np.where(np.abs(numbers) < FIRST_MISSING["f8"], numbers, missing)
