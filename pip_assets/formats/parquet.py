"""Tables to and from the Parquet files of the store."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pip_assets.formats.buffers import string_array
from pip_assets.formats.versions import WRITER_VERSION
from pip_assets.model.errors import CorruptFileError, NewerFormatError, UsageError

_VERSION_KEY = b"pip_assets.writer_version"
_CATEGORIES_KEY = b"pip_assets.categories"
# One row group, so that a label column has one dictionary. This is the most that Arrow allows.
_ROW_GROUP_ROWS = 64 * 1024 * 1024
_SAMPLE_ROWS = 1024


def to_parquet(table: pa.Table) -> pa.Buffer:
    """The same table gives the same bytes, however it is chunked."""
    table = table.combine_chunks()
    metadata = {**(table.schema.metadata or {}), _VERSION_KEY: str(WRITER_VERSION).encode()}
    if categories := _categories_at_risk(table):
        metadata[_CATEGORIES_KEY] = json.dumps(categories).encode()
    columns = zip(table.column_names, table.columns, strict=True)
    sink = pa.BufferOutputStream()
    pq.write_table(
        table.replace_schema_metadata(metadata),
        sink,
        row_group_size=_ROW_GROUP_ROWS,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name, column in columns if _suits_dictionary(column)],
        dictionary_pagesize_limit=2**30,  # Past the limit, a column would lose its order of categories.
        write_statistics=False,  # They cost time, and a minimum or maximum is someone's record.
    )
    return sink.getvalue()


def from_parquet(data: bytes | memoryview | pa.Buffer, columns: Sequence[str] | None = None) -> pa.Table:
    """The whole table, or `columns` in the order given."""
    try:
        with pq.ParquetFile(pa.BufferReader(data), pre_buffer=False) as file:
            metadata = dict(file.schema_arrow.metadata or {})
            _check_version(metadata.pop(_VERSION_KEY, b"0"))
            if absent := [name for name in columns or () if name not in file.schema_arrow.names]:
                raise UsageError(f"The table has no column {', '.join(absent)}. Ask for columns that it has.")
            table = file.read(None if columns is None else list(columns), use_threads=False)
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


def _check_version(stored: bytes) -> None:
    if not stored.isdigit() or int(stored) > WRITER_VERSION:
        raise NewerFormatError(
            f"Parquet file: it has writer version {stored.decode('ascii', 'replace')}, and this release "
            f"reads up to {WRITER_VERSION}. Upgrade pip-assets."
        )


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _categories_at_risk(table: pa.Table) -> dict[str, list[str]]:
    """Parquet need not keep the dictionary of a column without a value, so the metadata does."""
    return {
        name: column.chunk(0).dictionary.to_pylist()
        for name, column in zip(table.column_names, table.columns, strict=True)
        if pa.types.is_dictionary(column.type)
        and _is_text(column.type.value_type)
        and column.num_chunks
        and column.null_count == len(column)
    }


def _suits_dictionary(column: pa.ChunkedArray) -> bool:
    """Labels, and text that repeats as a label does. For numbers and ids, hashing costs more than it saves."""
    if pa.types.is_dictionary(column.type):
        return True
    return _is_text(column.type) and len(pc.unique(column.slice(0, _SAMPLE_ROWS))) <= _SAMPLE_ROWS // 32
