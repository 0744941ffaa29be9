"""Opens an Excel workbook, within limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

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


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OR_ENCRYPTED))


def read_workbook(
    path: Path, data: bytes, *, hidden_too: bool = False
) -> dict[str, Sequence[Sequence[object]]]:
    """The rows of each visible sheet, from A1. A formula gives the value that was saved with it."""
    if data.startswith(_OLD_OR_ENCRYPTED):
        raise TableError(
            f"{path} has a password or is in the old .xls format. Save it as plain .xlsx or CSV."
        )
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(_checked(path, data)))
        return {
            sheet.name: workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (hidden_too or sheet.visible == SheetVisibleEnum.Visible)
        }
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
        if not mended:
            return data
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as target:
            for name in dict.fromkeys(archive.namelist()):
                target.writestr(name, mended.get(name) or archive.read(name))
        return copy.getvalue()


def _failures_as_text(xml: bytes) -> bytes:
    """Calamine gives a blank for #DIV/0! and for a formula never calculated, and a blank means absent."""
    if b"<f" in xml:
        xml = _UNCALCULATED.sub(rb'<c r="\1" t="str"><v>a formula without a saved result</v></c>', xml)
    return xml.replace(_ERROR_TYPE, b' t="str"')


def _check_extent(path: Path, xml: bytes) -> None:
    """Calamine fills the rectangle around a sheet's cells, and ends the process if memory runs out."""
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
