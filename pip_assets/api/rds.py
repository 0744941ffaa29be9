"""Writes a table as R serializes a data frame. "R Internals", section 1.8, describes the format."""

import struct
from typing import Any

import numpy as np
import pyarrow as pa

_SYMBOL, _PAIR, _CHARACTERS, _LOGICAL, _INTEGER, _REAL, _STRINGS, _LIST, _END = (
    1,
    2,
    9,
    10,
    13,
    14,
    16,
    19,
    254,
)
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 8 << 12
_NA_INTEGER, _NA_REAL = -(2**31), 0x7FF00000000007A2


def to_rds(table: pa.Table) -> bytes:
    attributes = {
        "names": _strings(table.column_names),
        "class": _strings(["data.frame"]),
        "row.names": _integers(_INTEGER, 2, _NA_INTEGER, -table.num_rows),
    }
    return b"".join(
        [
            b"X\n" + _integers(2, 0x040000, 0x020300),  # Format 2, as by R 4.0.0, for R 2.3.0 and later.
            _integers(_LIST | _IS_OBJECT | _HAS_ATTRIBUTES, table.num_columns),
            *map(_column, table.columns),
            *(
                _integers(_PAIR | _HAS_TAG, _SYMBOL) + _text(name) + value
                for name, value in attributes.items()
            ),
            _integers(_END),
        ]
    )


def _column(column: Any) -> bytes:
    if column.type == pa.string():
        return _strings(column.to_pylist())
    if column.type == pa.bool_():
        flags = column.cast(pa.int32()).fill_null(_NA_INTEGER).to_numpy()
        return _integers(_LOGICAL, len(column)) + flags.astype(">i4").tobytes()
    values = column.to_numpy()
    bits = np.where(np.isnan(values), _NA_REAL, values.view(np.int64))
    return _integers(_REAL, len(column)) + bits.astype(">i8").tobytes()


def _strings(texts: list[Any]) -> bytes:
    encoded = {text: _text(text) for text in set(texts)}
    return _integers(_STRINGS, len(texts)) + b"".join(map(encoded.__getitem__, texts))


def _text(text: str | None) -> bytes:
    if text is None:
        return _integers(_CHARACTERS, -1)
    return _integers(_CHARACTERS | _UTF8, len(data := text.encode())) + data


def _integers(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)
