"""Reads a Stata file's value labels, without its records."""

import struct
from collections.abc import Collection, Iterator
from contextlib import nullcontext

from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.stata.layout import FIRST_MISSING, Cursor, Data, Layout, decode, unpadded
from pip_assets.formats.stata.structure import read_layout

ValueLabels = dict[str, dict[int, str]]  # By column and code.


def read_value_labels(data: bytes | Data, name: str, columns: Collection[str]) -> ValueLabels:
    """The labels of those `columns` that have any, except the labels of `.a` to `.z`."""
    with nullcontext(data) if isinstance(data, LocalFile) else memoryview(data) as view:
        del data  # As in `read_stata`.
        layout = read_layout(cursor := Cursor.over(view, name))
        width = 9 if layout.release < 110 else 33 if layout.release < 118 else 129
        names = cursor.fetch(layout.label_names_start, layout.label_names_start + width * len(layout.columns))
        set_of = {
            column.name: unpadded(names[at * width : (at + 1) * width])
            for at, column in enumerate(layout.columns)
            if column.name in columns
        }
        sets = {
            own: _labels(table, layout)
            for own, table in _tables(cursor, layout, width)
            if own and own in set_of.values()
        }
    return {column: sets[own] for column, own in set_of.items() if sets.get(own)}


def _tables(cursor: Cursor, layout: Layout, width: int) -> Iterator[tuple[bytes, bytes]]:
    """The name and bytes of each set of labels. `read_layout` has proved that they are all there."""
    cursor.position, is_tagged = layout.labels_start, layout.release >= 117
    cursor.accept(b"<value_labels>")
    while cursor.accept(b"<lbl>") if is_tagged else cursor.remaining:
        length, padding = (10 * cursor.number(2), 1) if layout.release < 108 else (cursor.number(4), 3)
        yield unpadded(cursor.take(width + padding)[:width]), cursor.take(length)
        cursor.accept(b"</lbl>")


def _labels(table: bytes, layout: Layout) -> dict[int, str]:
    order = layout.byte_order
    if layout.release < 108:
        count = len(table) // 10
        codes = struct.unpack_from(f"{order}{count}h", table)
        texts = struct.unpack_from("8s" * count, table, 2 * count)
    else:
        count = int.from_bytes(table[:4], "little" if order == "<" else "big")
        if 8 + 8 * count > len(table):  # Damaged labels say nothing of the records.
            return {}
        codes = struct.unpack_from(f"{order}{count}i", table, 8 + 4 * count)
        starts = (8 + 8 * count + offset for offset in struct.unpack_from(f"{order}{count}I", table, 8))
        texts = tuple(table[start : table.find(b"\0", start)] for start in starts)
    pairs = zip(codes, texts, strict=True)
    return {
        code: decode(unpadded(text), layout.release) for code, text in pairs if code < FIRST_MISSING["i4"]
    }
