"""Reads Parquet, whole or a column at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from pip_assets.formats.buffers import string_array
from pip_assets.formats.local_file import CHUNK_BYTES, LocalFile
from pip_assets.formats.versions import WRITER_VERSION
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import Columns, coded, whole
from pip_assets.model.errors import CorruptFileError, NewerFormatError, UsageError

VERSION_KEY = b"pip_assets.writer_version"
CATEGORIES_KEY = b"pip_assets.categories"
_COLUMNS_AT_ONCE = 4
_SHORT_TABLE_CELLS = 1_000_000  # Up to these, a file is read at once, as each call has its cost.


def from_parquet(data: bytes | memoryview | pa.Buffer, columns: Sequence[str] | None = None) -> pa.Table:
    """The whole table, or `columns` in the order given."""
    with _unless_damaged(), pq.ParquetFile(pa.BufferReader(data), pre_buffer=False) as file:
        return _read(file, columns)


def open_parquet(local: LocalFile, columns: Sequence[str] | None = None) -> Columns:
    """Those of `columns` that it has, or all. A long table's text may come as codes."""
    with _unless_damaged(), local.open() as source, pq.ParquetFile(source, pre_buffer=False) as file:
        schema, metadata = file.schema_arrow, file.metadata
        names = schema.names if columns is None else [name for name in columns if name in schema.names]
        if metadata.num_rows * len(names) <= _SHORT_TABLE_CELLS:
            return Columns.of(_read(file, names))
        _read(file, [])  # It checks the version.

    def column(name: str) -> Array | ChunkedArray:
        as_codes = [name] if schema.field(name).type == pa.string() else []
        opening = partial(pq.ParquetFile, metadata=metadata, buffer_size=CHUNK_BYTES, pre_buffer=False)
        with _unless_damaged(), local.open() as source, opening(source, read_dictionary=as_codes) as file:
            values = _read(file, [name])[name]
        pa.default_memory_pool().release_unused()
        return coded((codes := whole(values)).indices, codes.dictionary) if as_codes else values

    return Columns(metadata.num_rows, {name: partial(column, name) for name in names})


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise CorruptFileError("Parquet file: it is cut off or damaged. Build it again.") from error


def _read(file: pq.ParquetFile, columns: Sequence[str] | None) -> pa.Table:
    schema = file.schema_arrow
    metadata = dict(schema.metadata or {})
    _check_version(metadata.pop(VERSION_KEY, b"0"))
    if absent := [name for name in columns or () if name not in schema.names]:
        raise UsageError(f"The table has no column {', '.join(absent)}. Ask for columns that it has.")
    table = _read_columns(file, schema.names if columns is None else list(columns))
    for name, categories in json.loads(metadata.pop(CATEGORIES_KEY, b"{}")).items():
        if name in table.column_names:
            field = table.schema.field(name)
            indices = pa.nulls(table.num_rows, field.type.index_type)
            labels = string_array(categories).cast(field.type.value_type)
            column = pa.DictionaryArray.from_arrays(indices, labels, ordered=field.type.ordered)
            table = table.set_column(table.column_names.index(name), field, column)
    # Replacing the metadata of a table without columns would lose its number of rows.
    return table.replace_schema_metadata(metadata or None) if table.num_columns else table


def _read_columns(file: pq.ParquetFile, names: list[str]) -> pa.Table:
    """Reads a few columns at a time, as Arrow keeps each one's working memory until a read ends."""
    if not names:
        return file.read([])
    starts = range(0, len(names), _COLUMNS_AT_ONCE)
    parts = [file.read(names[start : start + _COLUMNS_AT_ONCE], use_threads=False) for start in starts]
    schema = pa.schema([field for part in parts for field in part.schema])
    return pa.Table.from_arrays([column for part in parts for column in part.columns], schema=schema)


def _check_version(stored: bytes) -> None:
    if not stored.isdigit() or int(stored) > WRITER_VERSION:
        raise NewerFormatError(
            f"Parquet file: it has writer version {stored.decode('ascii', 'replace')}, and this release "
            f"reads up to {WRITER_VERSION}. Upgrade pip-assets."
        )
