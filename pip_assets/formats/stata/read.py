"""Reads a Stata file into Arrow columns."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import pyarrow as pa

from pip_assets.formats.spill import Spill
from pip_assets.formats.stata.columns import decode_columns
from pip_assets.formats.stata.layout import LONG_TEXT, Column, Cursor, Data, Layout, borrowed
from pip_assets.formats.stata.long_strings import read_long_strings
from pip_assets.formats.stata.readstat import read_with_pyreadstat
from pip_assets.formats.stata.structure import read_layout
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import Columns, coded, held, whole
from pip_assets.model.errors import UsageError

# Earlier formats have other codes for missing values.
FIRST_TUNED_RELEASE = 113
_SLICE_BYTES = 64 << 20
_FEW_ROWS = 2048  # Coding their text saves nothing.

Select = Callable[[Sequence[str]], Sequence[str]] | None
Reader = Literal["tuned", "pyreadstat"]


def open_stata(
    data: bytes | Data,
    name: str,
    select: Select = None,
    reader: Reader = "tuned",
    most_bytes: float = math.inf,
) -> Columns:
    """Decodes the file `data`, which messages call `name`. Text that repeats comes as codes.

    `select` is given every column name and returns those to decode, which keep the file's order.
    Columns that take more than `most_bytes` are kept on the local disk.
    Nothing refers to `data` afterwards, even after an error, so an mmap behind it can be closed.
    """
    with borrowed(data) as view:
        del data  # A traceback would keep this argument, and so the caller's mmap, in use.
        layout, columns = _chosen(view, name, select, reader)
        spilled = [column for column in columns if column.kind != LONG_TEXT and _is_tuned(layout, reader)]
        if layout.rows * sum(column.width for column in spilled) <= most_bytes:
            spilled = []
        arrays = _decode(view, name, layout, [column for column in columns if column not in spilled], reader)
        found = _spill(view, layout, spilled).adding({key: held(array) for key, array in arrays.items()})
    return found.select(column.name for column in columns)


def _spill(data: Data, layout: Layout, columns: Sequence[Column]) -> Columns:
    """Decodes a slice of the rows at a time, onto the local disk."""
    spill = Spill()
    if columns:
        step = max(_SLICE_BYTES // sum(column.width for column in columns), _FEW_ROWS)
        for start in range(0, layout.rows, step):
            first = layout.records_start + start * layout.record_width
            part = layout._replace(rows=min(step, layout.rows - start), records_start=first)
            decoded = decode_columns(data, part, columns, as_codes=True)
            spill.append({key: _as_codes(column) for key, column in decoded.items()})
    return spill.columns(layout.rows)


def _chosen(data: Data, name: str, select: Select, reader: Reader) -> tuple[Layout, list[Column]]:
    if reader not in ("tuned", "pyreadstat"):
        raise UsageError(f"{name}: there is no reader named {reader!r}. Choose tuned or pyreadstat.")
    layout = read_layout(Cursor.over(data, name))
    names = [column.name for column in layout.columns]
    wanted = set(names if select is None else select(names))
    return layout, [column for column in layout.columns if column.name in wanted]


def _is_tuned(layout: Layout, reader: Reader) -> bool:
    return reader == "tuned" and layout.release >= FIRST_TUNED_RELEASE


def _decode(
    data: Data, name: str, layout: Layout, columns: Sequence[Column], reader: Reader
) -> dict[str, Array | ChunkedArray]:
    fixed = [column for column in columns if column.kind != LONG_TEXT]
    # pyreadstat fails on a long string that is not UTF-8, and blanks one that it cannot find.
    long_texts = [column for column in columns if column.kind == LONG_TEXT]
    arrays: dict[str, Array | ChunkedArray] = {}
    if long_texts:
        arrays |= read_long_strings(data, name, layout, long_texts)
    if fixed and _is_tuned(layout, reader):
        arrays |= decode_columns(data, layout, fixed, as_codes=layout.rows > _FEW_ROWS)
    elif fixed:
        arrays |= read_with_pyreadstat(data, name, layout, fixed)
    return arrays


def _as_codes(column: Array | ChunkedArray) -> Array | ChunkedArray:
    """Every slice of a column has to be of one type."""
    if column.type != pa.string():
        return column
    return coded((encoded := whole(column).dictionary_encode()).indices, encoded.dictionary)
