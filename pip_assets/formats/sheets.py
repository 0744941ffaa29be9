"""Reads delimited text and workbooks into rows of cells. Row `n` of a spreadsheet is `rows[n - 1]`."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pip_assets.formats.workbooks import is_workbook, read_workbook
from pip_assets.model.errors import TableError

MAX_FILE_BYTES = 20_000_000
MAX_ROWS = 200_000
HEADER_SEARCH_ROWS = 100
SEPARATORS = ",;\t|"

# Text, or what a workbook holds: a number, a truth value or a date.
Cells = Sequence[object]


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[Cells]
    header: int  # The index of the row that is most like a header.
    score: int  # How much like one it is.
    title: str = ""  # Workbooks only.
    separator: str = ""  # Text only.


def read_sheets(path: Path, header_score: Callable[[Cells], int], *, hidden_too: bool = False) -> list[Sheet]:
    """Every visible sheet, or a text file's only one. The best-scoring header decides the separator."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TableError(
            f"{path} cannot be opened ({error.strerror}). Close it elsewhere and check its permissions."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise TableError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Remove what is not needed."
        )
    if is_workbook(data):
        sheets = read_workbook(path, data, hidden_too=hidden_too)
        return [Sheet(rows, *_best_header(rows, header_score), title=title) for title, rows in sheets.items()]
    # Callers read codes and numbers, so a name in a Windows code page may lose its accents.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise TableError(f"{path} is neither text nor an Excel workbook. Save it again as CSV or .xlsx.")
    headers = {separator: _best_header(_top(text, separator), header_score) for separator in SEPARATORS}
    separator = max(headers, key=lambda separator: headers[separator][1])
    return [Sheet(_split(path, text, separator), *headers[separator], separator=separator)]


def _best_header(rows: Sequence[Cells], header_score: Callable[[Cells], int]) -> tuple[int, int]:
    scores = [header_score(cells) for cells in rows[:HEADER_SEARCH_ROWS]] or [0]
    return scores.index(max(scores)), max(scores)


def _top(text: str, separator: str) -> list[Cells]:
    # Shorter than the csv module's limit for one cell, so that a wrong separator cannot fail.
    lines = io.StringIO(text[: csv.field_size_limit() - 1], newline="")
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEADER_SEARCH_ROWS))


def _split(path: Path, text: str, separator: str) -> list[Cells]:
    # Strict, because an unclosed quote would swallow the rows below it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows: list[Cells] = []
    try:
        rows.extend(islice(reader, MAX_ROWS + 1))
    except csv.Error as error:
        raise TableError(
            f"{path}, row {len(rows) + 1}: a quotation mark is out of place or never closed ({error}). "
            "Correct it, or save the file again from a spreadsheet."
        ) from None
    if len(rows) > MAX_ROWS:
        raise TableError(f"{path} is over the limit of {MAX_ROWS:,} rows. Remove what is not needed.")
    return rows
