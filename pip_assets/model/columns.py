"""Tables whose columns are made when they are asked for, and columns kept as codes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import pyarrow as pa

from pip_assets.model.arrays import Array, ChunkedArray

# A dictionary with indices of this type is no label column. It stands for a plain column of its values,
# and is hashed and stored as one. Its dictionary has no null, and no value twice.
_CODES = pa.uint32()

Maker = Callable[[], Array | ChunkedArray]


class Columns:
    """A survey goes through a column at a time, so that its table need not fit in memory."""

    def __init__(self, num_rows: int, makers: Mapping[str, Maker]) -> None:
        self.num_rows, self.makers = num_rows, dict(makers)

    @classmethod
    def of(cls, table: "AnyTable") -> "Columns":
        if isinstance(table, Columns):
            return table
        return cls(table.num_rows, {name: partial(table.column, name) for name in table.column_names})

    @property
    def column_names(self) -> list[str]:
        return list(self.makers)

    def __len__(self) -> int:
        return self.num_rows

    def __getitem__(self, name: str) -> ChunkedArray:
        """It may be coded. Each call makes it again."""
        column = self.makers[name]()
        return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])

    def select(self, names: Iterable[str]) -> "Columns":
        return Columns(self.num_rows, {name: self.makers[name] for name in names})

    def adding(self, makers: Mapping[str, Maker]) -> "Columns":
        return Columns(self.num_rows, {**self.makers, **makers})

    def to_table(self) -> pa.Table:
        """Every column at once, and none of them coded."""
        if not self.makers:  # A table made from no arrays would lose the number of rows.
            return pa.table({"row": pa.nulls(self.num_rows)}).select([])
        return pa.Table.from_arrays([decoded(self[name]) for name in self.makers], self.column_names)


AnyTable: TypeAlias = pa.Table | Columns


def held(column: Array | ChunkedArray) -> Maker:
    return lambda: column


def repeated(value: object, rows: int) -> Maker:
    return lambda: coded(pa.repeat(pa.scalar(0, _CODES), rows), pa.array([value]))


def coded(codes: Array, values: Array) -> Array:
    """A column that has `values[code]` in each row."""
    indices = codes.view(_CODES) if codes.type == pa.int32() else codes.cast(_CODES, safe=False)
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


def is_coded(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.DictionaryType) and kind.index_type == _CODES


def plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if isinstance(kind, pa.DictionaryType) and is_coded(kind) else kind


def decoded(column: ChunkedArray) -> ChunkedArray:
    if not is_coded(column.type):
        return column
    chunks: list[Any] = column.chunks
    return pa.chunked_array([chunk.dictionary_decode() for chunk in chunks], plain_type(column.type))  # type: ignore[call-overload]


def whole(column: Array | ChunkedArray) -> Any:
    """As one array, without a copy if it is one already."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
