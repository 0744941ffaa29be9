"""One run, from taking the lease to writing the log. Every way in ends up here."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.engine.execution.checkpoints import Checkpoints, Observer
from pip_assets.engine.execution.executor import Executor
from pip_assets.inventories.copies import not_published, publish
from pip_assets.inventories.run_log import RunLog, Started
from pip_assets.model.catalog import DATASET_FAILED, Catalog
from pip_assets.model.errors import BootstrapNeededError, CatalogError, StoreError, TokenError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import Problem, RunResult
from pip_assets.quality import controls
from pip_assets.quality.controls import Checked
from pip_assets.runs.outcomes import Tally
from pip_assets.runs.preflight import discover, mass_retirement, provenance_message, warnings_about
from pip_assets.runs.store_access import limit_store_access
from pip_assets.runs.warnings import notices
from pip_assets.store.receipts import Changes, Tombstone, new_id, now
from pip_assets.store.state import State
from pip_assets.store.writer import Writer, writing
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.planner import Context, Planner, context_of
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import VALIDATIONS, held_in
from pip_assets.surveys.request import Request
from pip_assets.surveys.scope import phases
from pip_assets.surveys.settled import Settled

Checkpointing = Generator[State, None, RunResult]


def run(project: Project, request: Request, observer: Observer | None = None) -> RunResult:
    """Bad arguments, set-up errors and interrupts raise; any other error comes back in the result."""
    return finish(start_run(project, request, observer))[0]


def start_run(project: Project, request: Request, observer: Observer | None = None) -> Checkpointing:
    """A run that yields the manifest's state after each checkpoint, and returns its result."""
    project.require_release()
    context = context_of(project, request, Decisions([]))
    if not context.stages:
        raise UsageError("No stage was selected. Name one with --only, or leave it out.")
    # Touched now, so that a missing token or table is refused before anything is written.
    _ = project.source if "acquire" in context.stages else None
    _ = project.decision_rows
    settled = Settled(project, request)
    # A run that may wait reads the tables afterwards, lest it undo newer work with older values.
    if context.builds and not request.wait_seconds:
        settled.require_readable_tables()
    return _Run(project, context, settled, observer or Observer()).perform()


def finish(running: Checkpointing) -> tuple[RunResult, State | None]:
    """The result, and the state that it left if it committed anything."""
    state = None
    try:
        while True:
            state = next(running)
    except StopIteration as end:
        return end.value, state


class _Run:
    def __init__(self, project: Project, context: Context, settled: Settled, observer: Observer) -> None:
        self._settled = settled
        self._project, self._request, self._observer = project, context.request, observer
        self._stages, self._inventory, self._builds = context.stages, context.inventory, context.builds
        self._tally = Tally(project.steps, self._stages, artifacts=not_published(self._inventory).facts)
        self._started = Started(new_id(), now(), self._stages, project.settings.release_name)
        self._log: RunLog | None = None
        self._state = State()
        self._retired_before: dict[str, Tombstone] = {}
        self._totals: dict[Stage, int] = {}
        self._warnings: list[Finding] = list(project.warnings)
        self._checks: list[Checked] = []
        self._remote = project.settings.source.type == "datalibweb"

    def perform(self) -> Checkpointing:
        lease_seconds = self._project.settings.lease_seconds
        kinds = [step.stores for step in self._project.steps if step.stores]
        try:
            store = self._project.store
            state = store.read()
            lost = set(state.newly_lost)
            if state.unaccounted and not self._request.bootstrap and self._builds:
                with suppress(CatalogError, TokenError):  # Reported below, by the run itself.
                    self._planner(state, discover(self._project, self._request, state))
            with writing(store, "a run", lease_seconds, self._request.wait_seconds, state, kinds) as writer:
                self._project.known_store.remember()
                self._state, self._retired_before = writer.state, dict(writer.state.retired)
                yield from self._write(writer, lost)
        except StoreError as error:
            if error.error_type == "store_missing":  # A set-up error, as it is for every other command.
                raise
            self._tally.stop(self._totals, Problem.of(error))
        return self._conclude()

    def _planner(self, state: State, catalog: Catalog | None) -> Planner:
        planner = Planner(self._project, self._request, state, catalog, settled=self._settled)
        if message := provenance_message(planner):
            raise BootstrapNeededError(message)
        return planner

    def _write(self, writer: Writer, lost: set[int]) -> Iterator[State]:
        catalog = self._discover(writer.state)
        has_input = catalog is not None or bool(held_in(writer.state, self._inventory))
        planner = self._planner(writer.state, catalog) if has_input else None
        self._log = RunLog(writer.store, self._started)
        self._log.begin(writer.state.number)
        if planner is None:
            self._lack_inventory()
            return
        self._warnings = warnings_about(planner, lost)
        if message := mass_retirement(planner):
            self._tally.unfinished = self._stages
            self._tally.fail("clean", "retirement", Problem("too_many_retirements", message))
            return
        if catalog:
            limit_store_access(self._project, catalog, writer.state)
        yield from self._execute(planner, writer)
        self._note_datasets()
        yield from self._record_decisions(planner, writer)
        published = publish(writer, self._inventory, self._project.settings.release_name)
        self._tally.artifacts = published.facts
        self._warnings += published.warnings
        for stage, problem in published.problems.items():
            self._tally.fail(stage, "persistence", problem)
        if not published.problems:
            with suppress(StoreError):  # A snapshot only saves time.
                writer.store.manifest.compact(writer.state)

    def _record_decisions(self, planner: Planner, writer: Writer) -> Iterator[State]:
        """So that this version of the manifest can later be compared with what was withheld at the time."""
        before = planner.context.decisions.all
        decisions = Decisions.judged(
            (replace(each, status="in force") for each in before), writer.state, self._project.today
        )
        if changes := decisions.changes(writer.state):
            writer.commit(changes)
            yield writer.state

    def _discover(self, state: State) -> Catalog | None:
        """After a failure the run goes on with the files that it holds, and retires nothing."""
        catalog, problem = None, None
        try:
            catalog = discover(self._project, self._request, state)
        except (CatalogError, TokenError) as error:
            problem = Problem.of(error)
            self._tally.fail("acquire", "catalog_load", problem)
        if self._remote and "acquire" in self._stages:
            self._checks.append(controls.check_source(problem))
        return catalog

    def _note_datasets(self) -> None:
        """A dataset whose file does not even name a survey has no node to fail in."""
        for finding in self._warnings:
            if finding.code == DATASET_FAILED and self._request.surveys is self._request.countries is None:
                self._tally.fail("acquire", "ingest", Problem("bad_dataset_file", finding.message))
        self._warnings = [w for w in (*self._warnings, *self._project.notices) if w.code != DATASET_FAILED]

    def _lack_inventory(self) -> None:
        stages = self._tally.unfinished = self._stages
        if "acquire" not in stages:
            message = (
                f"There is no acquisition inventory {self._inventory} yet. Run `pip-assets acquire` first."
            )
            self._tally.fail(stages[0], "inventory_load", Problem("inventory_missing", message))

    def _execute(self, planner: Planner, writer: Writer) -> Iterator[State]:
        self._totals = planner.totals() | ({} if planner.catalog else {"acquire": 0})
        self._observer.began(self._totals)
        checkpoints = Checkpoints(
            writer.commit, self._observer, self._request.checkpoint_size, self._request.checkpoint_seconds
        )
        checkpoints.add([(None, outcome) for outcome in self._settled.outcomes()], is_last=True)
        try:
            with planner.pools() as pools:
                try:
                    for _ in Executor(pools, checkpoints).run(phases(planner)):
                        self._observer.committed(writer.state)
                        yield writer.state
                except BaseException as error:
                    if planner.catalog:
                        self._project.source.stop()
                    if not isinstance(error, StoreError):  # An interrupt keeps what has finished.
                        with suppress(StoreError):
                            checkpoints.commit()
                    raise
        finally:
            self._tally.nodes = list(checkpoints.outcomes.values())
            writer.store.remove_abandoned_drafts()
        self._settled.remember(self._tally.nodes, planner.busy)
        for stage, refusal in planner.refusals.items():
            self._tally.fail(stage, "download", refusal)
        if writer.state.unaccounted and self._bootstraps_everything() and planner.catalog:
            writer.commit(Changes(unaccounted=dict.fromkeys(writer.state.unaccounted)))

    def _bootstraps_everything(self) -> bool:
        """Then any file still without a record belongs to a survey that is gone."""
        request = self._request
        unrestricted = request.bootstrap_entities is request.surveys is request.countries is None
        return request.bootstrap and unrestricted and len(self._stages) == len(self._project.steps)

    def _conclude(self) -> RunResult:
        nodes, settings = self._tally.nodes, self._project.settings
        checks = [*self._checks, *self._checks_of_nodes()]
        result = replace(
            self._tally.result(self._started.run_id),
            warnings=[*self._warnings, *notices(self._state, nodes, self._retired_before, settings.ppp_year)],
            controls=controls.tally_controls(checks, settings.controls.model_dump()),
        )
        if self._log is None:
            return result
        names = (n.survey_id for n in nodes if n.stage == "validate" and n.end == "succeeded")
        validated = {
            name: VALIDATIONS.of(self._state)[name] for name in names if name in VALIDATIONS.of(self._state)
        }
        statuses = Counter(record.facts.status for record in validated.values())
        classified = {"valid": statuses["valid"], "invalid": statuses["invalid"]}
        variables = [c for name, v in validated.items() for c in controls.check_variables(name, v.findings)]
        log = self._log.finish(result, checks, variables, settings.source.type, classified)
        return replace(result, log=log)

    def _checks_of_nodes(self) -> Iterator[Checked]:
        validations = VALIDATIONS.of(self._state)
        for node in (node for node in self._tally.nodes if node.survey_id and node.end != "cached"):
            yield from controls.check_node(node, self._remote)
            is_validated = (node.stage, node.end) == ("validate", "succeeded")
            if is_validated and (record := validations.get(node.survey_id)):
                yield from controls.check_validation(node.survey_id, record.findings, record.facts.geography)
