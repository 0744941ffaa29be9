"""Where a Stata file keeps its columns and records."""

from collections.abc import Sequence
from typing import NamedTuple

from pip_assets.formats.stata.cursor import Cursor, corrupt
from pip_assets.formats.stata.text import decode, unpadded

TEXT = "text"
LONG_TEXT = "strL"
# Stata's byte, int, long, float and double, as a NumPy type and a width.
BYTE, INT, LONG, FLOAT, DOUBLE = ("i1", 1), ("i2", 2), ("i4", 4), ("f4", 4), ("f8", 8)


class Column(NamedTuple):
    name: str
    stored_name: bytes
    kind: str  # A NumPy type, TEXT or LONG_TEXT.
    width: int
    offset: int  # Within a record.


class Layout(NamedTuple):
    release: int
    byte_order: str  # "<" or ">".
    rows: int
    columns: tuple[Column, ...]
    record_width: int
    records_start: int
    labels_start: int


def describe_columns(
    cursor: Cursor, release: int, types: Sequence[tuple[str, int]], name_width: int
) -> tuple[Column, ...]:
    """Read the list of names at the cursor, and pair it with the storage types."""
    fields = cursor.take(len(types) * name_width)
    columns = []
    offset = 0
    for index, (kind, width) in enumerate(types):
        field = fields[index * name_width : (index + 1) * name_width]
        stored_name = unpadded(field)
        if not stored_name or b"\0" not in field:
            raise cursor.damaged()
        columns.append(Column(decode(stored_name, release), stored_name, kind, width, offset))
        offset += width
    if len({column.name for column in columns}) < len(columns):
        raise corrupt(cursor.name, "two columns have the same name", "Rename one and save the file again.")
    return tuple(columns)


def skip_records(cursor: Cursor, rows: int, columns: Sequence[Column]) -> int:
    """Step over the records, which must all be there, and return the width of one."""
    width = sum(column.width for column in columns)
    if rows and not columns:
        raise corrupt(cursor.name, "the header claims rows but no columns")
    if rows * width > cursor.remaining:
        raise corrupt(
            cursor.name,
            f"the file is cut off or damaged: its header claims {rows:,} rows, "
            f"but it has room for {cursor.remaining // width:,}",
        )
    cursor.skip(rows * width)
    return width
