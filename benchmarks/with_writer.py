"""The command with one of two Parquet writers: `python -m benchmarks.with_writer ours|pyarrow ARGUMENTS`."""

import base64
import io
import sys
from collections.abc import Callable

import pyarrow as pa
import pyarrow.parquet as pq

from pip_assets.cli.main import main
from pip_assets.formats import parquet
from pip_assets.formats.parquet import write as ours
from pip_assets.model.columns import AnyTable, Columns, decoded, plain_type


def _by_pyarrow(
    table: AnyTable, write: Callable[[bytes], object], watch: ours.Watcher | None = None, threads: int = 1
) -> None:
    """The fastest settings that we found. It holds the whole table, and so pays nothing to bound memory."""
    columns, arrays = Columns.of(table), {}
    for name in columns.column_names:
        column = columns[name]
        if watch:
            watch(name, column)
        has_few_texts = (
            pa.types.is_dictionary(column.type)
            and column.type.value_type == pa.string()
            and 8 * len(column.chunk(0).dictionary) < len(column)
        )
        arrays[name] = column if has_few_texts else decoded(column)
    coded = [name for name, column in arrays.items() if ours._suits_dictionary(column)]
    packed = [name for name, column in arrays.items() if column.type in ours._SMALL_INTEGERS]
    plain = [name for name, column in arrays.items() if name not in coded and ours._is_incompressible(column)]
    compressed = [name for name in arrays if name not in (*packed, *plain)]
    whole, sink = pa.table(arrays), io.BytesIO()
    with pq.ParquetWriter(
        sink,
        whole.schema,
        compression=dict.fromkeys(compressed, "zstd"),
        compression_level=dict.fromkeys(compressed, 1),
        use_dictionary=coded,
        column_encoding=dict.fromkeys(packed, "DELTA_BINARY_PACKED"),
        write_statistics=False,
        store_schema=False,
        write_batch_size=1 << 16,
        max_rows_per_page=1 << 18,
    ) as writer:
        writer.write_table(whole)
        # Codes are written as they are, and read back as plain values.
        schema = pa.schema([(field.name, plain_type(field.type)) for field in whole.schema])
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(schema.serialize())})
    write(sink.getvalue())


if __name__ == "__main__":
    if sys.argv[1] == "pyarrow":
        parquet.write_parquet = _by_pyarrow
    main(sys.argv[2:])
