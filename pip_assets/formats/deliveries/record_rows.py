"""Turns rows of text into typed columns, passing over totals, notes and repeated headers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.deliveries.column_types import NotNumbersError, infer_type, nullify, to_numbers
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.header_row import NUMBER_OR_DATE, Row, TableStart, filled_width
from pip_assets.formats.deliveries.options import ReadOptions, name_key
from pip_assets.formats.numbers import NumberParser
from pip_assets.formats.progress import counting
from pip_assets.model.arrays import Array
from pip_assets.model.wording import and_more

SAMPLE_ROWS = 2000
_MAX_FOOTER_ROWS = 20
_TOTAL = r"(?i)^(grand |sub-? ?)?(totals?|totaux|totales)\b"
_MAX_SUMMARY_ROWS = 3
_FEWEST_ADDED = 5
_ROUNDING = 1e-4


@dataclass
class TextColumns:
    """The rows below the header, as columns of text."""

    columns: dict[int, Array]  # Those chosen, by position.
    filled: Array  # How many cells each row fills, in all of its columns.
    first: Array  # Each row's first cell that is filled.
    number_samples: list[str]  # Cells that show how numbers are written. Other columns may be codes.


def from_arrays(arrays: Sequence[Array], positions: Sequence[int], with_samples: bool = True) -> TextColumns:
    filled, first = pa.repeat(0, len(arrays[0])), pa.nulls(len(arrays[0]), pa.string())
    cells = TextColumns({}, filled, first, [])
    wanted = set(positions)
    for position, array in enumerate(arrays):
        text = pc.utf8_trim_whitespace(array)
        has_text = pc.greater(pc.binary_length(text), 0)  # type: ignore[call-overload]
        cells.filled = pc.add(cells.filled, has_text.cast(pa.int64()))
        if position in wanted:
            cells.columns[position] = pc.if_else(has_text, text, None)
        if cells.first.null_count:
            cells.first = pc.coalesce(cells.first, pc.if_else(has_text, text, None))
        if with_samples and position in wanted:
            top = text[:SAMPLE_ROWS]
            cells.number_samples += top.filter(pc.match_substring_regex(top, "[.,]")).to_pylist()  # type: ignore[arg-type]
    return cells


def from_rows(file: str, rows: Sequence[Row], start: TableStart, positions: Sequence[int]) -> TextColumns:
    width = len(start.own_names)
    for number, row in enumerate(rows, start=start.first_record + 1):
        if len(row) > width and filled_width(row) > width:
            raise DeliveryError(
                f"{file}: row {number:,} has {filled_width(row)} cells, but the table has {width} columns. "
                "Name every column, and put quotes around a value that holds the separator."
            )
    arrays = [pa.array([row[n] if n < len(row) else "" for row in rows], pa.string()) for n in range(width)]
    return from_arrays(arrays, positions)


def to_delivery(
    cells: TextColumns, start: TableStart, names: dict[int, str], options: ReadOptions, usual_mark: str | None
) -> Delivery:
    parser = NumberParser(lambda: cells.number_samples, usual_mark, options.decimal)
    keep, notes = _records(cells, start, parser)
    as_text = {name_key(name) for name, kind in options.types.items() if kind == "text"}
    identifiers = set(map(name_key, options.identifiers))
    arrays = {}
    for position, name in counting("Reading the columns' values", names.items()):
        text = nullify(cells.columns.pop(position).filter(keep), options.missing_values)
        if start.own_names[position] or options.names or text.null_count < len(text):
            key = name_key(name)
            arrays[name] = text if key in as_text else infer_type(text, parser, key in identifiers)
    return Delivery(pa.table(arrays), notes=notes, parser=parser)


def _records(cells: TextColumns, start: TableStart, parser: NumberParser) -> tuple[Array, list[str]]:
    """Which rows are records, and what the others were."""
    keep: Array = pc.greater(cells.filled, 0)  # type: ignore[call-overload]
    notes = list(start.notes)
    named = [pc.equal(text, start.own_names[n]) for n, text in cells.columns.items() if start.own_names[n]]  # type: ignore[call-overload]
    totals: Array = pc.match_substring_regex(cells.first, _TOTAL)
    # Where many rows start with the word, it is an answer.
    others: dict[str, Array]
    others = {"a row of totals": totals} if (pc.sum(totals).as_py() or 0) <= 1 + len(totals) // 10 else {}
    if named:
        others["the header again"] = reduce(pc.and_, named)
    if len(start.own_names) > 2:
        others["a note"] = _footer(cells)
    for what, rows in others.items():
        rows = pc.and_(keep, rows.fill_null(False))  # type: ignore[arg-type]
        if count := pc.sum(rows).as_py():  # type: ignore[type-var]
            first = start.first_record + pc.index(rows, True).as_py() + 1
            more = f", {and_more(count - 1)} like it" if count > 1 else ""
            notes.append(f"Row {first:,} is {what} and was passed over{more}.")
            keep = pc.and_(keep, pc.invert(rows))
    for index in _summaries(cells, keep, parser):
        notes.append(f"Row {start.first_record + index + 1:,} sums up the others and was passed over.")
        keep = pa.concat_arrays([keep[:index], pa.repeat(False, 1), keep[index + 1 :]])
    return keep, notes


def _summaries(cells: TextColumns, keep: Array, parser: NumberParser) -> list[int]:
    """The indices of closing rows that hold sums or means of those above, whatever their first word."""
    last = cast("list[int]", pc.indices_nonzero(keep)[-_MAX_SUMMARY_ROWS:].to_pylist())
    fullest = pc.max(cells.filled).as_py()
    has_gaps = [cells.filled[index].as_py() < fullest for index in last]
    if not last or (not has_gaps[-1] and NUMBER_OR_DATE.fullmatch(cells.first[last[-1]].as_py())):
        return []
    numbers = []
    for text in cells.columns.values():
        with suppress(NotNumbersError):
            column = to_numbers(text.filter(keep), parser)
            numbers.append(column.cast(pa.float64(), safe=False).to_numpy(False))
    for count in range(len(last), 0, -1):
        if all(
            any(_sums_up(column[-back], column[:-count], has_gaps[-back]) for column in numbers)
            for back in range(1, count + 1)
        ):
            return last[-count:]
    return []


def _footer(cells: TextColumns) -> Array:
    """The last rows, while each holds one cell that is no number or identifier."""
    rows = len(cells.filled)
    count = 0
    for index in range(rows - 1, max(rows - 1 - _MAX_FOOTER_ROWS, -1), -1):
        filled, text = cells.filled[index].as_py(), cells.first[index].as_py() or ""
        if filled > 1 or NUMBER_OR_DATE.fullmatch(text) or re.fullmatch(r"\w[\w./-]*", text):
            break
        count += 1
    return pa.concat_arrays([pa.repeat(False, rows - count), pa.repeat(True, count)])


def _sums_up(value: float, above: np.ndarray, has_gaps: bool) -> bool:
    """Whether a value is the sum of those above, or their mean. A whole mean may be a record."""
    above = above[~np.isnan(above)]
    if np.count_nonzero(above) < _FEWEST_ADDED or not value or value in above:
        return False
    is_mean = has_gaps and value % 1 > 0 and np.isclose(value, above.mean(), _ROUNDING, 0)
    return bool(is_mean or (value > np.abs(above).max() and np.isclose(value, above.sum(), _ROUNDING, 0)))
