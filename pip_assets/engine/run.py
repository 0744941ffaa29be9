"""One run, from taking the lease to writing the log. Every way in ends up here."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.engine.chain import Chains
from pip_assets.engine.executor import Executor
from pip_assets.engine.ledger import Ledger, Observer
from pip_assets.engine.planner import Planner
from pip_assets.engine.pools import Pools
from pip_assets.engine.preflight import discover, provenance_message, warnings_about
from pip_assets.engine.project import Project
from pip_assets.engine.publishing import not_published, publish
from pip_assets.engine.remarks import notices
from pip_assets.engine.request import Request
from pip_assets.engine.run_log import RunLog, Started
from pip_assets.engine.tally import Tally, run_outcome
from pip_assets.model.catalog import DATASET_FAILED, Catalog
from pip_assets.model.errors import BootstrapNeededError, CatalogError, StoreError, TokenError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import OUTPUT_STAGES, STAGES, Stage
from pip_assets.model.outcomes import Problem, RunResult
from pip_assets.quality import controls
from pip_assets.quality.controls import Checked
from pip_assets.store.records import Changes, new_id, now
from pip_assets.store.state import State
from pip_assets.store.writer import Writer, writing


def run(project: Project, request: Request, observer: Observer | None = None) -> RunResult:
    """Bad arguments, set-up errors and interrupts raise; any other error comes back in the result."""
    project.require_release()
    if not request.stages:
        raise UsageError("No stage was selected. Name one with --only, or leave it out.")
    # Touched now, so that a missing token or table is refused before anything is written.
    _ = project.source if "acquire" in request.stages else None
    # A run that may wait reads the tables afterwards, lest it undo newer work with older values.
    _ = project.auxiliary if request.builds and not request.wait_seconds else None
    return _Run(project, request, observer or Observer()).perform()


class _Run:
    def __init__(self, project: Project, request: Request, observer: Observer) -> None:
        self._project = project
        self._request = request
        self._observer = observer
        self._inventory = request.inventory or project.settings.inventory
        self._tally = Tally(request.stages, artifacts=not_published(self._inventory).facts)
        self._started = Started(new_id(), now(), request.stages, project.settings.release_name)
        self._log: RunLog | None = None
        self._state = State()
        self._totals: dict[Stage, int] = {}
        self._warnings: list[Finding] = list(project.warnings)
        self._checks: list[Checked] = []
        self._remote = project.settings.source.type == "datalibweb"

    def perform(self) -> RunResult:
        store, lease_seconds = self._project.store, self._project.settings.lease_seconds
        try:
            state = store.read()
            lost = set(state.newly_lost)
            if state.unaccounted and not self._request.bootstrap and self._request.builds:
                with suppress(CatalogError, TokenError):  # Reported below, by the run itself.
                    self._planner(state, discover(self._project, self._request, state))
            with writing(store, "a run", lease_seconds, self._request.wait_seconds, state) as writer:
                self._state = writer.state
                self._write(writer, lost)
        except StoreError as error:
            self._tally.stop(self._totals, Problem.of(error))
        return self._conclude()

    def _planner(self, state: State, catalog: Catalog | None) -> Planner:
        planner = Planner(self._project, self._request, state, catalog)
        if message := provenance_message(planner):
            raise BootstrapNeededError(message)
        return planner

    def _write(self, writer: Writer, lost: set[int]) -> None:
        catalog = self._discover(writer.state)
        has_input = catalog is not None or bool(writer.state.inventory(self._inventory))
        planner = self._planner(writer.state, catalog) if has_input else None
        self._log = RunLog(writer.store, self._started)
        self._log.begin()
        if planner is None:
            return self._lack_inventory()
        self._warnings = warnings_about(planner, lost)
        self._execute(planner, writer)
        self._note_datasets()
        published = publish(writer, self._inventory, self._project.settings.release_name)
        self._tally.artifacts = published.facts
        for stage, problem in published.problems.items():
            self._tally.fail(stage, "persistence", problem)
        if not published.problems:
            with suppress(StoreError):  # A snapshot only saves time.
                writer.store.manifest.compact(writer.state)
        return None

    def _discover(self, state: State) -> Catalog | None:
        """After a failure the run goes on with the files that it holds, and retires nothing."""
        catalog, problem = None, None
        try:
            catalog = discover(self._project, self._request, state)
        except (CatalogError, TokenError) as error:
            problem = Problem.of(error)
            self._tally.fail("acquire", "catalog_load", problem)
        if self._remote and "acquire" in self._request.stages:
            self._checks.append(controls.check_source(problem))
        return catalog

    def _note_datasets(self) -> None:
        """A dataset whose file does not even name a survey has no node to fail in."""
        for finding in self._warnings:
            if finding.code == DATASET_FAILED and self._request.surveys is self._request.countries is None:
                self._tally.fail("acquire", "ingest", Problem("bad_dataset_file", finding.message))
        self._warnings = [w for w in (*self._warnings, *self._project.notices) if w.code != DATASET_FAILED]

    def _lack_inventory(self) -> None:
        stages = self._tally.unfinished = self._request.stages
        if "acquire" not in stages:
            message = (
                f"There is no acquisition inventory {self._inventory} yet. Run `pip-assets acquire` first."
            )
            self._tally.fail(stages[0], "inventory_load", Problem("inventory_missing", message))

    def _execute(self, planner: Planner, writer: Writer) -> None:
        self._totals = _totals(planner)
        self._observer.began(self._totals)
        ledger = Ledger(writer, self._observer)
        try:
            with Pools(self._project.settings, self._request.workers) as pools:
                chains = Chains(planner, ledger, pools.store_path(str(writer.store.root)))
                try:
                    Executor(ledger, pools, self._request).run(map(chains.of, planner.families))
                except BaseException as error:
                    if planner.catalog:
                        self._project.source.stop()
                    if not isinstance(error, StoreError):  # An interrupt keeps what has finished.
                        with suppress(StoreError):
                            ledger.commit()
                    raise
        finally:
            self._tally.nodes = list(ledger.outcomes.values())
        if chains.acquirer.refusal:
            self._tally.fail("acquire", "download", chains.acquirer.refusal)
        if writer.state.unaccounted and _bootstraps_everything(self._request) and planner.catalog:
            writer.commit(Changes(unaccounted=dict.fromkeys(writer.state.unaccounted)))

    def _conclude(self) -> RunResult:
        stages, nodes = self._tally.stage_outcomes(), self._tally.nodes
        checks = [*self._checks, *self._checks_of_nodes()]
        thresholds = self._project.settings.controls.model_dump()
        result = RunResult(
            run_outcome(stages.values()),
            self._started.run_id,
            stages,
            nodes,
            [
                *self._warnings,
                *notices(self._state, nodes, self._started.as_at, self._project.settings.ppp_year),
            ],
            controls.tally_controls(checks, thresholds),
        )
        if self._log is None:
            return result
        validated = (n.survey_id for n in nodes if n.stage == "validate" and n.end == "succeeded")
        statuses = Counter(
            self._state.validations[s].status for s in validated if s in self._state.validations
        )
        classified = {"valid": statuses["valid"], "invalid": statuses["invalid"]}
        return replace(
            result, log=self._log.finish(result, checks, self._project.settings.source.type, classified)
        )

    def _checks_of_nodes(self) -> Iterator[Checked]:
        for node in self._tally.nodes:
            yield from controls.check_node(node, self._remote)
            record = self._state.validations.get(node.survey_id)
            if record and (node.stage, node.end) == ("validate", "succeeded"):
                yield from controls.check_validation(node.survey_id, record.findings, record.geography)


def _totals(planner: Planner) -> dict[Stage, int]:
    surveys = outputs = 0
    for family in planner.families:
        surveys += sum(map(planner.is_listed, family.selected))
        if planner.request.builds and (newest := planner.newest(family)) in family.selected and newest:
            outputs += len(planner.pip_ids(newest))
    totals = {stage: outputs if stage in OUTPUT_STAGES else surveys for stage in planner.request.stages}
    return totals if planner.catalog else {**totals, "acquire": 0}


def _bootstraps_everything(request: Request) -> bool:
    """Then any file still without a record belongs to a survey that is gone."""
    unrestricted = request.bootstrap_entities is request.surveys is request.countries is None
    return request.bootstrap and unrestricted and request.stages == STAGES
