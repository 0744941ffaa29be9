"""Delimited text (CSV): finds its encoding and separator, and splits it into rows of cells."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

# How much of a file is looked at to find its separator and header.
TOP_BYTES = 256_000
_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n])"?[^\S\r\n]*(?=[\r\n]|\Z)')
_LINE_BREAK = re.compile(r"\r\n?|\n")

Row = list[str]


class QuoteError(ValueError):
    """A row cannot be split. The text continues a message that starts with the file's name."""

    def __init__(self, row: int, lines: tuple[int, int] | None = None) -> None:
        super().__init__(
            f"row {row:,}: quotation marks in lines {lines[0]:,} and {lines[1]:,} join what look like "
            "several rows into one. Remove them in a text editor; if it is one cell, remove its line breaks."
            if lines
            else f"row {row:,}: a quotation mark is out of place or never closed. "
            "Correct it, or save the file again from a spreadsheet."
        )
        self.row = row


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding, which is a UTF unless stated. A byte that does not fit becomes U+FFFD."""
    encoding = encoding or json.detect_encoding(data)
    return data.decode(encoding, errors="replace").removeprefix("\ufeff"), encoding


def read_rows(text: str, separator: str = ",", *, titles: int = 0) -> Iterator[Row]:
    """Raises `QuoteError` for stray quotes. In the first `titles` rows, only if they swallow other rows."""
    widths, widest, last_line = set[int](), 0, 0
    for number, (row, line) in enumerate(_split(text, separator, titles), 1):
        if line > last_line + 1 and _swallows_rows(row, separator, {len(row), *widths}):
            raise QuoteError(number, (last_line + 1, line))
        if len(row) > widest:  # Those above it were titles.
            widths, widest = set(), len(row)
        if 2 * len(row) > widest:  # Some programs leave off a row's empty last cells.
            widths.add(len(row))
        last_line = line
        yield row


def read_loosely(text: str, separator: str = ",") -> Iterator[Row]:
    """Takes quotes as they come, for text that may not be a table."""
    return (row for row, _ in _split(text, separator, titles=len(text)))


def _split(text: str, separator: str, titles: int) -> Iterator[tuple[Row, int]]:
    """Each row, with the number of its last line."""
    lines, count = io.StringIO(text, newline=""), 0
    lenient, strict = (
        csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=each) for each in (False, True)
    )
    try:
        for row in chain(islice(lenient, titles), strict):
            count += 1
            yield row, lenient.line_num + strict.line_num
    except csv.Error:
        raise QuoteError(count + 1) from None


def _swallows_rows(row: Row, separator: str, widths: set[int]) -> bool:
    """Whether most lines of a quoted cell would be whole rows without the quotes.

    Two stray quotes make valid CSV, so only this tells them from a remark of several lines.
    """
    for at, cell in enumerate(row):
        lines = _LINE_BREAK.split(cell)
        lines[0] = separator * at + lines[0]
        lines[-1] += separator * (len(row) - at - 1)
        filled = [line for line in lines if line.strip()]
        # In a file of one column, only numbers show that a line is a row.
        whole = sum(
            line.count(separator) + 1 in widths and (separator in line or not any(map(str.isalpha, line)))
            for line in filled
        )
        if whole > max(1, len(filled) / 2):
            return True
    return False


def first_rows(text: str, count: int, separator: str | None = None) -> dict[str, list[Row]]:
    """The first rows as each possible separator splits them, for the caller to pick the best header.

    Only one is possible if `separator` is given, or if the text starts with Excel's `sep=;`.
    """
    hint = _EXCEL_HINT.match(text)
    top = text[hint.end() if hint else 0 : TOP_BYTES]
    candidates: dict[str, list[Row]] = {each: [] for each in separator or (hint[1] if hint else _SEPARATORS)}
    for each, rows in candidates.items():
        with suppress(QuoteError):  # A wrong separator can make one cell of everything.
            rows.extend(islice(read_loosely(top, each), count))
    return candidates


def to_csv(rows: Iterable[Iterable[object]], line_end: str = "\r\n") -> str:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator=line_end).writerows(rows)
    return text.getvalue()
