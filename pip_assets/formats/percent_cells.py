"""Finds the cells that a workbook shows as percentages. It stores 2.5% as 0.025."""

import io
import re
import warnings
import zipfile
from pathlib import Path

from pip_assets.formats.atomic import open_to_read

# A sign in quotation marks or after a backslash is only text, and does not multiply by 100.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


def percent_cells(path: Path, title: str, rows: int, columns: int) -> set[tuple[int, int]]:
    """Among a sheet's first rows and columns: each one's row from 1, and its position from 0."""
    from openpyxl import load_workbook

    with open_to_read(path) as file:
        data = io.BytesIO(file.read())
    if not zipfile.is_zipfile(data) or "xl/workbook.xml" not in zipfile.ZipFile(data).namelist():
        return set()
    # It warns of the parts of a workbook that it cannot keep, and none is kept here.
    with warnings.catch_warnings(action="ignore"):
        sheet = load_workbook(data, read_only=True, data_only=True)[title]
        return {
            (number, at)
            for number, cells in enumerate(sheet.iter_rows(1, rows, 1, columns), 1)
            for at, cell in enumerate(cells)
            if "%" in _LITERAL.sub("", cell.number_format or "")
        }
