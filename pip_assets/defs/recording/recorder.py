"""Brings a Dagster instance in line with the store. Doing so twice adds nothing."""

import uuid
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from pip_assets.defs import graph
from pip_assets.defs.events import MATERIALIZATION, OBSERVATION, Check, Event, version_tags
from pip_assets.defs.internals.database import Database
from pip_assets.defs.internals.event_log import EventLog, Keys
from pip_assets.defs.recording import inventories, releases, source_files
from pip_assets.defs.recording.active_run import ActiveRun
from pip_assets.defs.recording.checks import Checks
from pip_assets.defs.recording.cursor import Cursor, changed_since, context_of, country_of
from pip_assets.defs.recording.from_store import FromStore
from pip_assets.defs.recording.shown import Shown
from pip_assets.defs.recording.stale_list import check_of, stale_list
from pip_assets.defs.recording.table_files import table_observations
from pip_assets.engine.step import Key
from pip_assets.inventories.invariants import check_invariants
from pip_assets.model.catalog import Catalog
from pip_assets.model.ids import is_survey_id
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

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
        self._tags = {"dagster/max_retries": "0"}

    def record(self, *, state: State | None = None, was_whole: bool = False) -> None:
        """Shows the work done since the last time, and what is stale now.

        `was_whole` says that the work was a run of everything, which leaves nothing else to look for.
        `state` is that of a writer in this process, and is used unless the manifest has moved past it.
        """
        list(self.events(ActiveRun(set(), ()), state, was_whole=was_whole))

    def record_earlier_work(self) -> None:
        """So that a run which is starting is not credited with it."""
        if not changed_since(self._project.store.manifest, self._stored_cursor()).is_empty:
            self.record()
        else:
            self.cursor = self._stored_cursor()

    def catch_up(self, listed: Catalog | None = None) -> int:
        """Also notices deleted events, and runs the slow checks. Counts the partitions updated.

        `listed` is the source's catalog, if it has just been asked.
        """
        if listed:
            source_files.remember(self._project, self._project.store.read(), self._log, listed)
        list(self.events(ActiveRun(set(), ()), everything=True))
        return self._updated

    def look(self, state: State) -> FromStore:
        """Plans everything."""
        return FromStore(
            self._project, state, source_files.look_at_source(self._project, state, self._log), None
        )

    def progress(self, run: ActiveRun, state: State) -> Iterator[Event]:
        """Of the partitions that a run has finished with so far."""
        with home_lock(self._log.home):
            changed = changed_since(self._project.store.manifest, self.cursor)
            self.cursor = Cursor(changed.number, changed.token)
            catalog = source_files.remembered(self._project, state, self._log)
            store = FromStore(self._project, state, catalog, changed.countries)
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
            self.cursor = cursor = self._stored_cursor()
            # Before the state is read, so that the cursor is never ahead of what was shown.
            changed, context = changed_since(project.store.manifest, cursor), context_of(project)
            slow_checks = bool(run.assets) or (
                everything
                and (cursor.checked != log.last_id() or not changed.is_empty or context != cursor.context)
            )
            countries = None
            if not everything and changed.countries is not None and context == cursor.context:
                attempted = (*run.keys, *log.attempted_since(cursor.last_event))
                countries = {*changed.countries, *cursor.unsettled, *map(country_of, attempted)}
            if was_whole and countries == set():
                self._save(replace(cursor, number=changed.number, token=changed.token))
                return
            if state is None or state.number < changed.number:
                state = project.store.read()
            if was_whole:
                source_files.remember(project, state, log, None)
                store = FromStore(
                    project, state, source_files.remembered(project, state, log), countries, True
                )
            else:
                store = self.look(state)
            unsettled = set(map(country_of, (*store.work, *store.retiring)))
            registered = set(map(country_of, self._register(store)))
            countries = None if countries is None else {"", *countries, *unsettled, *registered}
            checks = Checks(store, slow_checks or run.checks_asset("estimates"))
            yield from self._report(list(table_observations(project, log)), run)
            for scope in graph.SCOPES:
                yield from self._show(scope, self._keys(scope, countries), store, checks, run)
            self._end_bulk_run()
            yield from self._show_stale_list(store, run)
            self.show_releases(state, run.spared, run.run_id)
            slow_checks = slow_checks and not project.store.writer_at_work(state)
            controls = list(inventories.control_checks(project, state))
            yield from self._show_inventories(state, controls, slow_checks, run)
            if not store.table_error:  # Or else their staleness is yet to be shown.
                unsettled |= set(map(country_of, run.keys if run.failures else ()))
                # The list has to be whole, and the manifest does not keep these skips.
                unsettled |= set(map(country_of, store.left_unestimated()))
                unsettled |= {""} if inventories.has_outage(controls) else set()
                checked = log.last_id() if slow_checks and everything else cursor.checked
                self._save(Cursor(changed.number, changed.token, 0, checked, context, sorted(unsettled)))

    def show_releases(self, state: State, spared: Collection[str] = (), run_id: str = "") -> None:
        """`spared` names assets that a failing run had planned, and that it has to show again."""
        project = self._project
        with home_lock(self._log.home):
            shown = Shown(self._log, project.store, graph.RELEASES.values(), [None])
            for each in releases.as_they_stand(project):
                name, before = each.asset.name, shown.partition(each.asset, None)
                if each.status == "skipped" and before is None:  # Missing says that better than green.
                    continue
                events = shown.events_for(each, name in spared)
                if name in spared and each.status != "failed":
                    self._log.append(events, run_id, self._job_name)
                else:
                    self._write(events)
                shown.read_again(name, events)
                if name == graph.FROZEN and each.status == "built" and events:
                    results = releases.contract_results(shown, is_new=events[0].is_result)
                    self._log.append(
                        [e for check in results for e in shown.check_events(name, None, check, True)]
                    )
            candidate = shown.partition(graph.RELEASES[graph.CANDIDATE], None)
            is_fresh = candidate and candidate.status == "built" and not candidate.stale
            checked = candidate.metadata.get("version_id") if candidate else None
            if candidate and is_fresh and checked != releases.gates_version(project, state, self._log):
                self._log.append(shown.events_for(replace(candidate, stale=releases.CHECK_AGAIN), True))
            self._end_bulk_run()

    def _stored_cursor(self) -> Cursor:
        cursor = Cursor.parse(self._log.value(_CURSOR_KEY))
        return cursor if cursor.last_event <= self._log.last_id() else Cursor()

    def _save(self, cursor: Cursor) -> None:
        before, self.cursor = self.cursor, replace(cursor, last_event=self._log.last_id())
        if self.cursor != before:
            self._log.set_value(_CURSOR_KEY, self.cursor.text())

    def _keys(self, scope: Key, countries: set[str] | None = None) -> list[str | None]:
        """Without any that were added by hand and name no survey."""
        keys = [None] if scope is Key.NOTHING else self._log.partitions(scope.value)
        wanted = (key for key in keys if countries is None or country_of(key) in countries)
        return [key for key in wanted if scope is not Key.SURVEY or is_survey_id(str(key))]

    def _register(self, store: FromStore) -> list[str]:
        """Returns the new surveys. Sorted, since a ranged run follows the order of registration."""
        known = self._log.partitions(Key.SURVEY.value)
        self._log.add_partitions(Key.SURVEY.value, new := sorted(store.listed - set(known)))
        if Key.COUNTRY in graph.SCOPES:
            countries = set(map(country_of, self._keys(Key.SURVEY))) - set(self._keys(Key.COUNTRY))
            self._log.add_partitions(Key.COUNTRY.value, sorted(countries))
        if new or not self._log.latest(graph.CATALOG, MATERIALIZATION, [None]):
            metadata = {"partitions": len(known) + len(new), "new": len(new)}
            tags = version_tags(graph.CATALOG_VERSION, graph.UNVERSIONED, {})
            catalog = Event(MATERIALIZATION, graph.CATALOG, None, "Registered surveys.", metadata, tags)
            self._log.append([catalog])
        return new

    def _show(
        self, scope: Key, keys: Keys, store: FromStore, checks: Checks, run: ActiveRun
    ) -> Iterator[Event]:
        assets = graph.assets_of(scope)
        self._tags["pip_assets/manifest_version"] = str(store.state.number)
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
        self._write(others)
        yield from own
        return own + others

    def _write(self, others: list[Event]) -> None:
        """Events that are no active run's."""
        if results := Counter(event.kind for event in others if event.is_result):
            start = [] if self._run_id else [Event("PIPELINE_START", description="Work done elsewhere.")]
            self._run_id, self._results = self._run_id or str(uuid.uuid4()), self._results + results
            self._log.save_run(self._run_id, self._job_name, self._status(), self._tags)
            others = start + others
        self._log.append(others, self._run_id, self._run_id and self._job_name)

    def _status(self) -> str:
        return "FAILURE" if self._results[OBSERVATION] else "SUCCESS"

    def _end_bulk_run(self) -> None:
        if self._run_id:
            done, failed = self._results[MATERIALIZATION], self._results[OBSERVATION]
            summary = f"Partitions of all stages: {done:,} built or skipped, {failed:,} failed."
            end = Event(f"PIPELINE_{self._status()}", description=summary)
            self._log.append([end], self._run_id, self._job_name)
        self._run_id, self._results = "", Counter()

    def _show_stale_list(self, store: FromStore, run: ActiveRun) -> Iterator[Event]:
        shown, listed = Shown(self._log, self._project.store, [graph.STALE_LIST], [None]), stale_list(store)
        is_own = graph.STALE in run.assets
        yield from self._report(events := shown.events_for(listed, is_own), run)
        shown.read_again(graph.STALE, events)
        yield from self._report(shown.check_events(graph.STALE, None, check_of(listed), is_own), run)

    def _show_inventories(
        self, state: State, controls: list[tuple[str, Check]], with_invariants: bool, run: ActiveRun
    ) -> Iterator[Event]:
        project = self._project
        shown = Shown(self._log, project.store, graph.INVENTORIES.values(), [None])
        written = {each.asset.name: each for each in inventories.written_inventories(project, state)}
        updates = [
            event
            for each in written.values()
            for event in shown.events_for(each, each.asset.name in run.spared)
        ]
        yield from self._report(updates, run)
        for event in updates:
            shown.read_again(event.asset, [event])
        checks = [
            *controls,
            *(inventories.invariant_checks(check_invariants(project, state)) if with_invariants else ()),
        ]
        results = (
            shown.check_events(name, None, check, name in run.spared)
            for name, check in checks
            if name in written
        )
        yield from self._report([event for events in results for event in events], run)

    def _report(self, events: list[Event], run: ActiveRun) -> Iterator[Event]:
        """Within a run even these go through Dagster's API."""
        if run.assets or run.keys:
            yield from events
        else:
            self._log.append(events)
