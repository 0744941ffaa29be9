"""The options that say how a delivered file is read, and how column names are matched."""

import os
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal

from pip_assets.formats.sheets import HEADER_SEARCH_ROWS

Format = Literal["dta", "sav", "sas7bdat", "csv", "xlsx", "parquet", "fwf"]

_EXTENSIONS: dict[Format, tuple[str, ...]] = {
    "dta": (".dta",),
    "sav": (".sav", ".zsav"),
    "sas7bdat": (".sas7bdat",),
    "csv": (".csv", ".tsv", ".tab", ".txt", ".psv"),
    "xlsx": (".xlsx", ".xlsm", ".xls"),
    "parquet": (".parquet", ".pq"),
    "fwf": (".fwf", ".dat"),
}


@dataclass(frozen=True)
class ReadOptions:
    """None means that the file decides. Columns may be named in any letter case."""

    format: Format | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    missing_values: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # For every column, in place of the file's own.
    widths: tuple[int, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)  # integer, number, text or date.
    columns: Collection[str] | None = None  # Only these are read; one that the file lacks is left out.
    expected: Collection[str] = ()  # Names that point to the header row, and to the sheet.
    identifiers: Collection[str] = ()  # Never read as decimals or dates, so that 1.10 differs from 1.1.

    @property
    def top_rows(self) -> int:
        """How many rows are searched for the header."""
        return (self.skip_rows or 0) + HEADER_SEARCH_ROWS

    def format_of(self, path: PurePath) -> Format | None:
        if self.format or self.widths:
            return self.format or "fwf"
        return next((name for name, known in _EXTENSIONS.items() if path.suffix.lower() in known), None)


def catalog_of(path: Path) -> Path | None:
    """The catalog beside a SAS file that holds its value labels: of its own name, or of SAS's default."""
    if path.suffix.lower() != ".sas7bdat":
        return None
    names = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(os.path.isfile, names), None)


def name_key(name: str) -> str:
    """A name without its letter case or extra spaces, for comparing."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The file's spelling of a name, or None if it has none or several. An exact match wins."""
    if name in columns:
        return name
    matches = [column for column in columns if name_key(column) == name_key(name)]
    return matches[0] if len(matches) == 1 else None
