"""The layout of formats 104 to 115 (Stata 4 to 12), whose sections follow one another unmarked."""

from pip_assets.formats.stata.cursor import Cursor
from pip_assets.formats.stata.layout import (
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    TEXT,
    Layout,
    describe_columns,
    skip_records,
)

_RELEASES = (104, 105, 108, 110, 111, 113, 114, 115)
_TYPES = {251: BYTE, 252: INT, 253: LONG, 254: FLOAT, 255: DOUBLE}
_TYPES_BEFORE_111 = {ord("b"): BYTE, ord("i"): INT, ord("l"): LONG, ord("f"): FLOAT, ord("d"): DOUBLE}
_MAX_TEXT_WIDTH = 244


def is_legacy(head: bytes) -> bool:
    return len(head) >= 3 and head[0] in _RELEASES and head[1] in (1, 2) and head[2] == 1


def read_legacy_layout(cursor: Cursor) -> Layout:
    release, order_code, _, _ = cursor.take(4)
    cursor.byte_order = "big" if order_code == 1 else "little"
    column_count = cursor.number(2)
    rows = cursor.number(4)
    label_width = 32 if release < 108 else 81
    timestamp_width = 0 if release < 105 else 18
    cursor.skip(label_width + timestamp_width)

    cursor.section = "list of columns"
    name_width = 9 if release < 110 else 33
    format_width = 7 if release < 105 else 12 if release < 114 else 49
    types = [_storage_type(cursor, code, release) for code in cursor.take(column_count)]
    columns = describe_columns(cursor, release, types, name_width)
    # The sort order, then each column's display format, value-label name and label.
    cursor.skip(2 * (column_count + 1) + column_count * (format_width + name_width + label_width))
    if release >= 105:
        _skip_notes(cursor, length_width=2 if release < 110 else 4)

    records_start = cursor.position
    record_width = skip_records(cursor, rows, columns)
    labels_start = cursor.position
    _skip_value_labels(cursor, release, name_width)
    byte_order = ">" if order_code == 1 else "<"
    return Layout(release, byte_order, rows, columns, record_width, records_start, labels_start)


def _storage_type(cursor: Cursor, code: int, release: int) -> tuple[str, int]:
    numeric, text_width = (_TYPES, code) if release >= 111 else (_TYPES_BEFORE_111, code - 127)
    if code in numeric:
        return numeric[code]
    if not 1 <= text_width <= _MAX_TEXT_WIDTH:
        raise cursor.damaged()
    return TEXT, text_width


def _skip_notes(cursor: Cursor, length_width: int) -> None:
    cursor.section = "notes"
    while cursor.number(1):
        cursor.skip(cursor.number(length_width))
    cursor.expect(bytes(length_width))


def _skip_value_labels(cursor: Cursor, release: int, name_width: int) -> None:
    """Nothing marks the end of the file, so whole tables must lead exactly to it."""
    cursor.section = "value labels"
    while cursor.remaining:
        if release < 108:
            entries = cursor.number(2)
            if cursor.take(name_width + 1).startswith(b"\0"):
                raise cursor.damaged()
            cursor.skip(entries * 10)  # A two-byte code and eight characters each.
        else:
            length = cursor.number(4)
            cursor.skip(name_width + 3)
            entries, text_length = cursor.number(4), cursor.number(4)
            if 8 + 8 * entries + text_length > length:
                raise cursor.damaged()
            cursor.skip(length - 8)
