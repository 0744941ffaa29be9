"""The interface of a source: listing survey files and fetching them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from pip_assets.model.findings import Finding

DATASET_MARK = "dataset "  # Starts the checksum of a survey that a dataset file describes.
DATASET_FAILED = "dataset_failed"  # The code of a finding about a dataset that fails without a survey_id.
SIZE_AND_TIME = ("FileSize", "Timestamp")  # Columns of a server's catalog.


class CatalogEntry(Struct, frozen=True, omit_defaults=True):
    """One survey file. `survey_id` always parses."""

    survey_id: str
    file_name: str
    checksum: str  # Empty for a new file in a folder: it is hashed while it is copied.
    location: str = ""  # A folder's relative path, with forward slashes.
    stamp: str = ""  # A folder's size and time for `checksum`; empty when too recent to trust.
    columns: dict[str, str] = {}  # The server's own columns, as listed.

    @property
    def is_dataset(self) -> bool:
        return self.checksum.startswith(DATASET_MARK)

    @property
    def is_on_a_server(self) -> bool:
        return bool(self.columns)

    def changes_since(self, earlier: "CatalogEntry") -> dict[str, tuple[str, str]]:
        """The old and new size or time that a server lists. Its checksum can be the same for any file."""
        pairs = {name: (earlier.columns.get(name), self.columns.get(name)) for name in SIZE_AND_TIME}
        return {name: (old, new) for name, (old, new) in pairs.items() if old and new and old != new}

    def is_same_file(self, earlier: "CatalogEntry") -> bool:
        """As far as the listing shows."""
        return self.checksum == earlier.checksum and not self.changes_since(earlier)


class Catalog(Struct, frozen=True):
    entries: dict[str, CatalogEntry]  # By survey_id; never empty.
    waiting: frozenset[str] = frozenset()  # Entries that are still being copied.
    findings: tuple[Finding, ...] = ()  # Such as files that are not named as surveys.
    kept: frozenset[str] = frozenset()  # Pinned entries that only the store still has.
    sizes: dict[str, int] = {}  # In bytes, of the files that any process of this machine can fetch.


class Sink(Protocol):
    """Receives a fetched file. Its failures are `StoreError`s, which sources do not catch."""

    def write(self, chunk: bytes | memoryview) -> None: ...

    def restart(self) -> None:
        """Drop what was written, before another attempt."""

    def sha256(self) -> str:
        """The hash of what was written."""

    def flushed_path(self) -> Path:
        """The file that holds what was written, so that it can be checked before it is accepted."""


class Source(Protocol):
    """Lists and fetches survey files. Safe to call from several threads."""

    def discover(self, known: Mapping[str, CatalogEntry], *, rehash: bool = False) -> Catalog:
        """List the files; `known` holds the entries as last recorded.

        Raises `CatalogError` or `TokenError`.
        """

    def delivers(self, module: str) -> bool:
        """Whether files of this module are fetched."""

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        """Write the file to `sink` and return its entry as delivered.

        Raises a `SurveyError` or `TokenError`.
        """

    def stop(self) -> None:
        """Make fetches that are under way give up soon."""
