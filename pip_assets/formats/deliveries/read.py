"""Reads a delivered file, or only its header."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.deliveries.column_types import as_type, nullify
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Reader
from pip_assets.formats.deliveries.excel import ExcelReader
from pip_assets.formats.deliveries.options import Format, ReadOptions, find_column
from pip_assets.formats.deliveries.text_files import CsvReader, FixedWidthReader
from pip_assets.formats.deliveries.typed_files import ParquetReader, ReadstatReader, SasReader, StataReader
from pip_assets.formats.file_errors import why
from pip_assets.formats.numbers import NumberParser
from pip_assets.formats.progress import report
from pip_assets.formats.workbooks import top_of_workbook
from pip_assets.model.errors import CorruptFileError, TableError

MAX_HEADER_BYTES = 900_000
_BUFFER_BYTES = 4096  # Stated, because a network share may suggest a buffer of megabytes.
_NO_OPTIONS = ReadOptions()
_READERS: dict[Format, type[Reader]] = {
    "dta": StataReader,
    "sav": ReadstatReader,
    "sas7bdat": SasReader,
    "parquet": ParquetReader,
    "csv": CsvReader,
    "fwf": FixedWidthReader,
    "xlsx": ExcelReader,
}


def read_delivery(path: Path, options: ReadOptions = _NO_OPTIONS) -> Delivery:
    """The file's records and labels. Raises `DeliveryError`."""
    kind = _format(path, options)
    with _as_delivery_error(path), open_to_read(path) as file:
        report(f"Reading {path.name}")
        reader = _READERS[kind](path, file, options)
        delivery = reader.read(reader.wanted_columns())
        delivery.column_labels = reader.column_labels()
    table = delivery.table
    arrays = {n: nullify(table[n].combine_chunks(), options.missing_values) for n in table.column_names}
    if kind not in ("csv", "fwf", "xlsx"):
        texts = [array for array in arrays.values() if pa.types.is_string(array.type)]
        cells = [cell for text in texts[:500] for cell in text[:2000].to_pylist()]
        delivery.parser = NumberParser(lambda: cells, ".", options.decimal)
    for wanted, column_type in options.types.items():
        if name := find_column(wanted, arrays):
            arrays[name] = as_type(arrays[name], column_type, delivery.parser, f"{path.name}, column {name}")
    report(f"Read {table.num_rows:,} rows of {path.name}", 1, 1)
    return replace(delivery, table=pa.table(arrays), columns=reader.columns, name=path.name, format=kind)


def read_header(path: Path, options: ReadOptions = _NO_OPTIONS) -> Reader:
    """A reader that has read the names of the columns, and is closed. Raises `DeliveryError`."""
    kind = _format(path, options)
    # In these two formats the names may lie anywhere in the file.
    opener = _LimitedFile if kind in ("xlsx", "sas7bdat") else io.FileIO
    with _as_delivery_error(path), io.BufferedReader(raw := opener(path), _BUFFER_BYTES) as file:
        try:
            top = kind == "xlsx" and top_of_workbook(Path(path.name), file, options.top_rows)
            return _READERS[kind](path, io.BytesIO(top) if top else file, options)
        except (DeliveryError, TableError):
            if isinstance(raw, _LimitedFile) and not raw.bytes_left:
                raise DeliveryError(
                    f"The column names of {path.name} cannot be had from under 1 MB of it. "
                    "`pip-assets dataset ingest` reads it whole."
                ) from None
            raise


class _LimitedFile(io.FileIO):
    """A file that seems to end after MAX_HEADER_BYTES. It cannot raise, as a C library may be reading."""

    bytes_left = MAX_HEADER_BYTES

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = super().readinto(memoryview(buffer)[: self.bytes_left]) or 0
        self.bytes_left -= count
        return count


def _format(path: Path, options: ReadOptions) -> Format:
    if (kind := options.format_of(path)) is None:
        raise DeliveryError(
            f"The extension of {path.name} does not tell its format. "
            f"Set `format` to one of: {', '.join(_READERS)}."
        )
    return kind


@contextmanager
def _as_delivery_error(path: Path) -> Iterator[None]:
    try:
        yield
    except CorruptFileError as error:
        raise DeliveryError(str(error), error.error_type) from None
    except TableError as error:
        raise DeliveryError(str(error)) from None
    except FileNotFoundError:
        raise DeliveryError(f"{path} does not exist. Put the delivery there.", "missing_delivery") from None
    except OSError as error:
        raise DeliveryError(
            f"{path} cannot be opened ({why(error)}). Close it elsewhere and check its permissions."
        ) from None
