"""Reads Excel workbooks, within limits on their size."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pip_assets.model.errors import TableError

MAX_UNPACKED_BYTES = 200_000_000
MAX_CELLS = 10_000_000

_ZIP = b"PK\x03\x04"
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
# Filled cells only, as formatting often reaches a sheet's edge. Those up to ZZ9999 are within the limit.
_FAR_CELL = re.compile(rb' r="(?:[A-Z]{3}\d|[A-Z]{1,2}\d{5})\d*"[^>/]*>')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</)')
_ERROR_TYPE = b' t="e"'
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?(?: t="n")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_STRUCTURE = re.compile(
    r"\[Content_Types\]\.xml|_rels/\.rels|xl/(_rels/)?workbook\.xml(\.rels)?|xl/styles\.xml"
)
_SHARED_STRING = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_CHUNK_BYTES = 32_000
_MAX_PART_BYTES = 20_000_000


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OR_ENCRYPTED))


def read_workbook(
    path: Path, data: bytes, *, hidden_too: bool = False
) -> dict[str, Sequence[Sequence[object]]]:
    """The rows of each visible sheet, from A1. A formula gives the value that was saved with it."""
    if data.startswith(_OLD_OR_ENCRYPTED):
        from pip_assets.formats.old_workbooks import read_old_workbook

        return read_old_workbook(path, data, hidden_too)
    with _unless_damaged(path):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(_checked(path, data)))
        return {
            sheet.name: workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (hidden_too or sheet.visible == SheetVisibleEnum.Visible)
        }


@contextmanager
def _unless_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TableError(
            f"{path} is cut off, damaged or not a workbook ({error}). Copy or save it again."
        ) from None


def _checked(path: Path, data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TableError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
                "Remove what is not needed."
            )
        mended = {}
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                xml = archive.read(name)
                if _FAR_CELL.search(xml):
                    _check_extent(path, xml)
                if (as_text := _failures_as_text(xml)) != xml:
                    mended[name] = as_text
        return _zipped({name: archive.read(name) for name in archive.namelist()} | mended) if mended else data


def _failures_as_text(xml: bytes) -> bytes:
    """Turns #DIV/0! and uncalculated formulas into text. Calamine would read them as blank."""
    if b"<f" in xml:
        xml = _UNCALCULATED.sub(rb'<c r="\1" t="str"><v>a formula without a saved result</v></c>', xml)
    return xml.replace(_ERROR_TYPE, b' t="str"')


def _check_extent(path: Path, xml: bytes) -> None:
    """Refuses a huge sheet: Calamine fills its whole rectangle, and ends the process if memory runs out."""
    columns, last_row = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last_column)))
    if width * last_row > MAX_CELLS:
        raise TableError(
            f"{path} has a sheet that reaches column {last_column.decode()} and row {last_row}, over "
            f"the limit of {MAX_CELLS:,} cells. Delete stray cells far from the table."
        )


def top_of_workbook(path: Path, file: BinaryIO, rows: int) -> bytes:
    """A copy of a workbook with only the first rows of each sheet, made by reading little of the file.

    An .xls file has no parts to leave out, so it is given whole.
    """
    is_old = file.read(len(_OLD_OR_ENCRYPTED)) == _OLD_OR_ENCRYPTED
    file.seek(0)
    if is_old:
        return file.read()
    with _unless_damaged(path), zipfile.ZipFile(file) as archive:
        parts, strings = {}, 1
        for name in archive.namelist():
            if _STRUCTURE.fullmatch(name):
                parts[name] = archive.open(name).read(_MAX_PART_BYTES)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                parts[name] = _first(archive.open(name), b"row", rows, b"sheetData", b"worksheet")
                strings = max([strings, *(int(index) + 1 for index in _SHARED_STRING.findall(parts[name]))])
        for name in archive.namelist():
            if name.lower() == "xl/sharedstrings.xml":
                parts[name] = _first(archive.open(name), b"si", strings, b"sst")
    return _zipped(parts)


def _zipped(parts: dict[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def _first(part: IO[bytes], element: bytes, count: int, *enclosing: bytes) -> bytes:
    """The XML up to the end of the first `count` elements, with the `enclosing` tags closed."""
    closing = re.compile(rb"</(\w+:|)%s>" % element)
    xml, searched = bytearray(), 0
    while len(xml) < _MAX_PART_BYTES and (chunk := part.read(_CHUNK_BYTES)):
        xml += chunk
        while match := closing.search(xml, searched):
            searched, count = match.end(), count - 1
            if not count:
                return bytes(xml[:searched]) + b"".join(b"</%s%s>" % (match[1], name) for name in enclosing)
    return bytes(xml)
