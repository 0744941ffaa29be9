"""One auxiliary file as numbered rows, whose cells are read by column name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from pip_assets.auxiliary.header import Layout, read_header, text_of
from pip_assets.formats.numerals import BLANKS, Numerals
from pip_assets.formats.sheets import Cells, Sheet, read_sheets
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding, Severity

T = TypeVar("T")
BAD_ROW = "bad_auxiliary_row"
FIRST_YEAR, LAST_YEAR = 1900, 2100

_COUNTRY = re.compile("[A-Z]{3}")
_ACRONYM = re.compile("[A-Z0-9-]+")


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: Cells
    misfit: str = ""  # Why the cells may not be under their headers.


class RowFault(Exception):
    """A row cannot be used. Only the surveys that need it fail."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Table:
    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.findings: list[Finding] = []
        sheet = self._choose_sheet(read_sheets(path, layout.score), layout)
        header = read_header(path, sheet, layout)
        self.names, self.columns, self.values = header.names, header.columns, header.values
        self.header_row = sheet.header + 1
        self.country_column = layout.required[0]
        self._numeric = [
            *self.values.values(),
            *(at for name, at in self.columns.items() if name in layout.numeric),
        ]
        self._refuse_rows_above_header(sheet)
        self.rows = self._fitted(self._body(sheet))
        # Semicolons are what spreadsheets write where the decimal mark is a comma.
        self._read_number = Numerals(self._number_cells, None if sheet.separator == ";" else ".").read

    def finding(self, severity: Severity, code: str, row: int, text: str, key: str | None = None) -> Finding:
        message = f"{self.path.name}, row {row}: {text}"
        return Finding(severity, code, message, key=key, file=self.path.name, line=row)

    def fault(self, row: Row, text: str, key: str | None = None, code: str = BAD_ROW) -> RowFault:
        if row.misfit:
            text, key, code = row.misfit, None, BAD_ROW
        return RowFault(self.finding("error", code, row.number, text, key))

    def cell_fault(self, row: Row, at: int, cause: str, code: str = BAD_ROW) -> RowFault:
        text, name = text_of(row.cells[at]), self.names[at]
        shown = repr(text[:40]) if text else "blank"
        return self.fault(row, f"{name} is {shown}, which {cause}. Correct the cell.", name, code)

    def text(self, row: Row, column: str) -> str:
        """Empty for a blank, however it is marked."""
        text = text_of(row.cells[self.columns[column]])
        return "" if text.lower() in BLANKS else text

    def number(self, row: Row, at: int) -> float | None:
        try:
            return self._read_number(row.cells[at])
        except ValueError as error:
            raise self.cell_fault(row, at, str(error)) from None

    def country(self, row: Row) -> str:
        return self._code(row, self.country_column, _COUNTRY, "is not a three-letter country code")

    def acronym(self, row: Row) -> str:
        return self._code(row, "survname", _ACRONYM, "is not an acronym of letters, digits and hyphens")

    def survey_year(self, row: Row, column: str) -> float:
        """To two decimals: tables that passed through Stata's floats differ beyond them."""
        year = self.number(row, self.columns[column])
        if year is None or not FIRST_YEAR <= year <= LAST_YEAR:
            raise self.cell_fault(row, self.columns[column], "is not a year")
        return round(year, 2)

    def year(self, row: Row, column: str) -> int:
        year = self.survey_year(row, column)
        if not year.is_integer():
            raise self.cell_fault(row, self.columns[column], "is not a whole year")
        return int(year)

    def choice(self, row: Row, column: str, meanings: Mapping[str, T], code: str = BAD_ROW) -> T:
        """What a coded cell means. `meanings` is keyed in lower case, and by "" if it may be blank."""
        cell = row.cells[self.columns[column]]
        if type(cell) is str and cell in meanings:
            return meanings[cell]
        text = re.sub(r"(?<=\d)[.,]0+$", "", self.text(row, column).lower())
        if text not in meanings:
            allowed = ", ".join(filter(None, meanings))
            raise self.cell_fault(row, self.columns[column], f"is not one of {allowed}", code)
        return meanings[text]

    def _code(self, row: Row, column: str, pattern: re.Pattern[str], cause: str) -> str:
        text = text_of(row.cells[self.columns[column]]).upper()
        if not pattern.fullmatch(text):
            raise self.cell_fault(row, self.columns[column], cause)
        return text

    def _number_cells(self) -> Iterator[object]:
        return (row.cells[at] for row in self.rows if not row.misfit for at in self._numeric)

    def _choose_sheet(self, sheets: list[Sheet], layout: Layout) -> Sheet:
        best = max(sheets, key=lambda sheet: sheet.score, default=Sheet([], 0, 0))
        for other in sheets:
            if other is not best and other.score == len(layout.required):
                text = (
                    f"the sheet {best.title!r} is read, and {other.title!r}, which has the same columns, is not. "
                    "Put the whole table on the first."
                )
                self.findings.append(self.finding("warning", "auxiliary_sheet_unread", best.header + 1, text))
        return best

    def _refuse_rows_above_header(self, sheet: Sheet) -> None:
        at = self.columns[self.country_column]
        for number, cells in enumerate(sheet.rows[: sheet.header], 1):
            texts = [text_of(cell) for cell in cells]
            if sum(map(bool, texts)) > 2 and _COUNTRY.fullmatch("".join(texts[at : at + 1]).upper()):
                raise TableError(
                    f"{self.path}, row {number}: there are data above the header, which is in row "
                    f"{self.header_row}. Move the header back to the top; sorting may have moved it."
                )

    def _body(self, sheet: Sheet) -> list[Row]:
        """Without empty rows, repeats of the header, and notes under the table."""
        header, at = sheet.rows[sheet.header], self.columns[self.country_column]
        rows = []
        for number, cells in enumerate(sheet.rows[self.header_row :], self.header_row + 1):
            country = text_of(cells[at]) if at < len(cells) else ""
            if len(country) == 3:
                rows.append(Row(number, cells))
            elif country.lower() == self.names[at].lower() or country.lstrip("\ufeff") == self.names[at]:
                if [text_of(cell).lower() for cell in cells[1:]] != [
                    text_of(cell).lower() for cell in header[1:]
                ]:
                    raise TableError(
                        f"{self.path}, row {number}: a second header differs from the one in row "
                        f"{self.header_row}. Put all rows under one header."
                    )
            elif (filled := sum(bool(text_of(cell)) for cell in cells)) > 1:
                rows.append(Row(number, cells))
            elif filled:
                text = "the row has a single cell, so it is taken for a comment."
                self.findings.append(self.finding("note", "auxiliary_row_skipped", number, text))
        return rows

    def _fitted(self, rows: list[Row]) -> list[Row]:
        """Marks rows with a cell too many or too few, whose values would be read from the wrong column."""
        named = max(at for at, name in enumerate(self.names) if name) + 1
        widths = Counter(len(row.cells) for row in rows)
        usual = max(widths, key=widths.__getitem__, default=named)
        # Some programs end every row with a separator.
        ends_blank = usual == len(self.names) + 1 and not any(any(row.cells[usual - 1 :]) for row in rows)
        width = usual if named <= usual <= len(self.names) or ends_blank else named
        if set(widths) <= {width}:
            return rows
        short = [row for row in rows if len(row.cells) < width]
        # Others leave out the blanks at the end of every row.
        trimmed = len(short) > 1 and all(row.cells[-1] for row in rows)
        if trimmed:
            text = f"this row and {len(short) - 1} more are shorter than the header, and are read as ending in blanks."
            self.findings.append(self.finding("warning", "auxiliary_rows_short", short[0].number, text))
        fitted = []
        for number, cells, _ in rows:
            misfit = ""
            if len(cells) > width or (len(cells) < width and not trimmed):
                cure = (
                    "Quote any cell that holds the separator." if len(cells) > width else "Complete the row."
                )
                misfit = f"the row has {len(cells)} cells where {width} are expected. {cure}"
            fitted.append(Row(number, [*cells, *[""] * (width - len(cells))], misfit))
        return fitted
