"""A table in each of PIP's formats."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.api.rds import to_rds
from pip_assets.formats.export import kept_as_text

JSON_DECIMALS = 4
_ROWS_AT_ONCE = 4096
_join: Any = pc.binary_join_element_wise


class Format(NamedTuple):
    content_type: str
    write: Callable[[pa.Table], bytes]


def to_json(table: pa.Table) -> bytes:
    """An array of rows. Python's encoders would write a year as 2019.0, and take longer."""
    starts = [f"{',' if at else ',{'}{json.dumps(name)}:" for at, name in enumerate(table.column_names)]

    def rows(batch: pa.RecordBatch) -> bytes:
        cells = [_json_cells(column) for column in batch.columns]
        return _joined([part for pair in zip(starts, cells, strict=True) for part in pair] + ["}"], "null")

    return b"[" + b"".join(map(rows, table.to_batches(_ROWS_AT_ONCE)))[1:] + b"]"


def to_csv(table: pa.Table) -> bytes:
    """As R writes it: TRUE and FALSE, and quotes only where they are needed."""
    ends = [*"," * (table.num_columns - 1), "\n"]

    def rows(columns: list[Any]) -> bytes:
        return _joined(
            [part for pair in zip(map(_csv_cells, columns), ends, strict=True) for part in pair], ""
        )

    header = rows([pa.array([name]) for name in table.column_names])
    return b"".join([header, *(rows(batch.columns) for batch in table.to_batches(_ROWS_AT_ONCE))])


def to_arrow(table: pa.Table) -> bytes:
    with pa.ipc.new_file(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


FORMATS = {
    "json": Format("application/json", to_json),
    "csv": Format("text/csv; charset=UTF-8", to_csv),
    "rds": Format("application/rds", to_rds),
    "arrow": Format("application/vnd.apache.arrow.file", to_arrow),
}


def _json_cells(column: Any) -> Any:
    if column.type == pa.string():
        return _each_text(column, json.dumps)
    if column.type == pa.float64():
        values = column.to_numpy(zero_copy_only=False)
        # The CPI of a survey before a hyperinflation would round to zero.
        values = np.where(np.abs(values) < 1e-5, values, values.round(JSON_DECIMALS))
        column = pa.array(values, mask=~np.isfinite(values))
    return column.cast(pa.string())


def _csv_cells(column: Any) -> Any:
    if column.type == pa.string():
        return _each_text(kept_as_text(column), _quoted)
    texts = column.cast(pa.string())
    return pc.ascii_upper(texts) if column.type == pa.bool_() else texts


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text


def _each_text(column: Any, write: Callable[[str], str]) -> Any:
    coded = column.dictionary_encode()
    return pa.array(list(map(write, coded.dictionary.to_pylist())), pa.string()).take(coded.indices)


def _joined(parts: list[Any], blank: str) -> bytes:
    """Each row's parts one after another, and then the next row's."""
    rows = _join(*parts, "", null_handling="replace", null_replacement=blank)
    return b"".join(rows.cast(pa.binary()).to_pylist())
