"""Brings a Dagster instance in line with the manifest. Doing so twice adds nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from pip_assets.defs import graph
from pip_assets.defs.internals.database import Database
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.internals.events import RUNLESS, Origin
from pip_assets.defs.projection import tables
from pip_assets.defs.projection.cursor import Cursor, news_since, stem
from pip_assets.defs.projection.display import Display, Entry
from pip_assets.defs.projection.facts import Fact, Status
from pip_assets.defs.projection.live_run import LiveRun
from pip_assets.defs.projection.surveys import GONE, SurveyFacts
from pip_assets.engine.project import Project
from pip_assets.model.ids import is_survey_id
from pip_assets.store.state import State

COMMAND_JOB, REPLAY_JOB = "pip_assets_run", "pip_assets_replay"
_CURSOR_KEY = "pip_assets/cursor"
_LOCK_SECONDS = 600
_EVENTS_PER_TRANSACTION = 500
# A run's status is written before its events, which wait in memory until it is known.
_SURVEYS_PER_RUN = 5000


def home_lock(home: Path) -> FileLock:
    """Two recorders at once would both write what is missing."""
    return FileLock(home / "pip-assets.lock", timeout=_LOCK_SECONDS, is_singleton=True)


class Recorder:
    def __init__(self, project: Project, database: Database, job_name: str = REPLAY_JOB) -> None:
        """Work that no live run owns is shown as a finished run of `job_name`."""
        self.log = EventLog(database)
        self.cursor = Cursor()
        self._project = project
        self._job_name = job_name

    def partitions(self) -> list[str]:
        """Without any that were added by hand and name no survey."""
        return list(filter(is_survey_id, self.log.partitions(graph.PARTITIONS)))

    def register(self, survey_ids: Iterable[str]) -> int:
        """Adds partitions, and returns how many were new."""
        with home_lock(self.log.home):
            return tables.register(self.log, survey_ids)

    def record(
        self,
        *,
        everything: bool = False,
        check: bool = False,
        run: LiveRun | None = None,
        state: State | None = None,
    ) -> int:
        """Returns how many partitions it had something new for.

        It compares the surveys that changed since the cursor; `everything` also notices edited auxiliary
        tables and deleted events. `check` runs the blocking checks if the inventories have changed.
        `state` is that of a writer in this process, and is used unless the manifest has moved past it.
        """
        with home_lock(self.log.home):
            cursor = Cursor.parse(self.log.value(_CURSOR_KEY))
            if cursor.last_event > self.log.last_id():
                cursor = Cursor()
            store, checked, count = self._project.store, cursor.checked, 0
            # Before the state is read, so that the cursor is never ahead of what was shown.
            news = news_since(store.manifest, Cursor() if everything else cursor)
            if not news.is_empty or run or check:
                if state is None or state.number < news.number:
                    state = store.read()
                count = self._show_surveys(SurveyFacts(self._project, state), news.stems, run, state)
                check = check and not store.writer_at_work(state)
                if run is None or run.has_ended:
                    newest = tables.show_tables(self.log, self._project, state, checked if check else None)
                    checked = newest if check else checked
            self.cursor = Cursor(news.number, news.token, self.log.last_id(), checked)
            if self.cursor != cursor:
                self.log.set_value(_CURSOR_KEY, self.cursor.text())
            return count

    def _show_surveys(
        self, facts: SurveyFacts, stems: set[str] | None, run: LiveRun | None, state: State
    ) -> int:
        tables.register(self.log, facts.held)
        ended = run.surveys if run and run.has_ended else ()
        survey_ids = [s for s in self.partitions() if stems is None or s in ended or stem(s) in stems]
        display = Display(self.log, survey_ids)
        return sum(
            self._show_batch(survey_ids[start : start + _SURVEYS_PER_RUN], facts, display, run, state)
            for start in range(0, len(survey_ids), _SURVEYS_PER_RUN)
        )

    def _show_batch(
        self, survey_ids: list[str], facts: SurveyFacts, display: Display, run: LiveRun | None, state: State
    ) -> int:
        ended = run.surveys if run and run.has_ended else ()
        live, others = defaultdict[str, list[Entry]](list), defaultdict[str, list[Entry]](list)
        verdicts = []
        for survey_id in survey_ids:
            for fact in _facts_of(survey_id, facts, display, run):
                entry = display.entry_for(fact, repeat=bool(run and run.owes(fact)))
                # Only a run that fails turns a partition red, and it fails for its own targets alone.
                is_own = run and survey_id in run.surveys and (fact.asset in run.assets or not fact.is_red)
                if entry:
                    (live if is_own else others)[fact.asset].append(entry)
                    if run and run.targets(fact.asset, survey_id):
                        run.shown[fact.asset, survey_id] = fact
                if run and survey_id in ended and fact.asset in run.checked_assets and not (entry and is_own):
                    verdicts.append(fact)
        statuses = Counter(e.fact.status for a in graph.STAGE_OF for e in others[a] if not e.cached)
        origin = self._origin_of_others(statuses, state)
        for asset in graph.DEPENDENCIES:
            self._write(display, origin, others[asset])
            if run:
                self._write(display, run.origin, live[asset])
        if run:
            display.write_verdicts(run.origin, verdicts)
        if origin != RUNLESS:
            summary = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
            self.log.end_run(origin, bool(statuses["failed"]), f"Partitions of all stages: {summary}.")
        return sum(map(len, (*live.values(), *others.values())))

    def _write(self, display: Display, origin: Origin, entries: list[Entry]) -> None:
        """In short transactions, since the webserver and the daemon write to the same database."""
        for start in range(0, len(entries), _EVENTS_PER_TRANSACTION):
            with self.log.transaction():
                display.write(origin, entries[start : start + _EVENTS_PER_TRANSACTION])

    def _origin_of_others(self, statuses: Counter[Status], state: State) -> Origin:
        """Looking at the auxiliary tables is no run."""
        if not statuses:
            return RUNLESS
        tags = {"pip_assets/manifest_version": str(state.number), "dagster/max_retries": "0"}
        return self.log.add_finished_run(self._job_name, bool(statuses["failed"]), tags)


def _facts_of(survey_id: str, facts: SurveyFacts, display: Display, run: LiveRun | None) -> Iterator[Fact]:
    known = {fact.asset: fact for fact in facts.of(survey_id)}
    if survey_id not in facts.held and display.status("acquired", survey_id) in ("built", "failed"):
        known |= {asset: facts.skipped(asset, survey_id, GONE) for asset in graph.STAGE_OF}
    for asset in graph.DEPENDENCIES:
        fact = known.get(asset)
        if fact := run.settle(asset, survey_id, fact, facts, display.status) if run else fact:
            yield fact
