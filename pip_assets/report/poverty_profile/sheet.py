"""One sheet of a profile's workbook: a title, a table and a chart."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference, ScatterChart, Series
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
from openpyxl.chart.error_bar import ErrorBars
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import CharacterProperties
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break

from pip_assets.ingest.questions.workbook import as_sent
from pip_assets.model.wording import visible
from pip_assets.report.poverty_profile.wording import Format

Cell = str | tuple[float | None, Format] | None

HEADER_ROW = 4
_INK, _RULE, _BLUE, _SKY, _ORANGE = "1B2733", "D9DEE4", "0072B2", "56B4E9", "E69F00"  # As on the page.
_LABEL_WIDTHS, _NUMBER_WIDTH, _MOST_NOTE_WIDTH = (24, 44), 14, 100  # In characters.
_LINE_HEIGHT, _MOST_HEIGHT = 15, 409  # In points.
_ROWS_ABOVE_A_CHART = 14  # With more, the chart gets a page of its own.


class Sheet:
    def __init__(self, book: Workbook, name: str, title: str, about: str) -> None:
        self._sheet = sheet = book.create_sheet(name)
        self._title, self._about = title, about
        self._last_row, self._below, self._widths = HEADER_ROW, 0, list[int]()
        sheet.sheet_view.showGridLines = False
        sheet.freeze_panes = f"A{HEADER_ROW + 1}"
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.page_margins, sheet.print_title_rows = (
            PageMargins(0.5, 0.5, 0.6, 0.6),
            f"{HEADER_ROW}:{HEADER_ROW}",
        )
        sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        self._put(1, 1, title).font = Font(name="Calibri", bold=True, size=14)

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]], has_total: bool = False) -> None:
        self._last_row = HEADER_ROW + len(rows)
        for column, heading in enumerate(headings, 1):
            cells = [row[column - 1] if column <= len(row) else None for row in rows]
            is_number = any(isinstance(cell, tuple) for cell in cells)
            longest = max((math.ceil(1.15 * len(cell)) for cell in cells if isinstance(cell, str)), default=0)
            least, most = _LABEL_WIDTHS if column == 1 else (_NUMBER_WIDTH, _MOST_NOTE_WIDTH)
            longest = max(longest, *map(_number_width, cells), 0)
            self._widths.append(min(max(longest, least), most))
            self._sheet.column_dimensions[get_column_letter(column)].width = self._widths[-1]
            top = self._put(HEADER_ROW, column, heading)
            top.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
            top.fill = PatternFill("solid", fgColor=_INK)
            side, indent = "right" if is_number else "left", int(column > 1 and not is_number)
            top.alignment = Alignment(side, "bottom", wrap_text=True, indent=indent)
            for row, value in enumerate(cells, HEADER_ROW + 1):
                cell = self._put(row, column, value)
                cell.border = Border(bottom=Side("thin", color=_RULE))
                cell.alignment = Alignment(side, "top", wrap_text=not is_number, indent=indent)
                cell.font = Font(name="Calibri", size=11, bold=has_total and row == self._last_row)
        for row, values in enumerate([headings, *rows], HEADER_ROW):
            self._fit(row, zip(values, self._widths, strict=False))
        self._paragraph(2, self._about)

    def add_filters(self) -> None:
        self._sheet.auto_filter.ref = f"A{HEADER_ROW}:{get_column_letter(len(self._widths))}{self._last_row}"

    def below(self, paragraphs: Iterable[str]) -> None:
        for row, text in enumerate(paragraphs, self._last_row + 2):
            self._paragraph(row, text)
            self._below = row - self._last_row

    def rates_chart(self, margins: tuple[int, int] | None, most: float) -> None:
        """A bar for each row's rate. `margins` are the columns of its interval's reach below and above it."""
        chart = BarChart(barDir="bar", gapWidth=50)
        series = self._bars(2, _SKY, self._last_row)
        if margins:
            cells = (Reference(self._sheet, at, HEADER_ROW + 1, at, self._last_row) for at in margins)
            minus, plus = (NumDataSource(NumRef(str(each))) for each in cells)
            series.errBars = ErrorBars(errBarType="both", errValType="cust", plus=plus, minus=minus)
            series.errBars.spPr = GraphicalProperties(ln=LineProperties(solidFill=_INK))
        chart.series.append(series)
        chart.x_axis.scaling.orientation, chart.y_axis.crosses = "maxMin", "max"  # In the table's order.
        chart.legend, chart.y_axis.scaling.min, chart.y_axis.scaling.max = None, 0, most
        chart.x_axis.tickLblSkip = 1
        rows, above = self._last_row - HEADER_ROW, self._last_row + self._below + 1
        longest = max(len(cell.value or "") for cell in self._sheet["A"][HEADER_ROW : self._last_row])
        if rows > _ROWS_ABOVE_A_CHART:
            self._sheet.page_setup.orientation = "portrait"
            self._sheet.row_breaks.append(Break(above))
        row_height = 0.6 if longest <= _LABEL_WIDTHS[1] else 1.2  # Long names wrap.
        self._place(
            chart,
            None,
            "Poverty rate",
            "0%",
            f"A{above + 1 + (rows > _ROWS_ABOVE_A_CHART)}",
            max(7, 3.5 + row_height * rows),
        )

    def histogram_chart(self, columns: tuple[int, int], across: str, up: str) -> None:
        """`columns` have the heights below the line and above it. The last bin is open, and has none."""
        chart = BarChart(grouping="stacked", overlap=100, gapWidth=5)
        for column, colour in zip(columns, (_ORANGE, _SKY), strict=True):
            chart.series.append(self._bars(column, colour, self._last_row - 1))
        self._place(chart, across, up, "0%")

    def curve_chart(
        self, ranks: int, columns: tuple[int, int], up: str, format: str, most: int | None = None
    ) -> None:
        """The first of `columns` is the curve, and the second a dashed line to compare it with."""
        chart = ScatterChart(scatterStyle="lineMarker")
        across = Reference(self._sheet, ranks, HEADER_ROW + 1, ranks, self._last_row)
        lines = (
            LineProperties(w=25_000, solidFill=_BLUE),
            LineProperties(w=9000, solidFill=_INK, prstDash="dash"),
        )
        for column, line in zip(columns, lines, strict=True):
            values = Reference(self._sheet, column, HEADER_ROW, column, self._last_row)
            series = Series(values, across, title_from_data=True)
            series.graphicalProperties.line, series.marker.symbol, series.smooth = line, "none", False
            chart.series.append(series)
        chart.x_axis.scaling.min, chart.x_axis.scaling.max, chart.y_axis.scaling.max = 0, 1, most
        chart.x_axis.number_format, chart.x_axis.majorGridlines = "0%", None
        self._place(chart, "Share of people, poorest first", up, format)

    def _put(self, row: int, column: int, value: Cell) -> Any:
        cell = self._sheet.cell(row, column)
        if isinstance(value, str):
            cell.value = as_sent(visible(value))
            # openpyxl takes `=…` for a formula, and so would Excel once the cell was edited.
            cell.data_type, cell.quotePrefix = "s", True
        elif value:
            cell.value, cell.number_format = value[0], value[1].excel
        return cell

    def _paragraph(self, row: int, text: str) -> None:
        self._put(row, 1, text).alignment = Alignment(vertical="top", wrap_text=True)
        self._sheet.merge_cells(start_row=row, end_row=row, start_column=1, end_column=len(self._widths))
        self._fit(row, [(text, sum(self._widths))])

    def _fit(self, row: int, cells: Iterable[tuple[Cell, int]]) -> None:
        """Makes room for wrapped text, given each cell's width. Not every spreadsheet program does."""
        texts = ((cell, int(width / 1.15)) for cell, width in cells if isinstance(cell, str))
        lines = max([1, *(len(textwrap.wrap(text, letters)) for text, letters in texts)])
        self._sheet.row_dimensions[row].height = min(_LINE_HEIGHT * lines + 2, _MOST_HEIGHT)

    def _bars(self, column: int, colour: str, last_row: int) -> Any:
        series = Series(Reference(self._sheet, column, HEADER_ROW, column, last_row), title_from_data=True)
        series.cat = AxDataSource(strRef=StrRef(str(Reference(self._sheet, 1, HEADER_ROW + 1, 1, last_row))))
        series.graphicalProperties.solidFill = colour
        return series

    def _place(
        self, chart: Any, across: str | None, up: str, format: str, anchor: str = "", height: float = 12
    ) -> None:
        """By default to the right of the table. `height` is in centimetres."""
        chart.title, chart.x_axis.title, chart.y_axis.title = as_sent(visible(self._title)), across, up
        for part in (chart.title, chart.x_axis.title, chart.y_axis.title, chart.legend):
            if part is not None:
                part.overlay = False
        for title, size in ((chart.title, 13), (chart.x_axis.title, 10), (chart.y_axis.title, 10)):
            for run in title.tx.rich.p[0].r if title else ():
                run.rPr = CharacterProperties(sz=100 * size, b=title is chart.title)
        if chart.legend:
            chart.legend.position = "b"
        chart.x_axis.delete = chart.y_axis.delete = chart.roundedCorners = chart.varyColors = False
        chart.x_axis.tickLblPos, chart.y_axis.number_format = "low", format
        chart.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill=_RULE))
        chart.width, chart.height = 24 if anchor else 20, height
        self._sheet.add_chart(chart, anchor or f"{get_column_letter(len(self._widths) + 2)}{HEADER_ROW + 1}")


def _number_width(cell: Cell) -> int:
    """A number that does not fit its column would be shown as ###."""
    return math.ceil(1.3 * len(cell[1](cell[0]))) + 1 if isinstance(cell, tuple) else 0
