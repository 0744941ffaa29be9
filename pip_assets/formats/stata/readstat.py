"""Reads numeric and fixed-width string columns with pyreadstat."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from pip_assets.formats.buffers import number_array, string_array
from pip_assets.formats.stata.layout import FIRST_MISSING, TEXT, Column, Data, Layout, corrupt, decode
from pip_assets.formats.stata.redated import redated
from pip_assets.model.arrays import Array, ChunkedArray

if TYPE_CHECKING:
    from pyreadstat import metadata_container

# pyreadstat makes a Python object of every value, so it gets this many at a time.
BATCH_VALUES = 2_000_000
# Formats up to 105 write a missing double as this number, which pyreadstat passes on.
_EARLY_MISSING_DOUBLE = 2.0**333


def read_with_pyreadstat(
    data: Data, name: str, layout: Layout, columns: Sequence[Column]
) -> dict[str, ChunkedArray]:
    # Labels are never used, and one that pyreadstat dislikes should not cost the survey.
    file = io.BytesIO(data[: layout.labels_start])
    if layout.release >= 117:
        file.seek(0, io.SEEK_END)
        file.write(b"<value_labels></value_labels></stata_dta>")
    names = [column.stored_name.decode("latin-1") for column in columns]
    chunks: dict[Column, list[Array]] = {column: [] for column in columns}
    batch_rows = max(1, BATCH_VALUES // len(columns))
    for start in range(0, layout.rows, batch_rows):
        rows = min(batch_rows, layout.rows - start)
        batch, _ = call_pyreadstat(
            "dta",
            file,
            lambda reason: corrupt(name, f"pyreadstat could not read the file ({reason})"),
            encoding="ISO-8859-1",  # Keeps every byte, so that both readers apply one rule for text.
            usecols=names,
            row_offset=start,
            row_limit=rows,
            disable_datetime_conversion=True,
        )
        for column, key in zip(columns, names, strict=True):
            if len(batch.get(key, ())) != rows:
                raise corrupt(name, f"pyreadstat did not return every row of column {column.name}")
            convert = _strings if column.kind == TEXT else _numbers
            chunks[column].append(convert(batch[key], column, layout.release))
    return {column.name: pa.chunked_array(parts, _arrow_type(column)) for column, parts in chunks.items()}  # type: ignore[call-overload]


def call_pyreadstat(
    kind: str, file: BinaryIO, failure: Callable[[object], Exception], **arguments: object
) -> "tuple[dict[str, list[Any]], metadata_container]":
    """The columns and metadata of a dta, sav or sas7bdat file. `failure` makes the error from a reason."""
    import pyreadstat  # Slow to import.

    file = redated(file) if kind == "dta" else file
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(pyreadstat, f"read_{kind}")(file, output_format="dict", **arguments)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        # Only ReadStat's own messages are sure to quote no record.
        reason = error if isinstance(error, pyreadstat.ReadstatError) else type(error).__name__
        raise failure(reason) from None


def _arrow_type(column: Column) -> pa.DataType:
    return pa.string() if column.kind == TEXT else pa.from_numpy_dtype(np.dtype(column.kind))


def _numbers(items: list[float | None], column: Column, release: int) -> Array:
    values = np.array(items, np.float64)  # None becomes NaN, and every Stata number fits exactly.
    valid = np.abs(values) < (FIRST_MISSING[column.kind] if column.kind.startswith("f") else np.inf)
    if release <= 105:
        valid &= values != _EARLY_MISSING_DOUBLE
    return number_array(np.where(valid, values, 0).astype(column.kind), valid)


def _strings(items: list[str], column: Column, release: int) -> Array:
    texts = {item: decode(item.encode("latin-1").rstrip(b" "), release) for item in set(items)}
    return string_array([texts[item] for item in items])
