"""Writes an Arrow table as a Stata file, through pandas as far as memory allows."""

import io
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.io.stata import StataParser

from pip_assets.formats.spill import SLICE_BYTES, Spill
from pip_assets.formats.stata.dates import as_numbers
from pip_assets.formats.stata.labelling import MOST_CODES, label
from pip_assets.formats.stata.layout import FIRST_MISSING
from pip_assets.formats.stata.records import with_records
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import AnyTable, Columns, decoded, is_coded, plain_type, whole

LONG_TABLE_ROWS = 20_000
_MAX_NAME_LENGTH = 32
_MAX_LABEL_LENGTH = 80
_MAX_FIXED_TEXT_BYTES = 2045  # pandas counts characters when it chooses a long string.
_LARGEST_EXACT_DOUBLE = 2**53
# Stata's own epoch, so that the same table gives the same bytes.
_TIMESTAMP = datetime(2000, 1, 1)  # On Windows, pyreadstat cannot open a file dated before 1970.
_RESERVED = re.compile(
    "|".join([*map(re.escape, StataParser().RESERVED_WORDS), "_n", "_coef", "_r_[a-z]+", r"str\d+"])  # type: ignore[attr-defined]
)


class Writable(Protocol):
    def write(self, data: bytes | memoryview, /) -> object: ...


def write_stata(table: AnyTable, file: Writable, variables: Mapping[str, Variable] = {}) -> None:
    """`variables` are by the table's own names. A long table's records are written without pandas."""
    columns = Columns.of(table)
    if len(columns) >= LONG_TABLE_ROWS and (long := _long_table(columns, variables)):
        for part in long:
            file.write(part)
    else:
        file.write(_by_pandas(table if isinstance(table, pa.Table) else table.to_table(), variables))


def _long_table(columns: Columns, variables: Mapping[str, Variable]) -> Iterator[bytes | memoryview] | None:
    """pandas writes the rest around one row of each column's widest value. None if there is a long string."""
    spill, widest, labels = Spill(), {}, {}
    step = max(SLICE_BYTES // (16 * len(columns.makers) or 1), 1024)
    for name in columns.column_names:
        column, labels[name] = _in_stata(whole(columns[name]), variables.get(name, Variable()))
        widest[name], convert = _widest(column)
        if convert is None:
            return None
        for start in range(0, len(column), step):
            spill.append({name: convert(decoded(pa.chunked_array([column.slice(start, step)])))})
    return with_records(_by_pandas(pa.table(widest), labels), len(columns), spill.slices())


def _widest(column: Any) -> tuple[Array, Callable[[ChunkedArray], ChunkedArray] | None]:
    """One value that needs the column's Stata type, and what turns its rows into numbers or text."""
    kind = plain_type(column.type)
    if is_coded(column.type):
        column = column.dictionary.take(pc.unique(column.indices))
    if pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return pa.array([0], pa.int8()), lambda rows: rows.cast(pa.int8())
    if pa.types.is_floating(kind):
        values = _stata_column(_extremes(column))
        if kind == pa.float32() and np.isnan(values).any():  # An infinity hides the largest finite value.
            values = _stata_column(column)
        return pa.array([np.fmax.reduce(np.abs(values), initial=0)], kind), lambda rows: rows
    if pa.types.is_integer(kind):
        ends = _integers(_extremes(column))
        if ends.dtype != object:
            largest = {"Int8": 0, "Int16": 1000, "Int32": 100_000}.get(str(ends.dtype), 2**40)
            return pa.array([largest], pa.int64()), lambda rows: rows
    width = _longest_bytes(column)
    return pa.array(["x" * width]), None if width > _MAX_FIXED_TEXT_BYTES else _as_text


def _by_pandas(table: pa.Table, variables: Mapping[str, Variable]) -> memoryview:
    names = stata_names(table.column_names)
    columns, described = {}, {}
    long_texts: list[Hashable] = []
    for name, original, own in zip(
        names, table.column_names, table.unify_dictionaries().columns, strict=True
    ):
        column, variable = _in_stata(own.combine_chunks(), variables.get(original, Variable()))
        columns[name] = _stata_column(column)
        if columns[name].dtype == object and _longest_bytes(column) > _MAX_FIXED_TEXT_BYTES:
            long_texts.append(name)
        text = ": ".join(filter(None, (original if name != original else "", variable.label)))
        described[name] = variable._replace(label=text[:_MAX_LABEL_LENGTH])
    pd.DataFrame(columns, copy=False).to_stata(  # type: ignore[call-overload]
        file := io.BytesIO(),
        version=None,  # 118, or 119 when there are too many columns for it.
        byteorder="little",
        write_index=False,
        time_stamp=_TIMESTAMP,
        variable_labels={name: variable.label for name, variable in described.items()},
        convert_strl=long_texts,
    )
    label(file, list(described.values()))
    return file.getbuffer()


def stata_names(originals: Sequence[str]) -> list[str]:
    """Distinct names that Stata accepts. One that it accepts already is never given to another column."""
    untouched = {name for name in originals if name == _legal_name(name)}
    names: dict[str, None] = {}
    for original in originals:
        name = stem = _legal_name(original)
        copy = 1
        while name in names or (name != original and name in untouched):
            copy += 1
            name = f"{stem[: _MAX_NAME_LENGTH - len(str(copy)) - 1]}_{copy}"
        names[name] = None
    return list(names)


def _legal_name(original: str) -> str:
    name = "".join(c if re.match("[0-9A-Za-z]", c) or (c.isalpha() and c >= "À") else "_" for c in original)
    if not name or name[0].isdigit():
        name = f"_{name}"
    if _RESERVED.fullmatch(name):
        name = f"{name}_"
    return name[:_MAX_NAME_LENGTH]


def _in_stata(column: Any, variable: Variable) -> tuple[Array, Variable]:
    """Dates become numbers with a format, and categories numbers from 1 with labels, as `encode` gives."""
    if pa.types.is_dictionary(column.type) and not is_coded(column.type):
        labels = column.dictionary.to_pylist()
        if len(labels) <= MOST_CODES and all(isinstance(each, str) for each in labels):
            codes = variable.codes if any(variable.codes.values()) else dict(enumerate(labels, start=1))
            return pc.add(column.indices.cast(pa.int64()), 1), variable._replace(codes=codes)
        column = column.dictionary_decode()
    kind = plain_type(column.type)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        column, format = as_numbers(column.cast(kind))
        return column, variable._replace(format=format)
    return column, variable


def _stata_column(column: Array | ChunkedArray) -> np.ndarray | pd.arrays.IntegerArray:
    if pa.types.is_boolean(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.int8())
    if pa.types.is_integer(column.type):
        return _integers(column)
    if pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
        # Stata has no infinity, and its missing codes start at this size. pandas widens a large float.
        return np.where(np.abs(values) < np.float64(FIRST_MISSING["f8"]), values, np.nan)
    return _texts(column)


def _integers(column: Array | ChunkedArray) -> np.ndarray | pd.arrays.IntegerArray:
    """The smallest Stata type that holds every value, since the top of each is kept for missing codes."""
    extremes: Any = pc.min_max(column).as_py()
    low, high = extremes["min"] or 0, extremes["max"] or 0
    for kind in ("i1", "i2", "i4"):
        if low > np.iinfo(kind).min and high < FIRST_MISSING[kind]:
            values = column.fill_null(0).to_numpy(zero_copy_only=False).astype(kind)  # type: ignore[arg-type]
            return pd.arrays.IntegerArray(values, column.is_null().to_numpy(zero_copy_only=False))
    if max(-low, high) <= _LARGEST_EXACT_DOUBLE:
        return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return _texts(column)


def _longest_bytes(column: Array | ChunkedArray) -> int:
    return int(pc.max(pc.binary_length(_as_text(column, pa.large_string()))).as_py() or 0)


def _texts(column: Array | ChunkedArray) -> np.ndarray:
    return np.asarray(_as_text(column, pa.large_string()).to_numpy(zero_copy_only=False))


def _as_text(column: Any, kind: pa.DataType | None = None) -> Any:
    return column.cast(kind or pa.string()).fill_null("")


def _extremes(column: Array) -> Array:
    found: Any = pc.min_max(column).as_py()
    return pa.array(found.values(), column.type)
