"""The manifest versions at which runs ended, and the snapshots that their names stand for."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from msgspec import Struct

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.store.artifacts import ReadOnlyArtifacts
from pip_assets.store.manifest import file_name
from pip_assets.store.state import State
from pip_assets.store.store import Store
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import DEFLATIONS, changes_outputs

CURRENT, PREVIOUS = "current", "previous"


class Version(Struct, frozen=True):
    """The state that one run left."""

    version: int
    ended_at: datetime
    user: str
    deflated: int  # Outputs built or rebuilt.
    retired: int
    failed: int  # Nodes.


def versions(store: Store) -> Iterator[Version]:
    """Newest first. A run that changed no output is left out."""
    last, deflated, retired, failed, has_changed = None, 0, 0, 0, False
    for segment in filter(None, map(store.manifest.segment, reversed(store.manifest.numbers()[0]))):
        last, changes = last or segment, segment.changes
        deflated += sum(map(bool, DEFLATIONS.changed_by(changes).values()))
        retired += sum(map(bool, changes.retired.values()))
        failed += sum(map(bool, changes.failures.values()))
        has_changed |= bool(changes_outputs(changes) or changes.failures or changes.decisions)
        if segment.holder:
            if has_changed:
                yield Version(last.number, last.written_at, segment.holder.user, deflated, retired, failed)
            last, deflated, retired, failed, has_changed = None, 0, 0, 0, False


def whole_state(store: Store, version: int | None = None) -> State:
    """Refuses one in which an earlier receipt may be standing in for a lost one."""
    state = store.read() if version is None else store.manifest.read(version)
    lost = state.newly_lost - (store.read().lost if state.newly_lost and version else set())
    if lost:
        raise NotBuiltError(
            f"The figures are not known to be right: {file_name(min(lost))} in the store is missing or "
            "damaged. `pip-assets run` redoes the work that it recorded.",
            "manifest_damaged",
        )
    return state


def store_snapshot(project: Project, name: str | int) -> StoreSnapshot:
    """`current`, `previous` (before the last run that changed an output), or a version's number."""
    store, text = project.store, str(name).strip().lower()
    if text == CURRENT:
        return StoreSnapshot(CURRENT, project, whole_state(store))
    if text == PREVIOUS:
        if len(latest := list(islice(versions(store), 2))) < 2:
            raise UsageError("There is no previous version, as fewer than two runs have changed an output.")
        text = str(latest[1].version)
    newest = max(store.manifest.numbers()[0], default=0)
    if not (match := re.fullmatch(r"v?([0-9]{1,10})", text)) or int(match[1]) > newest:
        raise UsageError(
            f"There is no version or release named {name}. Give current, previous, or a number up to "
            f"{newest}; `pip-assets versions` lists those at which runs ended."
        )
    state = whole_state(store, int(match[1]))
    # A file that `store gc` has collected is not damage for the next run to repair.
    artifacts, decisions = ReadOnlyArtifacts(store.storage), Decisions(state.decisions.values())
    return StoreSnapshot(f"version {int(match[1])}", project, state, artifacts, decisions=decisions)
