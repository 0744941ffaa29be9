"""Brings Dagster up to date with the store, whoever did the work. Doing so twice adds nothing."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import dagster as dg
from filelock import FileLock

from pip_assets.auxiliary.files import find_tables
from pip_assets.defs import graph, history, partitions
from pip_assets.defs.checks import Checks
from pip_assets.defs.history import AssetEvent
from pip_assets.defs.inventory_events import INVENTORIES, control_checks, inventory_events
from pip_assets.defs.outlook import Outlook
from pip_assets.defs.release_events import release_events
from pip_assets.defs.reporting import Reporter
from pip_assets.defs.results import Results
from pip_assets.defs.runless import Runless
from pip_assets.defs.stale_list import StaleList
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import PipAssetsError, StoreError, TableError
from pip_assets.model.nodes import digest
from pip_assets.surveys.project import Project

_LOCK_SECONDS = 3600
_PARTITIONS_AT_ONCE = 100


class CaughtUp(NamedTuple):
    materializations: int
    events: int
    cursor: str  # Empty if the time ran out first.
    error: str  # Why nothing could be planned, if so.


def catch_up(
    instance: dg.DagsterInstance,
    project: Project,
    catalog: Catalog | None = None,
    *,
    cursor: str | None = None,
    seconds: float = math.inf,
) -> CaughtUp:
    """Reports what Dagster lacks, as events that belong to no run.

    Given the `cursor` of an earlier call, it reads the partitions' events only if something has changed.
    After `seconds` it leaves the rest for another call.
    """
    reporter, deadline = Reporter(instance), monotonic() + seconds
    with home_lock(instance.root_directory), _noting_interruption(reporter), Runless(instance) as runless:
        outlook = Outlook(read_results(instance, project), catalog)
        partitions.add_new(instance, outlook)
        partitions.remove_unwanted(instance, outlook)
        now = _cursor(instance, outlook)
        batches = [_table_observations(instance, project), release_events(instance, project)]
        if now != cursor or reporter.checks_all:
            batches += [*_batches(reporter, outlook), overview_events(reporter, outlook)]
        for batch in batches:
            if reporter.materialized and monotonic() > deadline:
                now = ""
                break
            for event in batch:
                runless.report(event)
        else:
            reporter.checks_all = False
    return CaughtUp(len(reporter.materialized), runless.count, now, outlook.error)


@contextmanager
def _noting_interruption(reporter: Reporter) -> Iterator[None]:
    """Checks are stored after their materializations, so a call that is killed in between loses them."""
    note = Path(reporter.instance.root_directory) / "pip-assets.reporting"
    reporter.checks_all = note.exists()
    note.touch()
    try:
        yield
    except PipAssetsError:  # Such as a store that cannot be read.
        if not (reporter.checks_all or reporter.materialized):
            note.unlink()
        raise
    if not reporter.checks_all:  # Else the time ran out first.
        note.unlink()


def home_lock(home: str | Path) -> FileLock:
    """Two processes that catch up at once would both report what is missing."""
    return FileLock(Path(home) / "pip-assets.lock", timeout=_LOCK_SECONDS, is_singleton=True)


def read_results(instance: dg.DagsterInstance, project: Project) -> Results:
    """Also wipes Dagster's record of the assets if their store has been deleted or replaced."""
    try:
        state = project.store.read()
    except StoreError as error:
        # If the folder above it is gone or empty too, a drive is more likely disconnected.
        if error.error_type == "store_missing" and any(project.known_store.path.parent.glob("*")):
            _wipe_if_of_another_store(instance, "")
        raise
    _wipe_if_of_another_store(instance, state.store_id)
    return Results(project, state)


def step_events(reporter: Reporter, outlook: Outlook) -> Iterator[AssetEvent]:
    for batch in _batches(reporter, outlook):
        yield from batch


def overview_events(
    reporter: Reporter, outlook: Outlook, without: Collection[str] = ()
) -> Iterator[AssetEvent]:
    """Of the inventories and the list of stale surveys. A run is to materialize those in `without`."""
    instance = reporter.instance
    yield from inventory_events(reporter, outlook.results, without)
    if graph.STALE_SURVEYS not in without:
        listed, built = (
            StaleList(instance, outlook),
            history.last_materialization(instance, graph.STALE_SURVEYS),
        )
        events = filter(None, [built, history.last_observation(instance, graph.STALE_SURVEYS)])
        if not history.has_metadata(
            max(events, key=lambda e: e.storage_id, default=None), "version_id", listed.version
        ):
            yield dg.AssetObservation(graph.STALE_SURVEYS, listed.summary, listed.metadata())
            yield from (check.evaluation(graph.STALE_SURVEYS, None, built) for check in listed.checks())


def _batches(reporter: Reporter, outlook: Outlook) -> Iterator[Iterator[AssetEvent]]:
    results, checks = outlook.results, Checks(outlook.results)

    def events(assets: list[graph.StepAsset], keys: list[graph.PartitionKey]) -> Iterator[AssetEvent]:
        for asset in assets:
            yield from reporter.materializations(results, asset, keys, outlook)
            yield from reporter.observations(outlook, asset, keys)
            yield from reporter.evaluations(results, checks, asset, keys)

    for scope in graph.SCOPES:
        keys = partitions.registered(reporter.instance, scope)
        for start in range(0, len(keys), _PARTITIONS_AT_ONCE):
            yield events(graph.assets_of(scope), keys[start : start + _PARTITIONS_AT_ONCE])


def _wipe_if_of_another_store(instance: dg.DagsterInstance, store_id: str) -> None:

    def is_foreign(event: history.Recorded) -> bool:
        if "store_id" in event.metadata:
            return bool(event.metadata["store_id"] != store_id)
        # Installs that named no store also invented events. One that a person reported has neither label.
        return any(label.startswith(("version_id", "status")) for label in event.metadata)

    of_steps = [name for asset in graph.ASSETS for name in (asset.name, asset.inputs_name)]
    last = filter(None, (history.last_materialization(instance, name) for name in of_steps))
    if any(map(is_foreign, last)):
        releases = graph.CANDIDATE, graph.FROZEN, graph.PROMOTED
        names = [graph.CATALOG, graph.STALE_SURVEYS, *of_steps, *INVENTORIES, *releases]
        instance.wipe_assets([dg.AssetKey(name) for name in names])


def _cursor(instance: dg.DagsterInstance, outlook: Outlook) -> str:
    """Changes with the store, with any input, and when Dagster gains or loses a run or a materialization."""
    state = outlook.results.state
    last = (history.last_materialization(instance, asset.name) for asset in graph.ASSETS)
    return digest(
        [
            [state.store_id, state.number, outlook.error, outlook.work, outlook.retiring],
            list(outlook.changed_inputs.items()),
            [check.description for _, check in control_checks(outlook.results)],
            outlook.results.project.decision_rows if not outlook.error else None,
            [event and event.storage_id for event in last],
            [instance.get_runs_count(), instance.get_runs_count(partitions.UNFINISHED_RUNS)],
        ]
    )


def _table_observations(instance: dg.DagsterInstance, project: Project) -> Iterator[AssetEvent]:
    """Which file each of the world's tables is read from, and when it was saved."""
    used = {name for step in project.steps for name in step.table_assets if name in graph.TABLES}
    with suppress(TableError, OSError):  # The list of stale surveys says what is wrong.
        for name, path in find_tables(project.path(project.settings.auxiliary), None)[0].items():
            saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            if name in used and not history.has_metadata(
                history.last_observation(instance, name), "saved_at", saved.timestamp()
            ):
                description = f"{path.name} was saved on {saved:%Y-%m-%d at %H:%M:%S} UTC."
                metadata: dict[str, Any] = {
                    "path": dg.MetadataValue.path(path),
                    "saved_at": dg.MetadataValue.timestamp(saved),
                }
                yield dg.AssetObservation(name, description, metadata)
