"""Reads a small CSV file or workbook into rows of cells. Row `n` of a spreadsheet is `rows[n - 1]`."""

import gzip
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.delimited import QuoteError, decode, first_rows, read_rows
from pip_assets.formats.file_errors import why
from pip_assets.formats.workbooks import is_workbook, read_workbook
from pip_assets.model.errors import TableError

MAX_FILE_BYTES = 20_000_000
MAX_ROWS = 200_000
HEADER_SEARCH_ROWS = 100

# Text, or what a workbook holds: a number, a truth value or a date.
Cells = Sequence[object]


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[Cells]
    header: int  # The index of the row that is most like a header.
    score: int  # How much like one it is.
    title: str = ""  # Workbooks only.
    separator: str = ""  # Text only.
    may_be_cut: bool = False  # Text only: neither a line end nor a quotation mark closes its last cell.

    @property
    def is_empty(self) -> bool:
        return not any(text_of(cell) for cells in self.rows for cell in cells)


def read_sheets(path: Path, header_score: Callable[[Cells], int], *, hidden_too: bool = False) -> list[Sheet]:
    """Reads every visible sheet, or a text file as one. The best-scoring header decides the separator."""
    try:
        with open_to_read(path) as file:
            unpacked = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
            data = unpacked.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TableError(f"{path} is cut off, damaged or not a gzip file. Copy it again.") from None
    except OSError as error:
        raise TableError(
            f"{path} cannot be opened ({why(error)}). Close it elsewhere and check its permissions."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise TableError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Remove what is not needed."
        )
    if is_workbook(data):
        sheets = read_workbook(path, data, hidden_too=hidden_too)
        return [Sheet(rows, *_best_header(rows, header_score), title=title) for title, rows in sheets.items()]
    # Callers read codes and numbers, so a name in a Windows code page may lose its accents.
    if "\0" in (text := decode(data)[0]):
        raise TableError(f"{path} is neither text nor an Excel workbook. Save it again as CSV or .xlsx.")
    tops = first_rows(text, HEADER_SEARCH_ROWS)
    headers = {separator: _best_header(top, header_score) for separator, top in tops.items()}
    separator = max(headers, key=lambda separator: headers[separator][1])
    try:
        rows = list(islice(read_rows(text, separator), MAX_ROWS + 1))
    except QuoteError as error:
        raise TableError(f"{path}, {error}") from None
    if len(rows) > MAX_ROWS:
        raise TableError(f"{path} is over the limit of {MAX_ROWS:,} rows. Remove what is not needed.")
    return [Sheet(rows, *headers[separator], separator=separator, may_be_cut=text[-1:] not in '\r\n"')]


def _best_header(rows: Sequence[Cells], header_score: Callable[[Cells], int]) -> tuple[int, int]:
    scores = [header_score(cells) for cells in rows[:HEADER_SEARCH_ROWS]] or [0]
    return scores.index(max(scores)), max(scores)


def text_of(cell: object) -> str:
    if type(cell) is float and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def normal_name(cell: object) -> str:
    """A column's name in lower case and without spaces, hyphens or underscores, for comparing."""
    return _normal(text_of(cell))


@lru_cache(maxsize=4096)  # The search for a header tries the same cells again and again.
def _normal(text: str) -> str:
    return "".join(text.lower().replace("_", "").replace("-", "").lstrip("#\ufeff").split())
