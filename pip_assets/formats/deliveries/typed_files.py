"""Readers of Stata, SPSS, SAS and Parquet files, whose columns have types of their own."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.deliveries.column_types import standard_type
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Reader
from pip_assets.formats.deliveries.options import catalog_of
from pip_assets.formats.progress import counting
from pip_assets.formats.stata.dates import as_dates, unit_of
from pip_assets.formats.stata.layout import Cursor
from pip_assets.formats.stata.read import open_stata
from pip_assets.formats.stata.readstat import call_pyreadstat
from pip_assets.formats.stata.structure import read_layout
from pip_assets.model.arrays import Array

if TYPE_CHECKING:
    from pyreadstat import metadata_container

# SPSS's and SAS's formats of dates. pyreadstat knows only some, and would pass the others on as numbers.
_DATE_FORMAT = re.compile(
    r"([AEJS]?DATE|MOYR|QYR|WKYR|MONYY|YYMON|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?"
    r"|WEEKDAT[EX]|WORDDAT[EX]|JULIAN|NLDATE|(B|E|IS)8601DA)\d*\.?"
)


class ReadstatReader(Reader):
    """SPSS and SAS files. Values that an SPSS file declares as missing are null."""

    def read_names(self) -> list[str]:
        return self._metadata.column_names

    def read(self, names: dict[int, str]) -> Delivery:
        wanted = [self.own_names[n] for n in names or [0]]
        formats = {each or "" for each in self._metadata.original_variable_types.values()}
        dates = sorted(filter(_DATE_FORMAT.fullmatch, formats))
        values, metadata = self._call(
            usecols=wanted, encoding=self.options.encoding, extra_date_formats=dates
        )
        arrays = {name: standard_type(pa.array(values.pop(self.own_names[n]))) for n, name in names.items()}
        return self._with_labels(arrays, names, metadata)

    def column_labels(self) -> dict[str, str]:
        try:
            labels = self._metadata.column_names_to_labels
        except DeliveryError:
            return {}
        pairs = zip(self.columns, self.own_names, strict=False)
        return {name: label for name, own in pairs if (label := labels.get(own))}

    @cached_property
    def _metadata(self) -> "metadata_container":
        return self._call(metadataonly=True, encoding=self.options.encoding)[1]

    def _call(self, **arguments: object) -> "tuple[dict[str, list[Any]], metadata_container]":
        kind = str(self.options.format_of(self.path))
        message = f"{self.name} cannot be read as a .{kind} file"
        advice = "Check `format` and `encoding`, or copy it again."
        return call_pyreadstat(
            kind, self.file, lambda why: DeliveryError(f"{message} ({why}). {advice}"), **arguments
        )

    def _with_labels(
        self, arrays: dict[str, Array], names: dict[int, str], metadata: "metadata_container"
    ) -> Delivery:
        delivery = Delivery(pa.table(arrays))
        for n, name in names.items():
            if labels := metadata.variable_value_labels.get(self.own_names[n]):
                delivery.value_labels[name] = _by_code(labels)
        return delivery


class SasReader(ReadstatReader):
    """Takes the value labels from the file's catalog of formats, if it has one."""

    def read(self, names: dict[int, str]) -> Delivery:
        delivery = super().read(names)
        if (catalog := catalog_of(self.path)) is None:
            return delivery
        try:
            with open_to_read(catalog) as file:
                found = call_pyreadstat(
                    "sas7bcat", file, lambda _: OSError(), encoding=self.options.encoding
                )[1]
        except OSError:
            return replace(delivery, notes=[f"{catalog.name} cannot be read, so values go by their codes."])
        by_format = {_format_name(format): labels for format, labels in found.value_labels.items()}
        for n, name in names.items():
            format = self._metadata.original_variable_types.get(self.own_names[n])
            if format and (labels := by_format.get(_format_name(format))):
                delivery.value_labels[name] = _by_code(labels)
        return delivery


class StataReader(ReadstatReader):
    """Takes the values from the tuned reader, and only labels and display formats from pyreadstat."""

    def read_names(self) -> list[str]:
        return [column.name for column in read_layout(Cursor.in_file(self.file, self.name)).columns]

    def read(self, names: dict[int, str]) -> Delivery:
        with mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ) as mapped, memoryview(mapped) as data:
            table = open_stata(data, self.name, lambda own: [own[n] for n in names]).to_table()
        arrays = {
            name: standard_type(table[self.own_names[n]])
            for n, name in counting(f"Reading {self.name}", names.items())
        }
        try:
            metadata = self._metadata
        except DeliveryError:
            note = "Its labels cannot be read, so its values go by their codes."
            return Delivery(pa.table(arrays), notes=[note])
        formats = {}
        for n, name in names.items():
            format = metadata.original_variable_types.get(self.own_names[n]) or ""
            if unit_of(format) in ("c", "d") and (dates := as_dates(arrays[name], format)) is not None:
                arrays[name] = standard_type(dates)
            elif unit_of(format) and not pa.types.is_string(arrays[name].type):
                formats[name] = format
        return replace(self._with_labels(arrays, names, metadata), formats=formats)

    @cached_property
    def _metadata(self) -> "metadata_container":
        return self._call(metadataonly=True)[1]


class ParquetReader(Reader):
    def read_names(self) -> list[str]:
        with self._opened() as parquet:
            return list(parquet.schema_arrow.names)

    def read(self, names: dict[int, str]) -> Delivery:
        with self._opened() as parquet:
            table = parquet.read([self.own_names[n] for n in names])
        return Delivery(pa.table({new: standard_type(table[self.own_names[n]]) for n, new in names.items()}))

    @contextmanager
    def _opened(self) -> Iterator[ParquetFile]:
        try:
            yield ParquetFile(self.file, page_checksum_verification=True)
        except (pa.ArrowException, OSError):
            message = f"{self.name} is cut off, damaged or not a Parquet file. Copy it again."
            raise DeliveryError(message) from None


def _by_code(labels: dict[Any, str]) -> dict[int | float | str, str]:
    return {int(c) if isinstance(c, float) and c.is_integer() else c: text for c, text in labels.items()}


def _format_name(format: str) -> str:
    """Of a SAS format, without its width."""
    return format.rstrip("0123456789.").upper()
