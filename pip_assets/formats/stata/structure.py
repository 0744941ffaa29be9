"""Walks the sections of a Stata file, to find its layout and prove it whole, without reading records."""

from pathlib import Path

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.stata.layout import (
    LONG_TEXT,
    Cursor,
    Layout,
    corrupt,
    read_columns,
    skip_records,
    storage_types,
)

_SAVE_AS_STATA = "Save the survey from Stata as a .dta file."
_UNPACK = "Unpack it and use the .dta file inside."
_OTHER_FORMATS = (
    (b"PK\x03\x04", "a zip archive or an Excel workbook", "Unpack it, or save the survey from Stata."),
    (b"\x1f\x8b", "a gzip archive", _UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (b"Rar!", "a RAR archive", _UNPACK),
    (b"PAR1", "a Parquet file", _SAVE_AS_STATA),
    (b"$FL", "an SPSS file", _SAVE_AS_STATA),
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the file with `git lfs pull`."),
    (b"<", "an HTML or XML page", "Check that you are signed in, then download the file again."),
    (b"{", "JSON text", "It may be a server's error reply; download the file again."),
)
_OPENING = b"<stata_dta>"
MAX_COLUMNS = 120_000  # Stata/MP's own limit.
_CLOSING = b"</stata_dta>"
_TAGGED_TYPES = storage_types(range(65530, 65525, -1), range(1, 2046)) | {32768: (LONG_TEXT, 8)}
# Positions in the file's map of its sections.
_LABEL_NAMES, _RECORDS, _LONG_TEXTS, _LABELS = 6, 9, 10, 11
_LEGACY_RELEASES = (104, 105, 108, 110, 111, 113, 114, 115)
_LEGACY_TYPES = storage_types(range(251, 256), range(1, 245))
_TYPES_BEFORE_111 = storage_types(b"bilfd", range(128, 256))


def check_structure(path: Path, name: str) -> None:
    """Raises `CorruptFileError` unless `path` is a Stata file with all of its sections."""
    with open_to_read(path) as file:
        read_layout(Cursor.in_file(file, name))


def read_layout(cursor: Cursor) -> Layout:
    if not cursor.size:
        raise corrupt(cursor.name, "the file is empty")
    head = cursor.fetch(0, min(cursor.size, 64))
    if _OPENING.startswith(head[: len(_OPENING)]):
        return _read_tagged_layout(cursor)
    if len(head) >= 3 and head[0] in _LEGACY_RELEASES and head[1] in (1, 2) and head[2] == 1:
        return _read_legacy_layout(cursor)
    content = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for signature, description, next_step in _OTHER_FORMATS:
        if content.startswith(signature):
            raise corrupt(cursor.name, f"this is {description}, not a Stata file", next_step)
    raise corrupt(cursor.name, "this is not a Stata file of format 104 to 119", _SAVE_AS_STATA)


def _read_tagged_layout(cursor: Cursor) -> Layout:
    """Formats 117 to 119 (Stata 13 and later), whose sections sit between tags."""
    if cursor.fetch(max(0, cursor.size - len(_CLOSING)), cursor.size) != _CLOSING:
        raise corrupt(cursor.name, "the file is cut off or damaged: it does not end as a Stata file does")
    release, column_count, rows = _read_tagged_header(cursor)
    cursor.expect(b"<map>")
    sections = [cursor.number(8) for _ in range(14)]

    cursor.section = "list of columns"
    cursor.expect(b"</map><variable_types>")
    types = [_TAGGED_TYPES.get(cursor.number(2)) for _ in range(column_count)]
    cursor.expect(b"</variable_types><varnames>")
    columns = read_columns(cursor, release, types, 33 if release == 117 else 129)
    cursor.expect(b"</varnames>")

    cursor.section = "records"
    cursor.position = sections[_RECORDS]
    cursor.expect(b"<data>")
    layout = skip_records(cursor, release, rows, columns)
    if not cursor.accept(b"</data>") or cursor.position != sections[_LONG_TEXTS]:
        raise corrupt(cursor.name, f"the file is damaged: its records are not the {rows:,} rows it claims")

    cursor.section = "long strings"
    cursor.expect(b"<strls>")
    cursor.position = max(cursor.position, sections[_LABELS] - len(b"</strls>"))
    cursor.expect(b"</strls>")
    names_start = sections[_LABEL_NAMES] + len(b"<value_label_names>")
    layout = layout._replace(labels_start=cursor.position, label_names_start=names_start)
    _skip_tagged_labels(cursor, release)
    return layout


def _read_tagged_header(cursor: Cursor) -> tuple[int, int, int]:
    cursor.expect(_OPENING + b"<header><release>")
    digits = cursor.take(3)
    if not digits.isdigit():
        raise cursor.damaged()
    release = int(digits)
    if release not in (117, 118, 119):
        next_step = "Save it from Stata with `saveold, version(14)`."
        raise corrupt(cursor.name, f"Stata format {release} is not one that pip-assets reads", next_step)
    cursor.expect(b"</release><byteorder>")
    if cursor.accept(b"MSF"):
        cursor.byte_order = ">"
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


def _skip_tagged_labels(cursor: Cursor, release: int) -> None:
    cursor.section = "value labels"
    cursor.expect(b"<value_labels>")
    name_and_padding = (33 if release == 117 else 129) + 3
    while cursor.accept(b"<lbl>"):
        cursor.skip(cursor.number(4) + name_and_padding)
        cursor.expect(b"</lbl>")
    cursor.expect(b"</value_labels>" + _CLOSING)
    if cursor.remaining:
        raise cursor.damaged()


def _read_legacy_layout(cursor: Cursor) -> Layout:
    """Formats 104 to 115 (Stata 4 to 12), whose sections follow one another unmarked."""
    release, order_code, _, _ = cursor.take(4)
    cursor.byte_order = ">" if order_code == 1 else "<"
    column_count = cursor.number(2)
    rows = cursor.number(4)
    label_width = 32 if release < 108 else 81
    timestamp_width = 0 if release < 105 else 18
    cursor.skip(label_width + timestamp_width)

    cursor.section = "list of columns"
    name_width = 9 if release < 110 else 33
    format_width = 7 if release < 105 else 12 if release < 114 else 49
    types = list(map((_LEGACY_TYPES if release >= 111 else _TYPES_BEFORE_111).get, cursor.take(column_count)))
    columns = read_columns(cursor, release, types, name_width)
    # The sort order, then each column's display format, value-label name and label.
    cursor.skip(2 * (column_count + 1) + column_count * format_width)
    names_start = cursor.position
    cursor.skip(column_count * (name_width + label_width))
    if release >= 105:
        _skip_notes(cursor, length_width=2 if release < 110 else 4)

    layout = skip_records(cursor, release, rows, columns)._replace(label_names_start=names_start)
    _skip_legacy_labels(cursor, release, name_width)
    return layout


def _skip_notes(cursor: Cursor, length_width: int) -> None:
    cursor.section = "notes"
    while cursor.number(1):
        cursor.skip(cursor.number(length_width))
    cursor.expect(bytes(length_width))


def _skip_legacy_labels(cursor: Cursor, release: int, name_width: int) -> None:
    """Nothing marks the end of the file, so the last table of labels must end exactly there."""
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
