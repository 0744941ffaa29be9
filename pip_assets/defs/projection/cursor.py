"""How far into the manifest a Dagster instance has been brought, and what has changed since."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from pip_assets.model.errors import NewerFormatError
from pip_assets.store.manifest import Manifest
from pip_assets.store.receipts import Changes

FORMAT_VERSION = 1


class Cursor(Struct, frozen=True):
    number: int = 0
    token: str = ""  # Of that segment's writer, so another store or a restored one is told apart.
    last_event: int = 0  # An event log that ends before this one has been replaced.
    checked: int = 0  # The last inventory event that the blocking checks were run for.
    files: list[str] = []  # The home's SQLite files, where the cursor is kept outside them.
    format_version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, text: str | bytes | None) -> "Cursor":
        """A missing or damaged one only means that everything is compared."""
        try:
            cursor = msgspec.json.decode(text or "{}", type=cls)
        except msgspec.DecodeError:
            return cls()
        if cursor.format_version > FORMAT_VERSION:
            raise NewerFormatError("A later pip-assets wrote to this Dagster instance. Upgrade pip-assets.")
        return cursor

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


class News(Struct, frozen=True):
    number: int
    token: str
    stems: set[str] | None  # Of the surveys concerned. None for all of them.
    tables_changed: bool = False

    @property
    def is_empty(self) -> bool:
        return self.stems == set() and not self.tables_changed


def stem(entity_id: str) -> str:
    """Country, year and acronym: what a survey's versions and its pip_ids have in common."""
    return "_".join(entity_id.upper().split("_", 3)[:3])


def news_since(manifest: Manifest, cursor: Cursor) -> News:
    last = manifest.segment(cursor.number) if cursor.number else None
    if last is None or last.token != cursor.token:
        return _everything(manifest)
    stems, tables_changed = set[str](), False
    for segment in manifest.history(after=cursor.number):
        if segment.lost or segment.number != last.number + 1:
            return _everything(manifest)
        stems.update(map(stem, _entities(segment.changes)))
        tables_changed, last = tables_changed or bool(segment.changes.tables), segment
    return News(last.number, last.token, stems, tables_changed)


def _everything(manifest: Manifest) -> News:
    last = next(filter(None, map(manifest.segment, reversed(manifest.numbers()[0]))), None)
    return News(last.number, last.token, None) if last else News(0, "", None)


def _entities(changes: Changes) -> Iterator[str]:
    yield from (key.partition("/")[2] for key in (*changes.acquisitions, *changes.retired))
    yield from (key.partition(":")[2] for key in changes.failures)
    yield from (*changes.validations, *changes.clean, *changes.metadata, *changes.deflate, *changes.skips)
