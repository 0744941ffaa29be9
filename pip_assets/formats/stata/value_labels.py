"""Reads what a Stata file says of its columns, without its records."""

import struct
from collections.abc import Collection, Iterator, Mapping

from pip_assets.formats.stata.dates import unit_of
from pip_assets.formats.stata.layout import (
    FIRST_MISSING,
    NUMBER_TYPES,
    Cursor,
    Data,
    Layout,
    borrowed,
    decode,
    unpadded,
)
from pip_assets.formats.stata.structure import read_layout
from pip_assets.formats.stata.variable import Variable

ValueLabels = dict[str, Mapping[int, str]]  # By column and code.


def read_variables(
    data: bytes | Data, name: str, columns: Collection[str] | None = None, of_text: bool = False
) -> dict[str, Variable]:
    """Of `columns`, or of every column. The labels of `.a` to `.z` are left out.

    Text has no value labels. `of_text` gives it those that are named after it, as Stata's `encode` does.
    """
    with borrowed(data) as view:
        del data  # As in `open_stata`.
        layout = read_layout(cursor := Cursor.over(view, name))
        formats, set_names, labels = (_fields(cursor, layout, *each) for each in descriptors(layout))
        chosen = {at: c for at, c in enumerate(layout.columns) if columns is None or c.name in columns}
        is_number = {at: (c.kind, c.width) in NUMBER_TYPES for at, c in chosen.items()}
        set_of = {
            at: set_names[at] if is_number[at] else c.stored_name if of_text else b""
            for at, c in chosen.items()
        }
        wanted = set(set_of.values()) - {b""}
        tables = _tables(cursor, layout, descriptors(layout)[1][1])
        sets = {own: _labels(table, layout) for own, table in tables if own in wanted}
    return {
        column.name: Variable(
            decode(labels[at], layout.release),
            sets.get(set_of[at], {}),
            shown if unit_of(shown := decode(formats[at], layout.release)) and is_number[at] else "",
        )
        for at, column in chosen.items()
    }


def read_value_labels(data: bytes | Data, name: str, columns: Collection[str]) -> ValueLabels:
    """Of those `columns` that have any."""
    return {column: own.codes for column, own in read_variables(data, name, columns).items() if own.codes}


def descriptors(layout: Layout) -> list[tuple[int, int]]:
    """Where the lists of formats, of names of value labels and of labels start, and each one's width."""
    release, count, names = layout.release, len(layout.columns), layout.label_names_start
    format = 7 if release < 105 else 12 if release < 114 else 49 if release < 118 else 57
    name = 9 if release < 110 else 33 if release < 118 else 129
    label = 32 if release < 108 else 81 if release < 118 else 321
    before, after = (b"</formats><value_label_names>", b"</value_label_names><variable_labels>")
    before, after = (before, after) if release >= 117 else (b"", b"")
    return [
        (names - len(before) - count * format, format),
        (names, name),
        (names + count * name + len(after), label),
    ]


def _fields(cursor: Cursor, layout: Layout, start: int, width: int) -> list[bytes]:
    fields = cursor.fetch(max(start, 0), max(start, 0) + width * len(layout.columns))
    return [unpadded(fields[at * width : (at + 1) * width]) for at in range(len(layout.columns))]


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
