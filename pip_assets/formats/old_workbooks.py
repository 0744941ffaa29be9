"""Reads workbooks in the .xls format of Excel 97 to 2003."""

import io
from collections.abc import Sequence
from pathlib import Path

import xlrd

from pip_assets.model.errors import TableError

_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_DAYS_TO_YEAR_9999 = 2_956_000


def read_old_workbook(path: Path, data: bytes, hidden_too: bool) -> dict[str, Sequence[Sequence[object]]]:
    """As `read_workbook`. It takes xlrd, since Calamine would read #DIV/0! as a blank."""
    try:
        with xlrd.open_workbook(file_contents=data, logfile=io.StringIO()) as book:
            return {
                sheet.name: [[_value(cell, book.datemode) for cell in row] for row in sheet.get_rows()]
                for sheet in book.sheets()
                if hidden_too or not sheet.visibility
            }
    except MemoryError:
        raise
    except Exception as error:  # xlrd has no one error for damage, and its messages may quote a cell.
        if _ENCRYPTED_XLSX in data or "encrypted" in str(error):
            raise TableError(f"{path} has a password. Save it without one.") from None
        raise TableError(
            f"{path} is cut off, damaged, not a workbook or has a password. Copy or save it again."
        ) from None


def _value(cell: xlrd.sheet.Cell, date_mode: int) -> object:
    match cell.ctype:
        case xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        case xlrd.XL_CELL_DATE if 0 <= cell.value < _DAYS_TO_YEAR_9999:
            moment = xlrd.xldate_as_datetime(cell.value, date_mode)
            return moment.time() if cell.value < 1 else moment if cell.value % 1 else moment.date()
    return cell.value
