"""Writes a provider's workbook, and reads it when it comes back."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.sheets import Cells, Sheet, normal_name, read_sheets
from pip_assets.ingest.questions.question_file import ANSWER_COLUMNS, SHOWN_COLUMNS, STATUSES, digest
from pip_assets.ingest.registry import FORMAT_VERSION, VERSION_COLUMN, Registry, Row
from pip_assets.model.errors import TableError

SENT = "as_sent"
MAX_CELL_LENGTH = 32_767  # Excel's.

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffd-\uffff]")
_DIGEST_LENGTH = len(digest())
METADATA_TITLE, HOLDINGS_TITLE = "metadata", "holdings"

_TITLE_LENGTH = 31
_TYPED_TEXT = ("answer", "who", "value")
_HEADER_FILL, _EDITABLE_FILL = PatternFill("solid", fgColor="1F3864"), PatternFill("solid", fgColor="FFF8DC")
_LINE_HEIGHT, _MAX_ROW_HEIGHT = 15, 409


@dataclass(frozen=True)
class TabKind:
    widths: Mapping[str, int]  # By column, in characters.
    editable: Sequence[str] = ()

    @property
    def layout(self) -> Registry:
        return Registry((*self.widths, SENT), ("id",) if self.editable else ("dataset",))

    def mark(self, row: Row) -> str:
        """Digests of the editable cells as sent, for a hidden column that is sorted with its row."""
        texts = ("", *(row[column] for column in self.editable))  # The first ties the mark to its id.
        return "s-" + "".join(cell_digest(row["id"], text) for text in texts)

    def sent_digests(self, row: Row) -> dict[str, str]:
        """The digest of each editable cell as sent. Empty if the row's mark was lost or is another row's."""
        mark = row[SENT].removeprefix("s-")
        own, *digests = [mark[at : at + _DIGEST_LENGTH] for at in range(0, len(mark) or 1, _DIGEST_LENGTH)]
        intact = own == cell_digest(row["id"], "") and len(digests) == len(self.editable)
        return dict(zip(self.editable, digests, strict=True)) if intact else {}


QUESTIONS = TabKind(
    dict(zip(SHOWN_COLUMNS, (13, 10, 42, 52, 42, 42, 12, 18, 13), strict=True)), ANSWER_COLUMNS
)
METADATA = TabKind({"id": 28, "dataset": 18, "field": 12, "value": 90}, ("value",))
HOLDINGS = TabKind(
    {"dataset": 22, "file": 28, "format": 10, "rows": 10, "columns": 10, "coverage": 50, "note": 50}
)
_KINDS = (QUESTIONS, METADATA, HOLDINGS)


@dataclass(frozen=True)
class Tab:
    title: str
    kind: TabKind
    rows: Sequence[Row]


def as_sent(text: str) -> str:
    """A text cut to the length and characters that an Excel cell can hold."""
    return _NOT_IN_XML.sub(" ", text)[:MAX_CELL_LENGTH]


def cell_digest(id: str, text: str) -> str:
    return digest(id.casefold(), as_sent(text))


def tab_titles(datasets: Sequence[str]) -> dict[str, str]:
    """A title for each dataset's tab that Excel accepts: short, unique, and without some punctuation."""
    taken = {METADATA_TITLE, HOLDINGS_TITLE, "history"}
    titles = {}
    for dataset in datasets:
        plain = re.sub(r"[\[\]:*?/\\']", "_", dataset)
        endings = ("", *(f" ({number})" for number in range(2, len(taken) + 3)))
        options = (plain[: _TITLE_LENGTH - len(ending)] + ending for ending in endings)
        titles[dataset] = next(title for title in options if title.casefold() not in taken)
        taken.add(titles[dataset].casefold())
    return titles


def workbook_bytes(tabs: Sequence[Tab]) -> bytes:
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = "pip-assets"
    for tab in tabs:
        _fill(book.create_sheet(tab.title), tab)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _fill(sheet: Worksheet, tab: Tab) -> None:
    kind = tab.kind
    hidden = (SENT, VERSION_COLUMN) if kind.editable else ()
    columns = [*kind.widths, *hidden]
    for at, column in enumerate(columns, 1):
        heading = sheet.cell(1, at, column)
        heading.font, heading.fill = Font(bold=True, color="FFFFFF"), _HEADER_FILL
        dimension = sheet.column_dimensions[get_column_letter(at)]
        dimension.width, dimension.hidden = kind.widths.get(column, 10), column in hidden
    for number, row in enumerate(tab.rows, 2):
        texts = Row({**row, SENT: kind.mark(row), VERSION_COLUMN: str(FORMAT_VERSION)})
        for at, column in enumerate(columns, 1):
            cell = sheet.cell(number, at, as_sent(texts[column]) or None)
            if cell.value:
                cell.data_type = "s"  # openpyxl takes `=…` for a formula and `#N/A` for an error.
            # As text, an answer such as `1-2` or `=a+b` is kept as it is typed.
            cell.number_format = "@"
            cell.alignment = Alignment(wrap_text=column not in hidden, vertical="top")
            if column in kind.editable:
                cell.fill = _EDITABLE_FILL
        lines = max(len(texts[column]) * 1.15 // width + 1 for column, width in kind.widths.items())
        sheet.row_dimensions[number].height = min(_LINE_HEIGHT * max(lines, 2), _MAX_ROW_HEIGHT)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions  # Sorting by a filter takes the hidden columns along.
    if kind is QUESTIONS and tab.rows:
        letter = get_column_letter(columns.index("status") + 1)
        statuses = DataValidation("list", f'"{",".join(STATUSES)}"', allow_blank=True, showErrorMessage=True)
        statuses.add(f"{letter}2:{letter}{len(tab.rows) + 1}")
        sheet.add_data_validation(statuses)


def read_tabs(path: Path) -> tuple[list[Tab], list[str]]:
    """The tabs whose headings are ours, and a message for each that cannot be read in full."""
    sheets = read_sheets(
        path, lambda cells: max(kind.layout.score(cells) for kind in _KINDS), hidden_too=True
    )
    tabs, problems = [], []
    for sheet in _with_typed_formulas(path, sheets):
        place = f"{path.name}, tab {sheet.title}" if sheet.title else path.name
        if not sheet.rows:
            continue
        header = sheet.rows[sheet.header]
        kind = max(_KINDS, key=lambda kind: kind.layout.score(header))
        try:
            rows = kind.layout.rows(place, sheet)
        except TableError as error:
            problems.append(str(error))
            continue
        headings = {normal_name(cell) for cell in header}
        if rows and (lost := [column for column in kind.editable if column not in headings]):
            problems.append(f"{place} has no column {', '.join(lost)}. Put its heading back.")
        tabs.append(Tab(sheet.title, kind, rows))
    return tabs, problems


def _with_typed_formulas(path: Path, sheets: list[Sheet]) -> Iterator[Sheet]:
    """Restores answers such as `=a+b`, which a spreadsheet took for formulas, to what was typed."""
    if not any(sheet.title for sheet in sheets):
        yield from sheets
        return
    with (
        warnings.catch_warnings(action="ignore"),  # It warns of the styles that it drops.
        open_to_read(path) as file,
        closing(openpyxl.load_workbook(file, read_only=True)) as book,
    ):
        typed = [_typed(book[sheet.title], sheet) if sheet.rows else sheet for sheet in sheets]
    yield from typed


def _typed(formulas: Worksheet, sheet: Sheet) -> Sheet:
    places = [at for at, cell in enumerate(sheet.rows[sheet.header]) if normal_name(cell) in _TYPED_TEXT]
    rows: list[Cells] = list(sheet.rows)
    for index, cells in enumerate(formulas.iter_rows(min_row=1, max_row=len(rows), max_col=len(rows[0]))):
        typed = {at: cells[at].value for at in places if cells[at].data_type == "f"}
        rows[index] = [
            text if isinstance(text := typed.get(at), str) else value for at, value in enumerate(rows[index])
        ]
    return replace(sheet, rows=rows)
