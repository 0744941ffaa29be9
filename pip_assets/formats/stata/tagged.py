"""The layout of formats 117 to 119 (Stata 13 and later), whose sections sit between tags."""

from pip_assets.formats.stata.cursor import Cursor, corrupt
from pip_assets.formats.stata.layout import (
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    LONG_TEXT,
    TEXT,
    Layout,
    describe_columns,
    skip_records,
)

OPENING = b"<stata_dta>"
MAX_COLUMNS = 120_000  # Stata/MP's own limit.
_CLOSING = b"</stata_dta>"
_MAX_TEXT_WIDTH = 2045
_TYPES = {65530: BYTE, 65529: INT, 65528: LONG, 65527: FLOAT, 65526: DOUBLE, 32768: (LONG_TEXT, 8)}
# Positions in the file's map of its sections.
_RECORDS, _LONG_TEXTS, _LABELS = 9, 10, 11


def read_tagged_layout(cursor: Cursor) -> Layout:
    if cursor.fetch(max(0, cursor.size - len(_CLOSING)), cursor.size) != _CLOSING:
        raise corrupt(cursor.name, "the file is cut off or damaged: it does not end as a Stata file does")
    release, column_count, rows = _read_header(cursor)
    cursor.expect(b"<map>")
    sections = [cursor.number(8) for _ in range(14)]

    cursor.section = "list of columns"
    cursor.expect(b"</map><variable_types>")
    types = [_read_type(cursor) for _ in range(column_count)]
    cursor.expect(b"</variable_types><varnames>")
    columns = describe_columns(cursor, release, types, 33 if release == 117 else 129)
    cursor.expect(b"</varnames>")

    cursor.section = "records"
    cursor.position = sections[_RECORDS]
    cursor.expect(b"<data>")
    records_start = cursor.position
    record_width = skip_records(cursor, rows, columns)
    if not cursor.accept(b"</data>") or cursor.position != sections[_LONG_TEXTS]:
        raise corrupt(cursor.name, f"the file is damaged: its records are not the {rows:,} rows it claims")

    cursor.section = "long strings"
    cursor.expect(b"<strls>")
    cursor.position = max(cursor.position, sections[_LABELS] - len(b"</strls>"))
    cursor.expect(b"</strls>")
    labels_start = cursor.position
    _skip_value_labels(cursor, release)
    byte_order = "<" if cursor.byte_order == "little" else ">"
    return Layout(release, byte_order, rows, columns, record_width, records_start, labels_start)


def _read_header(cursor: Cursor) -> tuple[int, int, int]:
    cursor.expect(OPENING + b"<header><release>")
    digits = cursor.take(3)
    if not digits.isdigit():
        raise cursor.damaged()
    release = int(digits)
    if release not in (117, 118, 119):
        next_step = "Save it from Stata with `saveold, version(14)`."
        raise corrupt(cursor.name, f"Stata format {release} is not one that pip-assets reads", next_step)
    cursor.expect(b"</release><byteorder>")
    if cursor.accept(b"MSF"):
        cursor.byte_order = "big"
    else:
        cursor.expect(b"LSF")
    cursor.expect(b"</byteorder><K>")
    column_count = cursor.number(4 if release == 119 else 2)
    if column_count > MAX_COLUMNS:
        raise corrupt(cursor.name, f"the header claims {column_count:,} columns, more than Stata allows")
    cursor.expect(b"</K><N>")
    rows = cursor.number(4 if release == 117 else 8)
    cursor.expect(b"</N><label>")
    cursor.skip(cursor.number(1 if release == 117 else 2))
    cursor.expect(b"</label><timestamp>")
    cursor.skip(cursor.number(1))
    cursor.expect(b"</timestamp></header>")
    return release, column_count, rows


def _read_type(cursor: Cursor) -> tuple[str, int]:
    code = cursor.number(2)
    if code in _TYPES:
        return _TYPES[code]
    if not 1 <= code <= _MAX_TEXT_WIDTH:
        raise cursor.damaged()
    return TEXT, code


def _skip_value_labels(cursor: Cursor, release: int) -> None:
    cursor.section = "value labels"
    cursor.expect(b"<value_labels>")
    name_and_padding = (33 if release == 117 else 129) + 3
    while cursor.accept(b"<lbl>"):
        cursor.skip(cursor.number(4) + name_and_padding)
        cursor.expect(b"</lbl>")
    cursor.expect(b"</value_labels>" + _CLOSING)
    if cursor.remaining:
        raise cursor.damaged()
