"""A release's layout and manifest. These are a stored format: add fields with defaults, and rename none."""

import hashlib
import os
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath
from string import ascii_lowercase

import msgspec
from msgspec import Struct

from pip_assets.estimates.query import Query
from pip_assets.formats.atomic import open_to_read, read_bytes
from pip_assets.formats.file_errors import why
from pip_assets.formats.local_file import LocalFile, chunks_of
from pip_assets.lineup.results import Terms
from pip_assets.model.errors import NewerFormatError, PipAssetsError

# From version 3, public/ follows the disclosure policy and INTERNAL has the rest. Versions 1 and 2 have exact
# figures, reasons and names in public/, and are read as they are.
FORMAT_VERSION = 3
PUBLIC, MICRODATA = "public", "microdata"
STATA = f"{MICRODATA}/_stata"  # Readers of Parquet datasets pass over a folder that starts so.
INTERNAL = f"{MICRODATA}/_internal"  # The exact figures, and the team's own words.
MANIFEST, SEAL, BASES = f"{PUBLIC}/manifest.json", f"{PUBLIC}/manifest.sha256", f"{PUBLIC}/bases.json"
PARTITIONS = ("country_code", "reporting_year", "welfare_type")
# What some reader would take for a missing value. A release has a null in its place.
MISSING_TEXTS = (
    "",
    ".",
    *(f".{letter}" for letter in ascii_lowercase),
    "NA",
    "N/A",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "NULL",
    "null",
)


class ReleaseError(PipAssetsError):
    """A release cannot be frozen, read, promoted or exported."""

    error_type = "release"


class File(Struct, frozen=True, omit_defaults=True):
    sha256: str
    size: int
    rows: int | None = None
    pip_id: str | None = None  # Of a file of records.


class Reference(Struct, frozen=True):
    """Each value of `column` is in the column of that name in `table`."""

    column: str
    table: str


class TableLayout(Struct, frozen=True, kw_only=True):
    path: str
    description: str
    columns: dict[str, str]  # Arrow's names of their types.
    key: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()


class Manifest(Struct, frozen=True, kw_only=True):
    """Paths are relative to the release's folder, with forward slashes."""

    format_version: int
    name: str
    release: str
    ppp_year: int
    identity: str
    frozen_at: datetime
    manifest_version: int  # Of the store.
    previous: str | None
    code: dict[str, str]
    query: Query = msgspec.field(name="question")  # The lines and floor behind the estimates.
    counts: dict[str, int]
    microdata: TableLayout
    tables: dict[str, TableLayout]
    files: dict[str, File]
    lineup: Terms | None = None  # The method and settings behind the line-up and totals, if it has them.
    internal: dict[str, TableLayout] = {}  # The whole form of the tables that public/ has only in part.

    def fullest(self, folder: Path, path: str) -> str:
        """For a file of public/, the internal one of its name if this copy of the release can read that."""
        inside = internal_path(path)
        return inside if inside in self.files and os.access(folder / inside, os.R_OK) else path

    def record_files(self) -> dict[str, str]:
        """The Parquet file of each pip_id."""
        return {f.pip_id: path for path, f in self.files.items() if f.pip_id and path.endswith(".parquet")}


class _Versioned(Struct):
    format_version: int


def is_public(path: str) -> bool:
    return path.startswith(f"{PUBLIC}/")


def internal_path(public: str) -> str:
    """A table gets an ending that a search for the records, `**/*.parquet`, does not match."""
    return INTERNAL + public.removeprefix(PUBLIC).replace(".parquet", ".pq")


def sha256_of(path: Path) -> str:
    with open_to_read(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal_of(manifest: bytes) -> bytes:
    """As `sha256sum` writes it."""
    return f"{hashlib.sha256(manifest).hexdigest()}  manifest.json\n".encode()


def read_manifest(folder: Path) -> Manifest:
    try:
        data, seal = read_bytes(folder / MANIFEST), read_bytes(folder / SEAL)
        if (version := msgspec.json.decode(data, type=_Versioned).format_version) > FORMAT_VERSION:
            raise NewerFormatError(
                f"Release {folder.name} has format version {version}, and this pip-assets reads up to "
                f"{FORMAT_VERSION}. Upgrade pip-assets."
            )
        if seal != seal_of(data):
            raise damaged(folder, f"{MANIFEST} does not match {SEAL}")
        manifest = msgspec.json.decode(data, type=Manifest)
    except OSError as error:
        name = Path(error.filename or MANIFEST).name
        raise damaged(folder, f"{PUBLIC}/{name} cannot be read ({why(error)})") from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged(folder, f"{MANIFEST} is not a release's manifest") from None
    for path in (*manifest.files, *(table.path for table in manifest.tables.values())):
        parts = PureWindowsPath(path).parts
        if PurePosixPath(path).parts[:1] not in ((PUBLIC,), (MICRODATA,)) or ".." in parts:
            raise damaged(folder, f"{MANIFEST} lists {path}, which is outside the release")
    return manifest


def read_checked(folder: Path, manifest: Manifest, path: str) -> bytes:
    return copy_checked(folder, manifest, path)[:]


def copy_checked(folder: Path, manifest: Manifest, path: str) -> LocalFile:
    try:
        with open_to_read(folder / path) as file:
            data = LocalFile.of(chunks_of(file))
    except OSError as error:
        raise damaged(folder, f"{path} cannot be read ({why(error)})") from None
    if path not in manifest.files or data.sha256() != manifest.files[path].sha256:
        raise damaged(folder, f"{path} does not match its checksum")
    return data


def damaged(folder: Path, cause: str) -> ReleaseError:
    return ReleaseError(f"Release {folder.name}: {cause}. Restore it from a backup.", "damaged_release")
