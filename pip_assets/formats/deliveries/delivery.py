"""What the readers give."""

from dataclasses import dataclass, field

import pyarrow as pa

from pip_assets.formats.numerals import Numerals
from pip_assets.model.errors import SurveyError


class DeliveryError(SurveyError):
    """A delivered file cannot be read as it is described. The message quotes no record."""

    error_type = "bad_delivery"


@dataclass(frozen=True)
class Header:
    columns: list[str]  # With the names that the options give.
    physical_columns: int  # How many the file itself has.
    record_length: int | None = None  # Of a fixed-width file's first record.


@dataclass
class Delivery:
    """Columns are int64, float64, string, date32, timestamp[us] or time64[us], whatever the format.

    Whole numbers are int64, and codes with leading zeros are strings. A blank is null, and so is a NaN.
    """

    table: pa.Table
    columns: list[str]  # All that the file has, read or not.
    name: str = ""
    format: str = ""
    column_labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[int | float | str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # What was passed over, such as a row of totals.
    numerals: Numerals = field(default_factory=lambda: Numerals(tuple, "."))  # Reads its text as numbers.
