"""Keeps columns on the local disk, for a survey that does not fit in memory."""

from collections.abc import Iterator, Mapping
from functools import partial

import pyarrow as pa

from pip_assets.formats.local_file import LocalFile
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import Columns, Maker, decoded, whole

SLICE_BYTES = 32 << 20


class Spill:
    def __init__(self) -> None:
        self._file = LocalFile(hashed=False)
        self._parts: dict[str, list[slice]] = {}

    def append(self, columns: Mapping[str, Array | ChunkedArray]) -> None:
        """Adds rows to each of these columns."""
        for name, column in columns.items():
            self._parts.setdefault(name, []).append(self._write(column))

    def columns(self, num_rows: int) -> Columns:
        return Columns(num_rows, {name: partial(self._read, parts) for name, parts in self._parts.items()})

    def slices(self) -> Iterator[pa.Table]:
        """The rows as they were appended, if each column was cut at the same rows."""
        for parts in zip(*self._parts.values(), strict=True):
            yield pa.Table.from_arrays([self._read([part]) for part in parts], list(self._parts))

    def keep(self, column: Array | ChunkedArray) -> Maker:
        return partial(self._read, [self._write(column)])

    def _write(self, column: Array | ChunkedArray) -> slice:
        batch, sink, start = (
            pa.record_batch([whole(column)], ["column"]),
            pa.BufferOutputStream(),
            len(self._file),
        )
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        self._file.write(memoryview(sink.getvalue()))
        return slice(start, len(self._file))

    def _read(self, parts: list[slice]) -> ChunkedArray:
        batches = (pa.ipc.open_stream(self._file[part]).read_next_batch() for part in parts)
        return pa.chunked_array([batch.column(0) for batch in batches])


def row_slices(columns: Columns, bytes_per_cell: int = 16) -> Iterator[pa.Table]:
    """The table, a few rows at a time, and at least once. Each column is made only once."""
    step = max(SLICE_BYTES // (bytes_per_cell * max(len(columns.makers), 1)), 1024)
    if columns.num_rows <= step:
        yield columns.to_table()
        return
    spill = Spill()
    for name in columns.column_names:
        column = columns[name]
        for start in range(0, len(column), step):
            spill.append({name: decoded(column.slice(start, step))})
    yield from spill.slices()
