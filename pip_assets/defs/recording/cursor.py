"""How far into the manifest a Dagster instance has been brought, and what has changed since."""

import msgspec
from msgspec import Struct

from pip_assets.defs.recording.releases import folder_version
from pip_assets.engine.step import WORLD
from pip_assets.model.errors import NewerFormatError
from pip_assets.model.nodes import digest
from pip_assets.store.manifest import Manifest
from pip_assets.surveys.project import Project

FORMAT_VERSION = 1


class Cursor(Struct, frozen=True):
    number: int = 0
    token: str = ""  # Of that segment's writer, so another store or a restored one is told apart.
    last_event: int = 0  # An event log that ends before this one has been replaced.
    checked: int = 0  # The last event when the slow checks were last run.
    context: str = ""  # A digest of the settings, decisions and releases, which the manifest does not hold.
    unsettled: list[str] = []  # The countries whose colours can change while the manifest does not.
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


class Changed(Struct, frozen=True):
    """What the manifest has gained, up to the segment with this number and token."""

    number: int
    token: str
    countries: set[str] | None  # None for all of them. An inventory or the world counts as "".

    @property
    def is_empty(self) -> bool:
        return self.countries == set()


def changed_since(manifest: Manifest, cursor: Cursor) -> Changed:
    last = manifest.segment(cursor.number) if cursor.number else None
    if last is None or last.token != cursor.token:
        return _everything(manifest)
    countries = set[str]()
    for segment in manifest.history(after=cursor.number):
        if segment.lost or segment.number != last.number + 1:
            return _everything(manifest)
        new, last = segment.changes, segment
        keys = (*(*new.receipts, *new.failures, *new.skips, *new.retired, *new.decisions),)
        # A key ends in its entity, after any inventory, survey or stage.
        countries |= {country_of(key.replace(":", "/").rpartition("/")[2]) for key in keys}
        countries |= {""} if new.tables else set()
    return Changed(last.number, last.token, countries)


def country_of(entity_id: str | None) -> str:
    return "" if entity_id in (None, WORLD) else str(entity_id)[:3].upper()


def _everything(manifest: Manifest) -> Changed:
    last = next(filter(None, map(manifest.segment, reversed(manifest.numbers()[0]))), None)
    return Changed(last.number, last.token, None) if last else Changed(0, "", None)


def context_of(project: Project) -> str:
    steps = [step.name for step in project.steps]
    return digest([project.settings.model_dump_json(), project.decision_rows, steps, folder_version(project)])
