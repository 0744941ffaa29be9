"""What the source lists, for planning. A folder is read each time; a server's last answer is kept."""

from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pip_assets.defs.internals.event_log import EventLog
from pip_assets.model.catalog import SIZE_AND_TIME, Catalog, CatalogEntry
from pip_assets.model.errors import PipAssetsError
from pip_assets.runs.preflight import discover
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import held_in
from pip_assets.surveys.request import Request

_KEY = "pip_assets/source"


class _Difference(Struct, frozen=True):
    """A file that was new, changed or gone. It counts until the store acquires that survey again."""

    listed: CatalogEntry | None
    held: str | None  # The version_id of the survey's acquisition at the time.


def look_at_source(project: Project, state: State, log: EventLog) -> Catalog | None:
    if project.settings.source.type == "folder":
        with suppress(PipAssetsError):  # A run or a sensor's tick says what is wrong.
            listed = discover(project, Request(), state)
            remember(project, state, log, listed)
            return listed
    return remembered(project, state, log)


def remember(project: Project, state: State, log: EventLog, catalog: Catalog | None) -> None:
    """None says that the store holds what the source lists."""
    held, differences = held_in(state, project.settings.inventory), {}
    for name in sorted(held.keys() | catalog.entries.keys()) if catalog else ():
        assert catalog
        entry, own = catalog.entries.get(name), held.get(name)
        if name not in catalog.waiting and not (entry and own and entry.is_same_file(own.facts.entry)):
            compared = {k: v for k, v in entry.columns.items() if k in SIZE_AND_TIME} if entry else {}
            listed = replace(entry, columns=compared) if entry else None
            differences[name] = _Difference(listed, own.version_id if own else None)
    if (text := msgspec.json.encode(differences).decode()) != (log.value(_KEY) or "{}"):
        log.set_value(_KEY, text)


def remembered(project: Project, state: State, log: EventLog) -> Catalog | None:
    """None if the source cannot be set up, as without a token. Then only the files held are planned."""
    try:
        _ = project.source
    except PipAssetsError:
        return None
    held = held_in(state, project.settings.inventory)
    entries: dict[str, CatalogEntry | None] = {name: each.facts.entry for name, each in held.items()}
    for name, each in msgspec.json.decode(log.value(_KEY) or "{}", type=dict[str, _Difference]).items():
        if each.held == (held[name].version_id if name in held else None):
            entries[name] = each.listed
    return Catalog({name: entry for name, entry in entries.items() if entry})
