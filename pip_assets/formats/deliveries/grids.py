"""Finds the table in rows of text: below its titles, above its totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.deliveries.column_types import infer, numerals_for, without
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Header
from pip_assets.formats.deliveries.naming import header_of
from pip_assets.formats.deliveries.options import ReadOptions, name_key
from pip_assets.formats.deliveries.summaries import MOST_ROWS, closing_summaries
from pip_assets.formats.numerals import BLANKS, Numerals
from pip_assets.formats.sheets import HEADER_SEARCH_ROWS

Row = Sequence[str]
EVIDENCE_ROWS = 2000
_MAX_FOOTER_ROWS = 20
_DATA = re.compile(r"[-+\u2212(]?[\d.,'\s:/-]*\d[\d.,'\s:/T-]*([eE][+-]?\d+)?[%)]?")
_TOTAL = r"(?i)^(grand |sub-? ?)?(totals?|totaux|totales)\b"


@dataclass(frozen=True, order=True)
class Start:
    """Where a table starts. Of two, the greater is more like a table."""

    score: tuple[int, int]
    first_record: int  # The index of its row.
    own_names: tuple[str, ...]  # Blank when the file has no header.
    notes: tuple[str, ...] = ()

    def header(self, options: ReadOptions) -> Header:
        return header_of(self.own_names, options)


def top_rows(options: ReadOptions) -> int:
    return (options.skip_rows or 0) + HEADER_SEARCH_ROWS


def find_start(rows: Sequence[Row], options: ReadOptions) -> Start | None:
    """None when there is no row with anything in it."""
    filled = {
        index: count
        for index in range(options.skip_rows or 0, min(len(rows), top_rows(options)))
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
    width = max(map(_width, [rows[index], *below]))
    score = (hits[index], min(filled[index], usual))
    if _is_header(rows[index], below, options):
        names = [cell.strip() for cell in rows[index]]
        if len(below) > 1 and not _has_data(below[0]) and all(map(_has_data, below[1:])):
            second = min(n for n in filled if n > index) + 1
            note = f"Row {second} has no number, so it was taken for labels or units and passed over."
            return Start(score, second, tuple(names[:width]), (note,))
        return Start(score, index + 1, tuple(names[:width]))
    if options.names:
        width = max(width, min(len(options.names), len(rows[index])))
    return Start(score, index, ("",) * width)


def _width(row: Row) -> int:
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def _has_data(row: Row) -> bool:
    return any(_DATA.fullmatch(cell.strip()) for cell in row)


def _is_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    cells = [cell.strip() for cell in row if cell.strip().lower() not in BLANKS]
    if options.names:
        named = len(set(map(name_key, cells)) & set(map(name_key, options.names)))
        return bool(cells) and not _has_data(cells) and (named > 0 or any(map(_has_data, below[:5])))
    # Names are shown to people, so a record must never be taken for them.
    expected = set(map(name_key, options.expected))
    data = sum(bool(_DATA.fullmatch(cell)) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
    return not (data or _is_like_those_below(row, below)) or any(name_key(cell) in expected for cell in cells)


def _is_like_those_below(row: Row, below: Sequence[Row]) -> bool:
    """As H0001 is above H0002, or $9.50 above $12.25."""

    def shapes(cells: Row) -> list[str]:
        return [re.sub(r"\d+", "0", cell.strip()) for cell in cells]

    columns = zip(shapes(row), *map(shapes, below[:5]), strict=False)
    return len(below) > 1 and any("0" in column[0] and len(set(column)) == 1 for column in columns)


@dataclass
class Cells:
    """The records' text, as read."""

    columns: dict[int, pa.Array]  # Those chosen, by position.
    filled: pa.Array  # How many cells each row fills, in all of its columns.
    first: pa.Array  # Each row's first cell that is filled.
    evidence: list[str]  # Cells that show how numbers are written. Other columns may be codes.


def cells_of(arrays: Sequence[pa.Array], positions: Sequence[int], with_evidence: bool = True) -> Cells:
    filled, first = pa.repeat(0, len(arrays[0])), pa.nulls(len(arrays[0]), pa.string())
    cells = Cells({}, filled, first, [])
    wanted = set(positions)
    for position, array in enumerate(arrays):
        text = pc.utf8_trim_whitespace(array)
        has_text = pc.greater(pc.binary_length(text), 0)
        cells.filled = pc.add(cells.filled, has_text.cast(pa.int64()))
        if position in wanted:
            cells.columns[position] = pc.if_else(has_text, text, None)
        if cells.first.null_count:
            cells.first = pc.coalesce(cells.first, pc.if_else(has_text, text, None))
        if with_evidence and position in wanted:
            top = text[:EVIDENCE_ROWS]
            cells.evidence += top.filter(pc.match_substring_regex(top, "[.,]")).to_pylist()
    return cells


def cells_from_rows(file: str, rows: Sequence[Row], start: Start, positions: Sequence[int]) -> Cells:
    width = len(start.own_names)
    for number, row in enumerate(rows, start=start.first_record + 1):
        if len(row) > width and _width(row) > width:
            raise DeliveryError(
                f"{file}: row {number:,} has {_width(row)} cells, but the table has {width} columns. "
                "Name every column, and put quotes around a value that holds the separator."
            )
    arrays = [pa.array([row[n] if n < len(row) else "" for row in rows], pa.string()) for n in range(width)]
    return cells_of(arrays, positions)


def to_delivery(
    cells: Cells, start: Start, names: dict[int, str], options: ReadOptions, usual_mark: str | None
) -> Delivery:
    numerals = numerals_for(lambda: cells.evidence, options.decimal, usual_mark)
    keep, notes = _records(cells, start, numerals)
    as_text = {name_key(name) for name, kind in options.types.items() if kind == "text"}
    identifiers = set(map(name_key, options.identifiers))
    arrays = {}
    for position, name in names.items():
        text = without(cells.columns.pop(position).filter(keep), options.missing_values)
        if start.own_names[position] or options.names or text.null_count < len(text):
            key = name_key(name)
            arrays[name] = text if key in as_text else infer(text, numerals, key in identifiers)
    return Delivery(pa.table(arrays), start.header(options).columns, notes=notes, numerals=numerals)


def _records(cells: Cells, start: Start, numerals: Numerals) -> tuple[pa.Array, list[str]]:
    """Which rows are records, and what the others were."""
    keep, notes = pc.greater(cells.filled, 0), list(start.notes)
    named = [pc.equal(text, start.own_names[n]) for n, text in cells.columns.items() if start.own_names[n]]
    totals = pc.match_substring_regex(cells.first, _TOTAL)
    # Where many rows start with the word, it is an answer.
    others = {"a row of totals": totals} if (pc.sum(totals).as_py() or 0) <= 1 + len(totals) // 10 else {}
    if named:
        others["the header again"] = reduce(pc.and_, named)
    if len(start.own_names) > 2:
        others["a note"] = _footer(cells)
    for what, rows in others.items():
        rows = pc.and_(keep, rows.fill_null(False))
        if count := pc.sum(rows).as_py():
            first = start.first_record + pc.index(rows, True).as_py() + 1
            more = f", and {count - 1:,} more like it" if count > 1 else ""
            notes.append(f"Row {first:,} is {what} and was passed over{more}.")
            keep = pc.and_(keep, pc.invert(rows))
    for index in _summaries(cells, keep, numerals):
        notes.append(f"Row {start.first_record + index + 1:,} sums up the others and was passed over.")
        keep = pa.concat_arrays([keep[:index], pa.repeat(False, 1), keep[index + 1 :]])
    return keep, notes


def _summaries(cells: Cells, keep: pa.Array, numerals: Numerals) -> list[int]:
    last = pc.indices_nonzero(keep)[-MOST_ROWS:].to_pylist()
    fullest = pc.max(cells.filled).as_py()
    has_gaps = [cells.filled[index].as_py() < fullest for index in last]
    if not last or (not has_gaps[-1] and _DATA.fullmatch(cells.first[last[-1]].as_py())):
        return []
    count = closing_summaries((text.filter(keep) for text in cells.columns.values()), numerals, has_gaps)
    return list(last[len(last) - count :])


def _footer(cells: Cells) -> pa.Array:
    """The last rows, while each holds one cell that is no number or identifier."""
    rows = len(cells.filled)
    count = 0
    for index in range(rows - 1, max(rows - 1 - _MAX_FOOTER_ROWS, -1), -1):
        filled, text = cells.filled[index].as_py(), cells.first[index].as_py() or ""
        if filled > 1 or _DATA.fullmatch(text) or re.fullmatch(r"\w[\w./-]*", text):
            break
        count += 1
    return pa.concat_arrays([pa.repeat(False, rows - count), pa.repeat(True, count)])
