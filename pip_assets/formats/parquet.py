"""Reads and writes the store's Parquet files."""

import io
import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pip_assets.formats.buffers import number_array, string_array
from pip_assets.formats.versions import WRITER_VERSION
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.errors import CorruptFileError, NewerFormatError, UsageError

_VERSION_KEY = b"pip_assets.writer_version"
_CATEGORIES_KEY = b"pip_assets.categories"
# One row group, so that a label column has one dictionary. This is the most that Arrow allows.
_ROW_GROUP_ROWS = 64 * 1024 * 1024
_COLUMNS_AT_ONCE = 4
_SAMPLE_ROWS = 1024
_REPEATS_OF_A_CODE = 8
# Parquet widens these to four bytes. Packing them to a few bits is faster and smaller than zstd.
_SMALL_INTEGERS = (pa.int8(), pa.int16())


def to_parquet(table: pa.Table) -> pa.Buffer:
    """The bytes of a Parquet file. Equal tables give equal bytes, however they are chunked."""
    table = table.combine_chunks()
    metadata = {**(table.schema.metadata or {}), _VERSION_KEY: str(WRITER_VERSION).encode()}
    if categories := _unused_categories(table):
        metadata[_CATEGORIES_KEY] = json.dumps(categories).encode()
    columns = list(zip(table.column_names, table.columns, strict=True))
    coded = [name for name, column in columns if _suits_dictionary(column)]
    packed = {field.name for field in table.schema if field.type in _SMALL_INTEGERS}
    compressed = [n for n, column in columns if n in coded or not (n in packed or _is_incompressible(column))]
    sink = io.BytesIO()  # It grows in place; Arrow's own stream doubles and copies.
    pq.write_table(
        table.replace_schema_metadata(metadata),
        sink,
        row_group_size=_ROW_GROUP_ROWS,
        compression=dict.fromkeys(compressed, "zstd"),
        compression_level=dict.fromkeys(compressed, 1),
        use_dictionary=coded,  # type: ignore[arg-type]
        column_encoding=dict.fromkeys(packed, "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=2**30,  # Past the limit, a column would lose its order of categories.
        write_statistics=False,  # They cost time, and a minimum or maximum is someone's record.
    )
    return pa.py_buffer(sink.getvalue())


def from_parquet(data: bytes | memoryview | pa.Buffer, columns: Sequence[str] | None = None) -> pa.Table:
    """The whole table, or `columns` in the order given."""
    try:
        with pq.ParquetFile(pa.BufferReader(data), pre_buffer=False) as file:
            metadata = dict(file.schema_arrow.metadata or {})
            _check_version(metadata.pop(_VERSION_KEY, b"0"))
            if absent := [name for name in columns or () if name not in file.schema_arrow.names]:
                raise UsageError(f"The table has no column {', '.join(absent)}. Ask for columns that it has.")
            table = _read_columns(file, file.schema_arrow.names if columns is None else list(columns))
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise CorruptFileError("Parquet file: it is cut off or damaged. Build it again.") from error
    for name, categories in json.loads(metadata.pop(_CATEGORIES_KEY, b"{}")).items():
        if name in table.column_names:
            field = table.schema.field(name)
            indices = pa.nulls(table.num_rows, field.type.index_type)
            labels = string_array(categories).cast(field.type.value_type)
            column = pa.DictionaryArray.from_arrays(indices, labels, ordered=field.type.ordered)
            table = table.set_column(table.column_names.index(name), field, column)
    # Replacing the metadata of a table without columns would lose its number of rows.
    return table.replace_schema_metadata(metadata or None) if table.num_columns else table


def parquet_columns(data: bytes | memoryview) -> list[str]:
    return list(pq.read_schema(pa.BufferReader(data)).names)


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
    """Whether a column holds doubles that use all their digits and never repeat, so cannot shrink."""
    if column.type != pa.float64() or column.null_count or len(column) < _SAMPLE_ROWS:
        return False
    middle = column.chunk(0).slice((len(column) - _SAMPLE_ROWS) // 2, _SAMPLE_ROWS)
    bits = np.frombuffer(middle.buffers()[1], np.uint64, len(middle), middle.offset * 8)  # type: ignore[attr-defined]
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
