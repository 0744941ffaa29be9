"""The contents of `profile.json`, which `explore` writes and `scaffold` reads."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.ingest.paths import dataset_folder
from pip_assets.model.errors import ConfigError, NewerFormatError

PROFILE_FILE = "profile.json"
PROFILE_VERSION = 1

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


class Profile(Struct):
    dataset: str
    provider: str
    tables: list[Table]  # The main file first.
    version: int = PROFILE_VERSION


class _Versioned(Struct):
    version: int


def profile_path(root: Path, dataset: str) -> Path:
    return dataset_folder(root, dataset) / PROFILE_FILE


def write_profile(root: Path, profile: Profile) -> None:
    text = msgspec.json.format(msgspec.json.encode(profile))
    write_atomically(profile_path(root, profile.dataset), text + b"\n")


def read_profile(root: Path, dataset: str) -> Profile | None:
    path = profile_path(root, dataset)
    try:
        text = read_bytes(path).decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).version) > PROFILE_VERSION:
            raise NewerFormatError(
                f"{path} has version {version}, and this pip-assets reads {PROFILE_VERSION}. Upgrade it."
            )
        return msgspec.json.decode(text, type=Profile)
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise ConfigError(
            f"{path} cannot be read ({error}). Delete it, and run `pip-assets dataset explore` again."
        ) from None
