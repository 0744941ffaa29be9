"""Stata, SPSS, SAS and Parquet files, which carry their own types."""

import io
import mmap
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.deliveries.column_types import tidy
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Header
from pip_assets.formats.deliveries.naming import chosen, header_of
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.stata.cursor import Cursor
from pip_assets.formats.stata.envelope import read_layout
from pip_assets.formats.stata.read import read_stata

_DAYS_FROM_1960_TO_1970 = 3653
_MILLISECONDS_A_DAY = 86_400_000


def stata_header(file: BinaryIO, name: str, options: ReadOptions) -> Header:
    def fetch(start: int, stop: int) -> bytes:
        file.seek(start)
        return file.read(stop - start)

    layout = read_layout(Cursor(fetch, file.seek(0, io.SEEK_END), name))
    return header_of([column.name for column in layout.columns], options)


def read_dta(path: Path, options: ReadOptions) -> Delivery:
    with path.open("rb") as file:
        own = stata_header(file, path.name, ReadOptions()).columns
        header = header_of(own, options)
        names = {own[n]: name for n, name in chosen(path.name, header, options).items()}
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped, memoryview(mapped) as data:
            table = read_stata(data, path.name, lambda _: list(names))
        try:
            _, meta = _readstat("dta", file, path.name, metadataonly=True)
        except DeliveryError:
            note = "Its labels cannot be read, so its values go by their codes."
            return Delivery(pa.table({names[n]: tidy(table[n]) for n in names}), header.columns, notes=[note])
    formats = meta.original_variable_types
    arrays = {new: _stata_moments(tidy(table[old]), formats.get(old) or "") for old, new in names.items()}
    return _labelled(arrays, header, names, meta)


def readstat_header(kind: str, file: BinaryIO, name: str, options: ReadOptions) -> Header:
    _, meta = _readstat(kind, file, name, metadataonly=True, encoding=options.encoding)
    return header_of(meta.column_names, options)


def read_readstat(kind: str, path: Path, options: ReadOptions) -> Delivery:
    """Values that an SPSS file declares as missing are null."""
    with path.open("rb") as file:
        own = _readstat(kind, file, path.name, metadataonly=True, encoding=options.encoding)[1].column_names
        header = header_of(own, options)
        names = {own[n]: name for n, name in chosen(path.name, header, options).items()}
        values, meta = _readstat(
            kind, file, path.name, usecols=list(names) or own[:1], encoding=options.encoding
        )
    return _labelled(
        {new: tidy(pa.array(values.pop(old))) for old, new in names.items()}, header, names, meta
    )


def parquet_header(file: BinaryIO, name: str, options: ReadOptions) -> Header:
    with _parquet(file, name) as parquet:
        return header_of(parquet.schema_arrow.names, options)


def read_parquet(path: Path, options: ReadOptions) -> Delivery:
    with path.open("rb") as file, _parquet(file, path.name) as parquet:
        own = parquet.schema_arrow.names
        header = header_of(own, options)
        names = {own[n]: name for n, name in chosen(path.name, header, options).items()}
        table = parquet.read(list(names))
    return Delivery(pa.table({new: tidy(table[old]) for old, new in names.items()}), header.columns)


@contextmanager
def _parquet(file: BinaryIO, name: str) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        yield ParquetFile(file, page_checksum_verification=True)
    except (pa.ArrowException, OSError):
        raise DeliveryError(f"{name} is cut off, damaged or not a Parquet file. Copy it again.") from None


def _readstat(kind: str, file: BinaryIO, name: str, **arguments: Any) -> tuple[dict[str, list[Any]], Any]:
    import pyreadstat  # Slow to import.

    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(pyreadstat, f"read_{kind}")(file, output_format="dict", **arguments)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        # Only ReadStat's own messages are sure to quote no record.
        reason = error if isinstance(error, pyreadstat.ReadstatError) else type(error).__name__
        raise DeliveryError(
            f"{name} cannot be read as a .{kind} file ({reason}). "
            "Check `format` and `encoding`, or copy it again."
        ) from None


def _labelled(arrays: dict[str, pa.Array], header: Header, names: dict[str, str], meta: Any) -> Delivery:
    delivery = Delivery(pa.table(arrays), header.columns)
    for old, new in names.items():
        if label := meta.column_names_to_labels.get(old):
            delivery.column_labels[new] = label
        if labels := meta.variable_value_labels.get(old):
            delivery.value_labels[new] = {
                int(code) if isinstance(code, float) and code.is_integer() else code: text
                for code, text in labels.items()
            }
    return delivery


def _stata_moments(array: pa.Array, display_format: str) -> pa.Array:
    """Stata stores a date as a number, and only the display format tells."""
    match = re.match(r"%-?t?([dc])", display_format)
    if not match or not pa.types.is_integer(array.type):
        return array
    milliseconds = pc.multiply(array, _MILLISECONDS_A_DAY) if match[1] == "d" else array
    since_1970 = pc.subtract(milliseconds, _DAYS_FROM_1960_TO_1970 * _MILLISECONDS_A_DAY)
    return tidy(since_1970.cast(pa.timestamp("ms")))
