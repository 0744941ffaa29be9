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

Row = list[str]


class QuoteError(ValueError):
    """A row cannot be split. The text continues a message that starts with the file's name."""

    def __init__(self, row: int) -> None:
        super().__init__(
            f"row {row:,}: a quotation mark is out of place or never closed. "
            "Correct it, or save the file again from a spreadsheet."
        )
        self.row = row


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding, which is a UTF unless stated. A byte that does not fit becomes U+FFFD."""
    encoding = encoding or json.detect_encoding(data)
    return data.decode(encoding, errors="replace").removeprefix("\ufeff"), encoding


def read_rows(text: str, separator: str = ",", *, titles: int = 0) -> Iterator[Row]:
    """Raises `QuoteError` for a stray quote, which would swallow rows, except in the first `titles` rows."""
    lines, count = io.StringIO(text, newline=""), 0
    lenient, strict = (
        csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=each) for each in (False, True)
    )
    try:
        for row in chain(islice(lenient, titles), strict):
            count += 1
            yield row
    except csv.Error:
        raise QuoteError(count + 1) from None


def first_rows(text: str, count: int, separator: str | None = None) -> dict[str, list[Row]]:
    """The first rows as each possible separator splits them, for the caller to pick the best header.

    Only one is possible if `separator` is given, or if the text starts with Excel's `sep=;`.
    """
    hint = _EXCEL_HINT.match(text)
    top = text[hint.end() if hint else 0 : TOP_BYTES]
    candidates: dict[str, list[Row]] = {each: [] for each in separator or (hint[1] if hint else _SEPARATORS)}
    for each, rows in candidates.items():
        with suppress(QuoteError):  # A wrong separator can make one cell of everything.
            rows.extend(islice(read_rows(top, each, titles=count), count))
    return candidates


def to_csv(rows: Iterable[Iterable[object]], line_end: str = "\r\n") -> str:
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator=line_end).writerows(rows)
    return text.getvalue()
