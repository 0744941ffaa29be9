"""Finds the header in rows of text, below any titles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pip_assets.formats.deliveries.options import ReadOptions, name_key
from pip_assets.formats.numbers import BLANKS

Row = Sequence[str]
NUMBER_OR_DATE = re.compile(r"[-+\u2212(]?[\d.,'\s:/-]*\d[\d.,'\s:/T-]*([eE][+-]?\d+)?[%)]?")


@dataclass(frozen=True, order=True)
class TableStart:
    """Where a table starts. The higher its score, the more it looks like a table."""

    score: tuple[int, int]
    first_record: int  # The index of its row.
    own_names: tuple[str, ...]  # Blank when the file has no header.
    notes: tuple[str, ...] = ()


def find_start(rows: Sequence[Row], options: ReadOptions) -> TableStart | None:
    """Picks the header by the expected names, or else by its width. None if every row is empty."""
    filled = {
        index: count
        for index in range(options.skip_rows or 0, min(len(rows), options.top_rows))
        if (count := sum(bool(cell.strip()) for cell in rows[index]))
    }
    if not filled:
        return None
    expected = set() if options.names else set(map(name_key, options.expected))
    hits = {index: len(expected.intersection(map(name_key, rows[index]))) for index in filled}
    usual = sorted(filled.values())[len(filled) // 2]
    if options.skip_rows is not None:
        index = min(filled)
    elif any(hits.values()):
        index = max(filled, key=lambda n: (hits[n], min(filled[n], usual), -n))
    else:
        # A title fills fewer cells than most rows do; a header may lack the name of a row number.
        wide = [n for n in filled if filled[n] >= max(min(usual, 2), usual - 1)]
        index = next(n for n in filled if n == wide[0] or (options.names and _has_data(rows[n])))
    below = [rows[n] for n in filled if n > index]
    width = max(map(filled_width, [rows[index], *below]))
    score = (hits[index], min(filled[index], usual))
    if _is_header(rows[index], below, options):
        names = [cell.strip() for cell in rows[index]]
        if len(below) > 1 and not _has_data(below[0]) and all(map(_has_data, below[1:])):
            second = min(n for n in filled if n > index) + 1
            note = f"Row {second} has no number, so it was taken for labels or units and passed over."
            return TableStart(score, second, tuple(names[:width]), (note,))
        return TableStart(score, index + 1, tuple(names[:width]))
    if options.names:
        width = max(width, min(len(options.names), len(rows[index])))
    return TableStart(score, index, ("",) * width)


def filled_width(row: Row) -> int:
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def _has_data(row: Row) -> bool:
    return any(NUMBER_OR_DATE.fullmatch(cell.strip()) for cell in row)


def _is_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    cells = [cell.strip() for cell in row if cell.strip().lower() not in BLANKS]
    if options.names:
        named = len(set(map(name_key, cells)) & set(map(name_key, options.names)))
        return bool(cells) and not _has_data(cells) and (named > 0 or any(map(_has_data, below[:5])))
    # Names are shown to people, so a record must never be taken for them.
    expected = set(map(name_key, options.expected))
    data = sum(
        bool(NUMBER_OR_DATE.fullmatch(cell)) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in cells
    )
    return not (data or _is_like_those_below(row, below)) or any(name_key(cell) in expected for cell in cells)


def _is_like_those_below(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell has the shape of those below it, as H0001 above H0002 or $9.50 above $12.25."""

    def shapes(cells: Row) -> list[str]:
        return [re.sub(r"\d+", "0", cell.strip()) for cell in cells]

    columns = zip(shapes(row), *map(shapes, below[:5]), strict=False)
    return len(below) > 1 and any("0" in column[0] and len(set(column)) == 1 for column in columns)
