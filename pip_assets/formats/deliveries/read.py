"""Reads a delivered file, or only its header."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from pip_assets.formats.deliveries import excel, statistical, text_files
from pip_assets.formats.deliveries.column_types import as_type, numerals_for, without
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Header
from pip_assets.formats.deliveries.options import Format, ReadOptions, find_column
from pip_assets.formats.deliveries.rationed import BUFFER_BYTES, rationed
from pip_assets.model.errors import CorruptFileError

_READERS: dict[Format, Callable[[Path, ReadOptions], Delivery]] = {
    "dta": statistical.read_dta,
    "sav": partial(statistical.read_readstat, "sav"),
    "sas7bdat": partial(statistical.read_readstat, "sas7bdat"),
    "parquet": statistical.read_parquet,
    "csv": text_files.read_csv,
    "fwf": text_files.read_fwf,
    "xlsx": excel.read_xlsx,
}
_HEADER_READERS: dict[Format, Callable[[BinaryIO, str, ReadOptions], Header]] = {
    "dta": statistical.stata_header,
    "sav": partial(statistical.readstat_header, "sav"),
    "sas7bdat": partial(statistical.readstat_header, "sas7bdat"),
    "parquet": statistical.parquet_header,
    "csv": text_files.csv_header,
    "fwf": text_files.fwf_header,
    "xlsx": excel.xlsx_header,
}
_NO_OPTIONS = ReadOptions()


def read_delivery(path: Path, options: ReadOptions = _NO_OPTIONS) -> Delivery:
    """The file's records and labels. Raises DeliveryError."""
    kind = _format(path, options)
    with _reading(path):
        delivery = _READERS[kind](path, options)
    delivery.name, delivery.format = path.name, kind
    table = delivery.table
    arrays = {
        name: without(table[name].combine_chunks(), options.missing_values) for name in table.column_names
    }
    if kind not in ("csv", "fwf", "xlsx"):
        texts = [array for array in arrays.values() if pa.types.is_string(array.type)]
        cells = [cell for text in texts[:500] for cell in text[:2000].to_pylist()]
        delivery.numerals = numerals_for(lambda: cells, options.decimal, ".")
    for wanted, column_type in options.types.items():
        if name := find_column(wanted, arrays):
            arrays[name] = as_type(
                arrays[name], column_type, delivery.numerals, f"{path.name}, column {name}"
            )
    delivery.table = pa.table(arrays)
    return delivery


def read_header(path: Path, options: ReadOptions = _NO_OPTIONS) -> Header:
    """The names of the columns, without reading the records. Raises DeliveryError."""
    kind = _format(path, options)
    is_scattered = kind in ("xlsx", "sas7bdat")
    with _reading(path), rationed(path) if is_scattered else path.open("rb", BUFFER_BYTES) as file:
        return _HEADER_READERS[kind](file, path.name, options)


def _format(path: Path, options: ReadOptions) -> Format:
    if (kind := options.format_of(path)) is None:
        raise DeliveryError(
            f"The extension of {path.name} does not tell its format. "
            f"Set `format` to one of: {', '.join(_READERS)}."
        )
    return kind


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except CorruptFileError as error:
        raise DeliveryError(str(error), error.error_type) from None
    except FileNotFoundError:
        raise DeliveryError(f"{path} does not exist. Put the delivery there.", "missing_delivery") from None
    except OSError as error:
        raise DeliveryError(
            f"{path} cannot be opened ({error.strerror}). Close it elsewhere and check its permissions."
        ) from None
