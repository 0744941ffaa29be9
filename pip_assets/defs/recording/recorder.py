"""Brings a Dagster instance in line with the store. Doing so twice adds nothing."""

import uuid
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path

from filelock import FileLock

from pip_assets.defs import graph
from pip_assets.defs.events import MATERIALIZATION, OBSERVATION, Event, version_tags
from pip_assets.defs.internals.database import Database
from pip_assets.defs.internals.event_log import EventLog, Keys
from pip_assets.defs.recording import inventories
from pip_assets.defs.recording.active_run import ActiveRun
from pip_assets.defs.recording.checks import Checks
from pip_assets.defs.recording.cursor import Cursor, changed_since, country_of
from pip_assets.defs.recording.from_store import FromStore
from pip_assets.defs.recording.shown import Shown
from pip_assets.defs.recording.table_files import table_observations
from pip_assets.engine.project import Project
from pip_assets.engine.results.invariants import check_invariants
from pip_assets.engine.results.run_log import latest_controls
from pip_assets.engine.step import Key
from pip_assets.model.ids import is_survey_id
from pip_assets.store.state import State

_CURSOR_KEY = "pip_assets/cursor"
_LOCK_SECONDS = 600
# It bounds the memory, and each transaction: the webserver and the daemon write to the same database.
_PARTITIONS_AT_ONCE = 500


def home_lock(home: Path) -> FileLock:
    """Two recorders at once would both write what is missing."""
    return FileLock(home / "pip-assets.lock", timeout=_LOCK_SECONDS, is_singleton=True)


class Recorder:
    """An active run's events are yielded, and each must be stored before the next is asked for.

    Any others are written in bulk. If they tell of work, they appear as a finished run of `job_name`.
    """

    def __init__(self, project: Project, database: Database, job_name: str = "pip_assets_replay") -> None:
        self.cursor = Cursor()
        self._project, self._log, self._job_name = project, EventLog(database), job_name
        self._run_id, self._results, self._updated = "", Counter[str](), 0

    def record(self, *, state: State | None = None, was_whole: bool = False) -> None:
        """Shows the work done since the last time. `was_whole` says that it was a run of everything.

        `state` is that of a writer in this process, and is used unless the manifest has moved past it.
        """
        list(self.events(ActiveRun(set(), ()), state, was_whole=was_whole))

    def catch_up(self) -> int:
        """Also notices edits and deleted events, and runs the slow checks. Counts the partitions updated."""
        list(self.events(ActiveRun(set(), ()), everything=True))
        return self._updated

    def progress(self, run: ActiveRun, state: State) -> Iterator[Event]:
        """Of the partitions that a run has finished with so far."""
        with home_lock(self._log.home):
            changed = changed_since(self._project.store.manifest, self.cursor)
            self.cursor = Cursor(changed.number, changed.token)
            store = FromStore(self._project, state, changed.countries)
            for scope in graph.SCOPES:
                assets = [asset for asset in graph.assets_of(scope) if asset.name in run.assets]
                keys = (key for key in self._keys(scope, changed.countries) if key in run.keys)
                done = [key for key in keys if key and not any(store.stale(asset, key) for asset in assets)]
                yield from self._show(scope, done, store, Checks(store, False), run)
            self._end_bulk_run()

    def events(
        self, run: ActiveRun, state: State | None = None, *, everything: bool = False, was_whole: bool = False
    ) -> Iterator[Event]:
        """Of a run that has ended, and of all else that has changed since the cursor."""
        project, log = self._project, self._log
        with home_lock(log.home):
            cursor = Cursor.parse(log.value(_CURSOR_KEY))
            self.cursor = cursor = cursor if cursor.last_event <= log.last_id() else Cursor()
            # Before the state is read, so that the cursor is never ahead of what was shown.
            changed, checked = changed_since(project.store.manifest, cursor), cursor.checked
            has_news = checked != log.last_id() or not changed.is_empty
            slow_checks = bool(run.assets) or (everything and has_news)
            if everything or run.keys or not changed.is_empty:
                if state is None or state.number < changed.number:
                    state = project.store.read()
                # Any survey that is left out of date makes the world's figures so.
                everything |= not was_whole and any(s.keyed_by.scope is not Key.SURVEY for s in project.steps)
                countries = None if everything else changed.countries
                countries = None if countries is None else {"", *countries, *map(country_of, run.keys)}
                store = FromStore(project, state, countries, was_whole)
                checks = Checks(store, slow_checks or run.checks_asset("estimates"))
                self._register(store)
                yield from self._report(list(table_observations(project, log)), run)
                for scope in graph.SCOPES:
                    yield from self._show(scope, self._keys(scope, countries), store, checks, run)
                self._end_bulk_run()
                slow_checks = slow_checks and not project.store.writer_at_work(state)
                yield from self._show_inventories(state, slow_checks, run)
                checked = log.last_id() if slow_checks and everything else checked
                if store.table_error:  # Their staleness is yet to be shown.
                    return
            self.cursor = Cursor(changed.number, changed.token, log.last_id(), checked)
            if self.cursor != cursor:
                log.set_value(_CURSOR_KEY, self.cursor.text())

    def _keys(self, scope: Key, countries: set[str] | None = None) -> list[str | None]:
        """Without any that were added by hand and name no survey."""
        keys = [None] if scope is Key.NOTHING else self._log.partitions(scope.value)
        wanted = (key for key in keys if countries is None or country_of(key) in countries)
        return [key for key in wanted if scope is not Key.SURVEY or is_survey_id(str(key))]

    def _register(self, store: FromStore) -> None:
        """Sorted, since a ranged run follows the order of registration."""
        known = self._log.partitions(Key.SURVEY.value)
        self._log.add_partitions(Key.SURVEY.value, new := sorted(store.held.keys() - set(known)))
        if Key.COUNTRY in graph.SCOPES:
            countries = set(map(country_of, self._keys(Key.SURVEY))) - set(self._keys(Key.COUNTRY))
            self._log.add_partitions(Key.COUNTRY.value, sorted(countries))
        if new or not self._log.latest(graph.CATALOG, MATERIALIZATION, [None]):
            metadata = {"partitions": len(known) + len(new), "new": len(new)}
            tags = version_tags(graph.CATALOG_VERSION, graph.UNVERSIONED, {})
            catalog = Event(MATERIALIZATION, graph.CATALOG, None, "Registered surveys.", metadata, tags)
            self._log.append([catalog])

    def _show(
        self, scope: Key, keys: Keys, store: FromStore, checks: Checks, run: ActiveRun
    ) -> Iterator[Event]:
        assets = graph.assets_of(scope)
        self._tags = {"pip_assets/manifest_version": str(store.state.number), "dagster/max_retries": "0"}
        for start in range(0, len(keys), _PARTITIONS_AT_ONCE):
            some = keys[start : start + _PARTITIONS_AT_ONCE]
            shown = Shown(self._log, self._project.store, assets, some)
            for asset in assets:
                found = {key: store.partition(asset, key, shown.partition(asset, key)) for key in some}
                wanted = [each for key in some if (each := run.ending(asset, key, found[key], store))]
                if not asset.is_shown_with(self._project.steps):
                    # Green would suggest a world figure, so only answer a run, or replace an earlier result.
                    wanted = [each for each in wanted if run.owes(each) or shown.partition(asset, each.key)]
                updates = [events for each in wanted if (events := shown.events_for(each, run.owes(each)))]
                self._updated += len(updates)
                shown.read_again(asset.name, (yield from self._send(updates, run)))
                results = []
                for each in wanted:
                    is_owed = run.owes(each, is_check=True)
                    for check in checks.of(each, read_tables=is_owed and asset.name not in run.assets):
                        is_asked = is_owed and (asset.name, check.name) in run.checks
                        results.append(shown.check_events(asset.name, each.key, check, is_asked))
                yield from self._send(list(filter(None, results)), run)

    def _send(self, updates: list[list[Event]], run: ActiveRun) -> Generator[Event, None, list[Event]]:
        """Each update is one partition's events. Returns them all once they are stored."""
        own, others = list[Event](), list[Event]()
        for events in updates:
            (own if run.takes(events) else others).extend(events)
        if results := Counter(event.kind for event in others if event.is_result):
            start = [] if self._run_id else [Event("PIPELINE_START", description="Work done elsewhere.")]
            self._run_id, self._results = self._run_id or str(uuid.uuid4()), self._results + results
            self._log.save_run(self._run_id, self._job_name, self._status(), self._tags)
            others = start + others
        self._log.append(others, self._run_id, self._run_id and self._job_name)
        yield from own
        return own + others

    def _status(self) -> str:
        return "FAILURE" if self._results[OBSERVATION] else "SUCCESS"

    def _end_bulk_run(self) -> None:
        if self._run_id:
            done, failed = self._results[MATERIALIZATION], self._results[OBSERVATION]
            summary = f"Partitions of all stages: {done:,} built or skipped, {failed:,} failed."
            end = Event(f"PIPELINE_{self._status()}", description=summary)
            self._log.append([end], self._run_id, self._job_name)
        self._run_id, self._results = "", Counter()

    def _show_inventories(self, state: State, with_invariants: bool, run: ActiveRun) -> Iterator[Event]:
        project = self._project
        shown = Shown(self._log, project.store, graph.INVENTORIES.values(), [None])
        written = {each.asset.name: each for each in inventories.written_inventories(project, state)}
        updates = [event for each in written.values() for event in shown.events_for(each)]
        yield from self._report(updates, run)
        for event in updates:
            shown.read_again(event.asset, [event])
        checks = [
            *(inventories.control_checks(latest_controls(project.store)) if updates else ()),
            *(inventories.invariant_checks(check_invariants(project, state)) if with_invariants else ()),
        ]
        results = (shown.check_events(name, None, check) for name, check in checks if name in written)
        yield from self._report([event for events in results for event in events], run)

    def _report(self, events: list[Event], run: ActiveRun) -> Iterator[Event]:
        """Within a run even these go through Dagster's API."""
        if run.keys:
            yield from events
        else:
            self._log.append(events)
