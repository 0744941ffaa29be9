"""What the reader of every format has in common, and what it returns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from pip_assets.formats.deliveries.options import ReadOptions, name_key
from pip_assets.formats.numbers import NumberParser
from pip_assets.model.errors import SurveyError

MAX_COLUMNS = 50_000


class DeliveryError(SurveyError):
    """A delivered file cannot be read as it is described. The message quotes no record."""

    error_type = "bad_delivery"


@dataclass
class Delivery:
    """A file's records. Columns are int64, float64, string, date32, timestamp[us] or time64[us].

    Whole numbers are int64, and codes with leading zeros are strings. A blank is null, and so is a NaN.
    """

    table: pa.Table
    columns: list[str] = field(default_factory=list)  # All that the file has, read or not.
    name: str = ""
    format: str = ""
    column_labels: dict[str, str] = field(default_factory=dict)  # Also of columns that were not read.
    value_labels: dict[str, dict[int | float | str, str]] = field(default_factory=dict)
    # Stata's display formats, of dates that stay numbers: months (%tm), quarters (%tq) and the like.
    formats: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # What was passed over, such as a row of totals.
    parser: NumberParser = field(
        default_factory=lambda: NumberParser(tuple, ".")
    )  # Reads its text as numbers.


class Reader(ABC):
    """Reads one format. Making a reader reads only the names of the columns."""

    record_length: int | None = None  # Of a fixed-width file's records.

    def __init__(self, path: Path, file: BinaryIO, options: ReadOptions) -> None:
        self.path, self.name, self.file, self.options = path, path.name, file, options
        own = self.own_names = self.read_names()
        tidied = (" ".join(name.split()) or f"column_{n}" for n, name in enumerate(own, 1))
        self.columns = list(options.names or tidied)

    @abstractmethod
    def read_names(self) -> Sequence[str]:
        """The file's own name for each column; blank where it has none."""

    @abstractmethod
    def read(self, names: dict[int, str]) -> Delivery:
        """Reads the columns at these positions, and gives them these names."""

    def column_labels(self) -> dict[str, str]:
        """Those of all the file's columns, by their names in `columns`. No record is read."""
        return {}

    def wanted_columns(self) -> dict[int, str]:
        """The position and name of each column that the options ask for."""
        file, columns, count = self.name, self.columns, len(self.own_names)
        if count > MAX_COLUMNS:
            raise DeliveryError(
                f"{file} is over the limit of {MAX_COLUMNS:,} columns. Remove those not needed."
            )
        if len(columns) != count:
            raise DeliveryError(
                f"{file} has {count} columns, but the dataset file names {len(columns)}. "
                "Give one name for each column."
            )
        wanted = set(map(name_key, columns if self.options.columns is None else self.options.columns))
        picked = {n: name for n, name in enumerate(columns) if name_key(name) in wanted}
        for name, times in Counter(picked.values()).items():
            if times > 1:
                raise DeliveryError(
                    f"{file} has {times} columns named {name}. Rename them, or set `col_names`."
                )
        return picked
