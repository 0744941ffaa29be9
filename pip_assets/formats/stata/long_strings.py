"""strL columns, whose records point into a table of strings that follows them."""

import struct
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pip_assets.formats.buffers import number_array, string_array
from pip_assets.formats.stata.cursor import corrupt
from pip_assets.formats.stata.layout import Column, Layout
from pip_assets.formats.stata.records import copy_fields
from pip_assets.formats.stata.text import decode, unpadded

# Any number of rows may point at one long string, so a small file could fill the memory.
MAX_EXPANDED_BYTES = 512 * 1024 * 1024
# A pointer is a column number and a row number in 64 bits; the column gets this many.
_COLUMN_BITS = {117: 32, 118: 16, 119: 24}
_BINARY, _ZERO_TERMINATED = 129, 130


def read_long_strings(
    data: memoryview, name: str, layout: Layout, columns: Sequence[Column]
) -> dict[str, pa.Array]:
    by_pointer = _read_string_table(data, name, layout)
    known = np.array(sorted(by_pointer), np.uint64)
    stored = [by_pointer[pointer] for pointer in known.tolist()]
    lengths = np.array([len(raw) for raw in stored], np.int64)
    pointers = {column: np.empty(layout.rows, np.uint64) for column in columns}
    copy_fields(data, layout, range(layout.rows), pointers)

    arrays = {}
    expanded = 0
    for column, wanted in pointers.items():
        used, positions = np.unique(wanted, return_inverse=True)
        entries = np.searchsorted(known, used).clip(max=len(known) - 1)
        if (known[entries] != used).any():
            raise corrupt(name, f"column {column.name} points at a long string that the file lacks")
        expanded += int(lengths[entries][positions].sum())
        if expanded > MAX_EXPANDED_BYTES:
            cause = f"its long strings (strL) come to more than {MAX_EXPANDED_BYTES // 2**20} MB"
            raise corrupt(name, cause, f"Drop or shorten column {column.name} and save the file again.")
        texts = string_array([decode(stored[entry], layout.release) for entry in entries.tolist()])
        arrays[column.name] = texts.take(number_array(positions))
    return arrays


def _read_string_table(data: memoryview, name: str, layout: Layout) -> dict[int, bytes]:
    header = struct.Struct(layout.byte_order + ("3sIIBI" if layout.release == 117 else "3sIQBI"))
    column_bits = _COLUMN_BITS[layout.release]
    row_bits = 64 - column_bits
    position = layout.records_start + layout.rows * layout.record_width + len(b"</data><strls>")
    end = layout.labels_start - len(b"</strls>")
    strings = {0: b""}
    while position + header.size <= end:
        tag, column, row, kind, length = header.unpack_from(data, position)
        pointer = row << column_bits | column if layout.byte_order == "<" else column << row_bits | row
        fits = not (column >> column_bits or row >> row_bits)
        if tag != b"GSO" or kind not in (_BINARY, _ZERO_TERMINATED) or not fits or pointer in strings:
            break
        start = position + header.size
        position = start + length
        raw = bytes(data[start:position])
        strings[pointer] = raw if kind == _BINARY else unpadded(raw)
    if position != end:
        raise corrupt(name, "the file is damaged in its long strings")
    return strings
