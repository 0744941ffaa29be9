"""Reads strL columns, whose records point into a table of strings that follows them."""

import struct
from collections.abc import Sequence

import numpy as np

from pip_assets.formats.buffers import number_array, string_array
from pip_assets.formats.stata.columns import copy_fields
from pip_assets.formats.stata.layout import Column, Data, Layout, corrupt, decode, unpadded
from pip_assets.model.arrays import Array

# Any number of rows may point at one long string, so a small file could fill the memory.
MAX_EXPANDED_BYTES = 512 * 1024 * 1024
# A pointer is a column number and a row number in 64 bits; the column gets this many.
# ReadStat, and so R's haven, writes format 119 with the pointers of 118.
_COLUMN_BITS = {117: (32,), 118: (16,), 119: (24, 16)}
_BINARY, _ZERO_TERMINATED = 129, 130


def read_long_strings(data: Data, name: str, layout: Layout, columns: Sequence[Column]) -> dict[str, Array]:
    strings = _read_string_table(data, name, layout)
    pointers = {column: np.empty(layout.rows, np.uint64) for column in columns}
    copy_fields(data, layout, range(layout.rows), pointers)

    arrays = {}
    expanded = 0
    for column, wanted in pointers.items():
        used, positions = np.unique(wanted, return_inverse=True)
        stored = _follow(used.tolist(), strings, layout)
        if stored is None:
            raise corrupt(name, f"column {column.name} points at a long string that the file lacks")
        expanded += int(np.array([len(raw) for raw in stored], np.int64)[positions].sum())
        if expanded > MAX_EXPANDED_BYTES:
            cause = f"its long strings (strL) come to more than {MAX_EXPANDED_BYTES // 2**20} MB"
            raise corrupt(name, cause, f"Drop or shorten column {column.name} and save the file again.")
        texts = string_array([decode(raw, layout.release) for raw in stored])
        arrays[column.name] = texts.take(number_array(positions))
    return arrays


def _follow(pointers: list[int], strings: dict[tuple[int, int], bytes], layout: Layout) -> list[bytes] | None:
    """The string that each pointer names, or None if one is missing."""
    for column_bits in _COLUMN_BITS[layout.release]:
        if layout.byte_order == "<":
            places = [divmod(pointer, 1 << column_bits)[::-1] for pointer in pointers]
        else:
            places = [divmod(pointer, 1 << (64 - column_bits)) for pointer in pointers]
        if all(place in strings for place in places):
            return [strings[place] for place in places]
    return None


def _read_string_table(data: Data, name: str, layout: Layout) -> dict[tuple[int, int], bytes]:
    """Each string, by the column and row where it first occurs."""
    header = struct.Struct(layout.byte_order + ("3sIIBI" if layout.release == 117 else "3sIQBI"))
    first = layout.records_start + layout.rows * layout.record_width + len(b"</data><strls>")
    table = bytes(data[first : layout.labels_start])
    position, end = 0, layout.labels_start - len(b"</strls>") - first
    strings = {(0, 0): b""}
    while position + header.size <= end:
        tag, column, row, kind, length = header.unpack_from(table, position)
        if tag != b"GSO" or kind not in (_BINARY, _ZERO_TERMINATED) or (column, row) in strings:
            break
        start = position + header.size
        position = start + length
        raw = table[start:position]
        strings[column, row] = raw if kind == _BINARY else unpadded(raw)
    if position != end:
        raise corrupt(name, "the file is damaged in its long strings")
    return strings
