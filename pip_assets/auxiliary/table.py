"""One auxiliary file as numbered rows, whose cells are read by column name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pip_assets.auxiliary.header import Layout, read_header
from pip_assets.auxiliary.rows import Row, data_rows, row_finding
from pip_assets.formats.numbers import BLANKS, NumberParser
from pip_assets.formats.sheets import Sheet, read_sheets, text_of
from pip_assets.model.findings import Finding, Severity

T = TypeVar("T")
BAD_ROW = "bad_auxiliary_row"
FIRST_YEAR, LAST_YEAR = 1900, 2100

_COUNTRY = re.compile("[A-Z]{3}")
_ACRONYM = re.compile("[A-Z0-9-]+")


def is_blank(cell: object) -> bool:
    return text_of(cell).lower() in BLANKS


class RowFault(Exception):
    """A row cannot be used. Only the surveys that need it fail."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Table:
    def __init__(self, path: Path, layout: Layout, sheet: Sheet | None = None) -> None:
        self.path, self._layout = path, layout
        self.findings: list[Finding] = []
        sheet = self._sheet = sheet or self._choose_sheet(read_sheets(path, layout.score), layout)
        header = read_header(path, sheet, layout)
        self.names, self.columns, self.values = header.names, header.columns, header.values
        self.header_row = sheet.header + 1
        self.country_column = layout.required[0]
        self._numeric = [
            *self.values.values(),
            *(at for name, at in self.columns.items() if name in layout.numeric),
        ]
        self.rows, shape_findings = data_rows(path, sheet, header, self.columns[self.country_column])
        self.findings += shape_findings
        # Other separators are what spreadsheets write where a point marks thousands.
        points_are_usual = sheet.separator in ("", ",") and not layout.counts_persons
        self.numbers = NumberParser(self._number_cells, "." if points_are_usual else None)

    def unclosed_cell(self) -> tuple[int, int] | None:
        """The row and position of the file's last cell, if the file may have been cut off within it."""
        rows = self._sheet.rows
        return (len(rows), len(rows[-1]) - 1) if self._sheet.may_be_cut else None

    def with_column(self, column: str, *aliases: str, is_numeric: bool = False) -> "Table":
        """The same rows with one more optional column, which no stage uses and so can never fail a run."""
        old = self._layout
        numeric = (*old.numeric, column) if is_numeric else old.numeric
        layout = replace(old, optional=(column,), aliases={**old.aliases, column: aliases}, numeric=numeric)
        return Table(self.path, layout, self._sheet)

    def mistyped_years(self) -> dict[int, Finding]:
        """By position, the columns with values that stand where a year is missing from the header."""
        years, found = {at: int(label) for label, at in self.values.items()}, {}
        for at, name in enumerate(self.names):
            beside = [years[other] for other in (at - 1, at + 1) if other in years]
            if at in years or at in self.columns.values() or not beside:
                continue
            if len(beside) == 2:
                is_year = abs(beside[0] - beside[1]) == 2 and str(sum(beside) // 2) not in self.values
            else:  # Notes may stand before the first year or after the last.
                is_year = len(re.findall(r"\d", name)) > 2 and len(re.findall(r"[^\W\d]", name)) < 3
            if is_year and any(not is_blank(cell) for row in self.rows for cell in row.cells[at : at + 1]):
                text = (
                    f"column {at + 1} is among the years, but is headed {name[:40]!r}. Type its year alone."
                )
                found[at] = self.finding("error", "auxiliary_column_unread", self.header_row, text, name)
        return found

    def finding(self, severity: Severity, code: str, row: int, text: str, key: str | None = None) -> Finding:
        return row_finding(self.path, severity, code, row, text, key)

    def fault(self, row: Row, text: str, key: str | None = None, code: str = BAD_ROW) -> RowFault:
        if row.misfit:
            text, key, code = row.misfit, None, BAD_ROW
        return RowFault(self.finding("error", code, row.number, text, key))

    def cell_fault(self, row: Row, at: int, cause: str, code: str = BAD_ROW) -> RowFault:
        text, name = text_of(row.cells[at]), self.names[at]
        shown = repr(text[:40]) if text else "blank"
        return self.fault(row, f"{name} is {shown}, which {cause}. Correct the cell.", name, code)

    def text(self, row: Row, column: str) -> str:
        """A cell's text. Empty for any kind of blank, such as NA."""
        cell = row.cells[self.columns[column]]
        return "" if is_blank(cell) else text_of(cell)

    def number(self, row: Row, at: int) -> float | None:
        try:
            return self.numbers.read(row.cells[at])
        except ValueError as error:
            raise self.cell_fault(row, at, str(error)) from None

    def country(self, row: Row) -> str:
        return self._code(row, self.country_column, _COUNTRY, "is not a three-letter country code")

    def acronym(self, row: Row) -> str:
        return self._code(row, "survname", _ACRONYM, "is not an acronym of letters, digits and hyphens")

    def survey_year(self, row: Row, column: str) -> float:
        """A decimal year, rounded to two places because Stata's floats differ beyond them."""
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
        # A code saved as a formatted number: 1.0, 1,00 or 1.00E+00.
        text = re.sub(r"(?<=\d)([.,]0+)?(e[+-]?0+)?$", "", self.text(row, column).lower())
        if text not in meanings:
            allowed = ", ".join(filter(None, meanings))
            raise self.cell_fault(row, self.columns[column], f"is not one of {allowed}", code)
        return meanings[text]

    def _code(self, row: Row, column: str, pattern: re.Pattern[str], cause: str) -> str:
        text = str(row.cells[self.columns[column]]).strip().upper()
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
                    f"the sheet {best.title!r} is read, and {other.title!r}, which has the same columns, "
                    "is not. Put the whole table on the first."
                )
                self.findings.append(self.finding("warning", "auxiliary_sheet_unread", best.header + 1, text))
        return best
