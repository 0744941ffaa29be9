"""Writes Parquet. A long table goes a column at a time, each in the encoding that suits it."""

import io
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pip_assets.formats.buffers import number_array
from pip_assets.formats.parquet import thrift
from pip_assets.formats.parquet.codes import Chunk, chunk_of_codes
from pip_assets.formats.parquet.read import CATEGORIES_KEY, VERSION_KEY
from pip_assets.formats.parquet.thrift import I64, LIST, STRUCT, Struct
from pip_assets.formats.versions import WRITER_VERSION
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.columns import AnyTable, Columns, decoded, plain_type, whole

Watcher = Callable[[str, ChunkedArray], object]

# One row group, so that a label column has one dictionary. This is the most that Arrow allows.
_ROW_GROUP_ROWS = 64 * 1024 * 1024
LONG_TABLE_ROWS = 20_000  # Below this, a call for each column costs more than it saves.
_SAMPLE_ROWS = 1024
_REPEATS_OF_A_CODE = 8
# Parquet widens these to four bytes. Packing them to a few bits is faster and smaller than zstd.
_SMALL_INTEGERS = (pa.int8(), pa.int16())
_MAGIC = b"PAR1"
# The numbers of fields in parquet.thrift.
_FILE_ROWS, _FILE_GROUPS, _GROUP_CHUNKS, _CHUNK_METADATA = 3, 4, 1, 3
_UNCOMPRESSED, _OFFSETS = 6, (9, 11)


class _Encoded(NamedTuple):
    field: "pa.Field[Any]"
    chunk: Chunk
    unused_categories: dict[str, list[str]]


def to_parquet(table: AnyTable) -> pa.Buffer:
    """The bytes of a Parquet file. Equal tables give equal bytes, however they are chunked."""
    sink = io.BytesIO()  # It grows in place; Arrow's own stream doubles and copies.
    write_parquet(table, sink.write)
    return pa.py_buffer(sink.getvalue())


def write_parquet(
    table: AnyTable,
    write: Callable[[bytes | memoryview], object],
    watch: Watcher | None = None,
    threads: int = 1,
) -> None:
    """Each column is made once, and shown to `watch`, in any order and from up to `threads` threads."""
    columns, metadata = Columns.of(table), table.schema.metadata if isinstance(table, pa.Table) else None

    def made(name: str) -> ChunkedArray:
        column = columns[name]
        if watch:
            watch(name, column)
        return column

    if not (columns.makers and LONG_TABLE_ROWS <= columns.num_rows <= _ROW_GROUP_ROWS):
        arrays = [decoded(made(name)) for name in columns.column_names]
        short = table if isinstance(table, pa.Table) else pa.Table.from_arrays(arrays, columns.column_names)
        short = short.combine_chunks()
        write(_by_arrow(short.replace_schema_metadata(_metadata(metadata, _unused_categories(short)))))
        return
    write(_MAGIC)
    position, fields, chunks, categories = len(_MAGIC), [], [], dict[str, list[str]]()
    for each in _in_order(lambda name: _encoded(name, made(name)), columns.column_names, threads):
        write(each.chunk.pages)
        chunks += [_moved(leaf, position) for leaf in each.chunk.leaves]
        position += len(each.chunk.pages)
        fields.append(each.field)
        categories |= each.unused_categories
    write(_footer(pa.schema(fields, _metadata(metadata, categories)), chunks, columns.num_rows))


def _in_order(encode: Callable[[str], _Encoded], names: list[str], threads: int) -> Iterator[_Encoded]:
    if threads == 1:
        yield from map(encode, names)
        return
    with ThreadPoolExecutor(threads, "encode") as pool:
        ahead = deque[Future[_Encoded]]()
        for name in names:
            ahead.append(pool.submit(encode, name))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _encoded(name: str, column: ChunkedArray) -> _Encoded:
    """A coded column's pages are those of a dictionary, which any reader takes for plain values."""
    array, field = whole(column), pa.field(name, plain_type(column.type))
    if chunk := chunk_of_codes(name, array):
        return _Encoded(field, chunk, {})
    if field.type != array.type and not (_is_text(field.type) and len(array.dictionary) <= len(array) // 2):
        array = array.dictionary_decode()
    alone = pa.Table.from_arrays([array], [name])
    data = memoryview(_by_arrow(alone))
    footer, start = _footer_of(data)
    [group] = footer[_FILE_GROUPS][1][1]
    leaves = [_moved(each[_CHUNK_METADATA][1], -len(_MAGIC)) for each in group[_GROUP_CHUNKS][1][1]]
    unused = _unused_categories(alone) if field.type == array.type else {}
    return _Encoded(field, Chunk(data[len(_MAGIC) : start], leaves), unused)


def _moved(leaf: Struct, distance: int) -> Struct:
    return leaf | {number: (I64, leaf[number][1] + distance) for number in _OFFSETS if number in leaf}


def _footer(schema: pa.Schema, leaves: list[Struct], rows: int) -> bytes:
    """That which Arrow gives an empty table of the schema, with our row group in it."""
    footer = _footer_of(memoryview(_by_arrow(schema.empty_table())))[0]
    chunks = [{2: (I64, 0), _CHUNK_METADATA: (STRUCT, leaf)} for leaf in leaves]
    size = sum(leaf[_UNCOMPRESSED][1] for leaf in leaves)
    group = {_GROUP_CHUNKS: (LIST, (STRUCT, chunks)), 2: (I64, size), 3: (I64, rows)}
    encoded = thrift.encode(footer | {_FILE_ROWS: (I64, rows), _FILE_GROUPS: (LIST, (STRUCT, [group]))})
    return encoded + len(encoded).to_bytes(4, "little") + _MAGIC


def _footer_of(file: memoryview) -> tuple[Struct, int]:
    start = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
    return thrift.decode(file[start:-8]), start


def _metadata(own: Mapping[bytes, bytes] | None, categories: dict[str, list[str]]) -> dict[Any, Any]:
    unused = {CATEGORIES_KEY: json.dumps(categories).encode()} if categories else {}
    return {**(own or {}), VERSION_KEY: str(WRITER_VERSION).encode(), **unused}


def _by_arrow(table: pa.Table) -> bytes:
    columns = list(zip(table.column_names, table.columns, strict=True))
    coded = [name for name, column in columns if _suits_dictionary(column)]
    packed = {field.name for field in table.schema if field.type in _SMALL_INTEGERS}
    compressed = [n for n, column in columns if n in coded or not (n in packed or _is_incompressible(column))]
    sink = io.BytesIO()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression=dict.fromkeys(compressed, "zstd"),
        compression_level=dict.fromkeys(compressed, 1),
        use_dictionary=coded,  # type: ignore[arg-type]
        column_encoding=dict.fromkeys(packed, "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=2**30,  # Past the limit, a column would lose its order of categories.
        write_statistics=False,  # They cost time, and a minimum or maximum is someone's record.
    ) as writer:
        if table.num_rows:  # R's nanoparquet cannot read a row group without rows.
            writer.write_table(table, _ROW_GROUP_ROWS)
    return sink.getvalue()


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _unused_categories(table: pa.Table) -> dict[str, list[str]]:
    """The categories of label columns that are all null, which Parquet may drop."""
    return {
        name: column.chunk(0).dictionary.to_pylist()  # type: ignore[attr-defined]
        for name, column in zip(table.column_names, table.columns, strict=True)
        if pa.types.is_dictionary(column.type)
        and _is_text(column.type.value_type)
        and column.num_chunks
        and column.null_count == len(column)
    }


def _is_incompressible(column: ChunkedArray) -> bool:
    """Whether a column holds floats that use all their digits and never repeat, so cannot shrink."""
    if column.type not in (pa.float32(), pa.float64()) or column.null_count or len(column) < _SAMPLE_ROWS:
        return False
    middle = column.chunk(0).slice((len(column) - _SAMPLE_ROWS) // 2, _SAMPLE_ROWS)
    bits = middle.to_numpy().view(f"u{column.type.bit_width // 8}")
    return len(np.unique(bits & 0xFFFF)) > 0.9 * len(bits)


def _suits_dictionary(column: ChunkedArray) -> bool:
    """Whether a column holds labels, or text or floats that repeat often."""
    if pa.types.is_dictionary(column.type):
        return True
    if not (_is_text(column.type) or column.type in (pa.float32(), pa.float64())):
        return False
    # Spread over the column, because the rows of a household or a region come together.
    rows = np.arange(0, len(column), len(column) // _SAMPLE_ROWS + 1)
    sample = column.take(number_array(rows)).drop_null()
    return len(pc.unique(sample)) * _REPEATS_OF_A_CODE <= len(sample)
