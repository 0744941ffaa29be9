"""Runs the engine within a Dagster op, and yields an event for each partition that the op was asked for."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import dead_runs, graph, partitions
from pip_assets.defs.catch_up import home_lock, overview_events, read_results, step_events
from pip_assets.defs.graph import AssetPartition
from pip_assets.defs.history import AssetEvent
from pip_assets.defs.outlook import REMOVED, Outlook
from pip_assets.defs.reporting import Reporter
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.defs.results import Results
from pip_assets.defs.retries import work_in
from pip_assets.defs.runless import Runless
from pip_assets.engine.step import WORLD, Key
from pip_assets.model.errors import PipAssetsError, UsageError
from pip_assets.model.ids import is_survey_id
from pip_assets.model.outcomes import NodeOutcome, Problem, RunResult
from pip_assets.model.wording import some_of, visible
from pip_assets.store.state import State
from pip_assets.surveys.current import country_of
from pip_assets.surveys.request import MAX_WORKERS, Request

FORCE_TAG = "pip_assets/force"
_TAG_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SECONDS_BETWEEN_UPDATES = 5
_NEXT_STEP = "Materialize it together with the assets before it, or materialize stale_surveys."


class BuildConfig(dg.Config):
    force: bool = Field(default=False, description="Rebuild the stages after validation even if current.")
    rehash: bool = Field(default=False, description="Hash the source's files even if they look unchanged.")
    allow_retirements: bool = Field(default=False, description="Go on though many surveys would be retired.")
    workers: int | None = Field(default=None, ge=0, le=MAX_WORKERS, description="By default as configured.")


class Build:
    """One op's work: call `run` or `refresh`, then `report`, then `raise_for_failures`.

    `asked` are the partitions that Dagster expects of the op. Whatever else the engine changes, such as the
    inventories, is reported outside the run, since a backfill would count it as done.
    """

    def __init__(
        self,
        context: dg.OpExecutionContext,
        config: BuildConfig,
        resource: WorkspaceResource,
        asked: Collection[AssetPartition] = (),
    ) -> None:
        dead_runs.note_process(context.instance, context.run_id)
        self._context, self._instance, self._asked = context, context.instance, asked
        self.request = Request(
            force=config.force or _is_forced_by_tag(context),
            wait_seconds=resource.wait_seconds,
            **config.model_dump(include={"rehash", "workers", "allow_retirements"}),
        )
        self.workspace = resource.open_when_idle(context.log.info)
        self.project = self.workspace.project()
        self._reporter = Reporter(context.instance, asked)
        self._outcomes: dict[AssetPartition, NodeOutcome] = {}
        self._unknown: set[str] = set()  # Names that neither the store nor the source has.
        self._errors: list[Problem] = []  # Those that stopped a whole stage.
        self._failures: dict[str, str] = {}  # Each failed survey's or country's first message.

    def run(
        self, stages: Collection[str], scope: Key, names: Collection[str], may_force: bool = True
    ) -> Iterator[AssetEvent]:
        """Builds these stages of some surveys or countries, or of the world."""
        stages = tuple(step.name for step in self.project.steps if step.name in stages)
        request = replace(self.request, stages=stages, force=may_force and self.request.force)
        try:
            known = self._known(names, scope, "acquire" in stages)
            if stages and (known or scope is Key.NOTHING):
                chosen: dict[str, Any] = {"surveys" if scope is Key.SURVEY else "countries": known}
                self._add((yield from self._execute(replace(request, **chosen))))
        except PipAssetsError as error:
            self._errors.append(Problem.of(error))

    def refresh(self, surveys: Collection[str], with_source: bool) -> Iterator[AssetEvent]:
        """Builds some surveys, and then whichever countries and totals are out of date."""
        steps = self.project.steps
        yield from self.run(
            [s.name for s in steps if with_source or s.name != "acquire"], Key.SURVEY, surveys
        )
        wider = tuple(step.name for step in steps if step.keyed_by.scope is not Key.SURVEY)
        try:
            work = work_in(self.workspace.plan_from(None), self.project) if wider else {}
            if any(not is_survey_id(name) for name in work):  # A country's, or the world's.
                self._add((yield from self._execute(replace(self.request, stages=wider, force=False))))
        except PipAssetsError as error:
            self._errors.append(Problem.of(error))

    def report(self, checks: Collection[dg.AssetCheckKey] = ()) -> Generator[AssetEvent, None, Outlook]:
        """Yields the op's own events, with the results of the `checks` that it was asked for."""
        with home_lock(self._instance.root_directory):
            outlook = Outlook(read_results(self._instance, self.project))
            partitions.add_new(self._instance, outlook)
            causes = {place: self._record_cause(place, outlook) for place in self._asked}
            self._reporter.confirmed |= {place for place, cause in causes.items() if cause is None}
            self._reporter.causes = {place: cause for place, cause in causes.items() if cause}
            yield from self._own(step_events(self._reporter, outlook), checks)
            # The run's other ops materialize these themselves, unless this one fails.
            others = () if self._failures or self._errors else _assets_of_run(self._context)
            yield from self._own(overview_events(self._reporter, outlook, others))
        return outlook

    def raise_for_failures(self) -> None:
        """Dagster then turns red each partition that the op was asked for and did not materialize."""
        messages = dict.fromkeys([*(error.message for error in self._errors), *self._failures.values()])
        if messages:
            heading = f"{some_of(sorted(self._failures), 3)} failed. " if self._failures else ""
            description = f"{heading}What was built is kept.\n{some_of(messages, 20, chr(10))}"
            raise dg.Failure(description, {"failed": sorted(self._failures)}, allow_retries=False)

    def is_complete(self, asset: str) -> bool:
        """Whether each of its partitions was materialized."""
        return all(place in self._reporter.materialized for place in self._asked if place[0] == asset)

    def _known(self, names: Collection[str], scope: Key, may_ask_source: bool) -> tuple[str, ...]:
        """A partition can outlive its file, and the planner refuses a request with an unknown name."""

        def names_of(surveys: Iterable[str]) -> set[str]:
            return {name if scope is Key.SURVEY else country_of(name) for name in surveys}

        known = names_of(Results(self.project, self.project.store.read()).known)
        if scope is Key.COUNTRY:
            known.update(*(step.own_entities(self.project) for step in self.project.steps))
        if may_ask_source and not known.issuperset(names):
            known |= names_of(self.workspace.catalog().entries)
            self._unknown |= set(names) - known
        return tuple(sorted(known.intersection(names)))

    def _execute(self, request: Request) -> Generator[AssetEvent, None, RunResult]:
        context, last_update = self._context, monotonic()
        before = Results(self.project, self.project.store.read())
        with closing(self.workspace.start(request)) as checkpoints:
            while True:
                try:
                    state = next(checkpoints)
                except StopIteration as end:
                    result: RunResult = end.value
                    break
                if monotonic() - last_update >= _SECONDS_BETWEEN_UPDATES:
                    before = yield from self._progress(request, before, state)
                    last_update = monotonic()
        for warning in result.warnings:
            context.log.warning(visible(warning.message))
        for stage in request.stages or ():
            counts = ", ".join(f"{n:,} {end}" for end, n in result.stages[stage].counts.items() if n)
            context.log.info(f"{stage}: {counts or 'nothing to do'}.")
        return result

    def _progress(
        self, request: Request, before: Results, state: State
    ) -> Generator[AssetEvent, None, Results]:
        """Materializes the surveys whose last stage has a new receipt, so that they turn green early."""
        assets = graph.assets_of(Key.SURVEY)
        chosen = [asset for asset in assets if asset.step.name in (request.stages or ())]
        if not chosen:
            return before
        with home_lock(self._instance.root_directory):
            now = read_results(self._instance, self.project)
            old, new = before.built(chosen[-1]), now.built(chosen[-1])
            done = [
                key
                for key in partitions.registered(self._instance, Key.SURVEY)
                if key in new and (key not in old or old[key].version_id != new[key].version_id)
            ]
            self._reporter.confirmed |= {(asset.name, key) for asset in chosen for key in done}
            for asset in assets:
                yield from self._own(self._reporter.materializations(now, asset, done))
        return now

    def _add(self, result: RunResult) -> None:
        for failure in result.failures:
            if failure.survey_id is None and failure.phase not in result.stages:
                self._errors.append(Problem(failure.error_type, failure.condition_msg))
        # Of a survey's two outputs, a failure decides, and a skip does only if both were skipped.
        for node in sorted(result.nodes, key=lambda n: (n.end in ("failed", "blocked"), n.end != "skipped")):
            self._outcomes[graph.asset_partition(node.stage, node.survey_id, node.entity_id)] = node
            if node.end == "failed" and not (self._asked or node.left_out):
                self._failures.setdefault(node.survey_id or node.entity_id, node.message)

    def _record_cause(self, place: AssetPartition, outlook: Outlook) -> Problem | None:
        """Why the run did not build a partition, or None. Unless it was skipped, that fails the run."""
        asset, key = next(each for each in graph.ASSETS if each.name == place[0]), place[1]
        node, name = self._outcomes.get(place), key or WORLD
        if node and node.end in ("succeeded", "cached"):
            return None
        if node and node.end == "skipped" and node.code != "unavailable":
            return Problem(node.code, node.message)
        if name in self._unknown or name in outlook.left_out or (not node and name in outlook.removed):
            return outlook.left_out.get(name, REMOVED)
        if why := asset.step.why_disabled(self.project):
            return Problem("disabled", why)
        earlier = (self._outcomes.get((each.name, key)) for each in graph.ASSETS)
        stopped = next((each for each in earlier if each and each.end in ("failed", "skipped")), None)
        if node is None and stopped and stopped.end == "skipped":
            return Problem(stopped.code, stopped.message)
        if node and node.end == "failed":
            cause = Problem(node.code, node.message)
        elif node:
            advice = stopped.message if stopped else _NEXT_STEP if node.code == "upstream_failed" else ""
            cause = Problem(node.code, f"{name}: {node.message} {advice}".strip())
        elif self._errors:
            return self._errors[0]
        else:
            cause = Problem("not_ready", f"{name}: an earlier stage has not been built. {_NEXT_STEP}")
        self._failures.setdefault(
            name, stopped.message if stopped and stopped.end == "failed" else cause.message
        )
        return cause

    def _own(
        self, events: Iterable[AssetEvent], checks: Collection[dg.AssetCheckKey] = ()
    ) -> Iterator[AssetEvent]:
        """Yields those that the op was asked for, and reports the others outside the run."""
        with Runless(self._instance) as runless:
            for event in events:
                if self._is_own(event, checks):
                    yield event
                else:
                    runless.report(event)

    def _is_own(self, event: AssetEvent, checks: Collection[dg.AssetCheckKey]) -> bool:
        place = event.asset_key.to_user_string(), event.partition
        if not self._context.has_assets_def:  # A job of ops names no assets. Its own are those it worked on.
            return place in self._outcomes and self._outcomes[place].end != "cached"
        if isinstance(event, dg.AssetCheckEvaluation) and event.asset_check_key not in checks:
            return False
        return place in self._asked


def _is_forced_by_tag(context: dg.OpExecutionContext) -> bool:
    tag = context.run.tags.get(FORCE_TAG, "false")
    if (is_forced := _TAG_VALUES.get(tag.strip().lower())) is None:
        raise UsageError(f"The tag {FORCE_TAG} is {tag[:40]!r}. Set it to true or false.")
    return is_forced


def _assets_of_run(context: dg.OpExecutionContext) -> set[str]:
    return {key.to_user_string() for key in context.job_def.asset_layer.selected_asset_keys}
