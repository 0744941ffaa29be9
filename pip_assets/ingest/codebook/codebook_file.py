"""The contents of `profile.json`, which `explore` writes and `scaffold` reads."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.ingest.paths import dataset_folder
from pip_assets.model.errors import ConfigError, NewerFormatError

CODEBOOK_FILE = "profile.json"
CODEBOOK_VERSION = 1

Role = Literal["identifier", "personal", "measure", "category", "text", "date", "empty"]


class Common(Struct, frozen=True):
    """A value that many households share."""

    value: int | str
    rows: int
    label: str = ""


class Column(Struct, omit_defaults=True):
    name: str
    type: Literal["integer", "number", "text", "date"]
    role: Role
    missing: int
    distinct: int
    label: str = ""
    common: list[Common] = []
    rare_rows: int = 0  # Rows of a category whose value is not shown.
    quartiles: list[float] = []  # To two significant digits.
    not_numbers: int = 0  # Rows of words, in a column that is mostly numbers.
    missing_codes: list[int] = []  # Common values such as -99 that stand apart from the rest.
    field: str = ""  # The standard field that it may be.
    match: Literal["name", "synonym", "possible", ""] = ""
    # For a field with codes: a delivered value and its standard code, or None where that is not plain.
    recode: list[tuple[int | str, int | float | str | None]] = []


class Coverage(Struct, omit_defaults=True):
    """The period and places that the records cover."""

    period: list[str] = []  # The first and last of the common months or years.
    period_column: str = ""
    areas: dict[str, int] = {}  # Rows by urban and rural.
    regions: int | None = None
    households: int | None = None
    weight_total: float | None = None  # To two significant digits.


class Table(Struct, omit_defaults=True):
    name: str
    path: str  # Relative to the workspace when it lies within.
    format: str
    rows: int
    columns: list[Column]
    keys: list[list[str]] = []  # The likeliest first.
    duplicate_rows: int = 0
    coverage: Coverage = msgspec.field(default_factory=Coverage)
    reading: dict[str, Any] = {}  # What the person said about it, by the dataset file's keys.
    notes: list[str] = []
    joins: list[str] = []  # The columns that link it to the first table.
    orphans: int = 0

    @property
    def file(self) -> str:
        return self.path.rpartition("/")[2]


class Codebook(Struct):
    dataset: str
    provider: str
    tables: list[Table]  # The main file first.
    version: int = CODEBOOK_VERSION


class _Versioned(Struct):
    version: int


def codebook_path(root: Path, dataset: str) -> Path:
    return dataset_folder(root, dataset) / CODEBOOK_FILE


def write_codebook(root: Path, codebook: Codebook) -> None:
    text = msgspec.json.format(msgspec.json.encode(codebook))
    write_atomically(codebook_path(root, codebook.dataset), text + b"\n")


def read_codebook(root: Path, dataset: str) -> Codebook | None:
    path = codebook_path(root, dataset)
    try:
        text = read_bytes(path).decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).version) > CODEBOOK_VERSION:
            raise NewerFormatError(
                f"{path} has version {version}, and this pip-assets reads {CODEBOOK_VERSION}. Upgrade it."
            )
        return msgspec.json.decode(text, type=Codebook)
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise ConfigError(
            f"{path} cannot be read ({error}). Delete it, and run `pip-assets dataset explore` again."
        ) from None
