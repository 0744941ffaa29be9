"""Runs the workspace for a Dagster step, and yields each partition's own ending."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import dead_runs, graph
from pip_assets.defs.events import MATERIALIZATION, PLANNED, Event, Table
from pip_assets.defs.internals.instance import check_target, database_of, report_planned
from pip_assets.defs.recording.active_run import ActiveRun
from pip_assets.defs.recording.recorder import Recorder
from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.defs.retries import work_in
from pip_assets.engine.step import Key
from pip_assets.model.errors import PipAssetsError, UsageError
from pip_assets.model.ids import is_survey_id
from pip_assets.model.outcomes import Problem, RunResult
from pip_assets.model.wording import some_of, visible
from pip_assets.surveys.receipts import CLEANINGS, VALIDATIONS, held_in
from pip_assets.surveys.request import MAX_WORKERS, Request
from pip_assets.workspace import Workspace

FORCE_TAG = "pip_assets/force"
_TAG_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SECONDS_BETWEEN_UPDATES = 5
_NOUNS = {Key.SURVEY: "surveys", Key.COUNTRY: "countries"}

AssetEvent = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation


class BuildConfig(dg.Config):
    force: bool = Field(default=False, description="Rebuild the stages after validation even if current.")
    rehash: bool = Field(default=False, description="Hash the source's files even if they look unchanged.")
    allow_retirements: bool = Field(default=False, description="Go on though many surveys would be retired.")
    workers: int | None = Field(default=None, ge=0, le=MAX_WORKERS, description="By default as configured.")


def build(
    context: dg.OpExecutionContext,
    config: BuildConfig,
    resource: WorkspaceResource,
    run: ActiveRun,
    scope: Key,
) -> Iterator[AssetEvent]:
    """Raises `Failure` last if any partition failed. Those that came through are materialized by then."""
    dead_runs.note_process(context.instance, context.run_id)
    asked = set(run.keys)
    run.run_id, run.others = context.run_id, chosen_assets(context) - set(run.assets)
    with as_failure():
        tag = context.run.tags.get(FORCE_TAG, "false")
        if (forced := _TAG_VALUES.get(tag.strip().lower())) is None:
            raise UsageError(f"The tag {FORCE_TAG} is {tag[:40]!r}. Set it to true or false.")
        steps = [asset.step for asset in graph.ASSETS if asset.step and asset.name in run.assets]
        workspace = resource.open_when_idle(context.log.info) if steps else resource.open()
        project, options = (
            workspace.project(),
            config.model_dump(include={"rehash", "workers", "allow_retirements"}),
        )
        stages = tuple(step.name for step in steps if step in project.steps)
        request = Request(stages, force=config.force or forced, wait_seconds=resource.wait_seconds, **options)
        recorder = Recorder(project, database_of(context.instance))
        recorder.record_earlier_work()
        try:
            for each in _requests(workspace, request, run, scope) if stages else ():
                run.add((yield from _execute(context, workspace, each, recorder, run)))
        except PipAssetsError as error:
            run.problem = Problem.of(error)
        except dg.DagsterExecutionInterruptedError:  # It shows what it had committed.
            yield from _as_dagster(context, recorder.progress(run, project.store.read()))
            raise
        run.has_ended = True
        yield from _as_dagster(context, recorder.events(run))
    messages = dict.fromkeys([*([run.problem.message] if run.problem else []), *run.failures.values()])
    if messages:
        failed = len(run.failures.keys() & asked)
        heading = f"{failed:,} of {len(asked):,} {_NOUNS[scope]} failed. " if failed else ""
        description = f"{heading}What was built is kept.\n" + some_of(messages, 20, "\n")
        raise dg.Failure(description, {"failed_surveys": sorted(run.failures)}, allow_retries=False)


def chosen_assets(context: dg.OpExecutionContext) -> set[str]:
    """Those of the whole run."""
    return {key.to_user_string() for key in context.job_def.asset_layer.executable_asset_keys}


def _requests(workspace: Workspace, request: Request, run: ActiveRun, scope: Key) -> Iterator[Request]:
    """A partition outlives its file, and one unknown name would make the planner refuse the whole range."""
    project = workspace.project()
    state, keys = project.store.read(), {key for key in run.keys if key}
    known = {
        *held_in(state, project.settings.inventory),
        *VALIDATIONS.of(state),
        *CLEANINGS.of(state),
        *state.skips,
    }
    if scope is Key.SURVEY:
        if keys - known and "acquire" in (request.stages or ()):
            known.update(workspace.catalog().entries)
            run.unlisted = keys - known
        if keys & known:
            yield replace(request, surveys=tuple(sorted(keys & known)))
    elif known:
        yield replace(request, countries=tuple(sorted(keys & {name[:3].upper() for name in known})))
    # A refresh also takes the countries, and the world, that are out of date for reasons of their own.
    wider = tuple(step.name for step in project.steps if step.keyed_by.scope is not Key.SURVEY)
    if (
        wider
        and not run.is_planned
        and not all(map(is_survey_id, work_in(workspace.plan_from(None), project)))
    ):
        yield replace(request, stages=wider, force=False)


def _execute(
    context: dg.OpExecutionContext, workspace: Workspace, request: Request, recorder: Recorder, run: ActiveRun
) -> Generator[AssetEvent, None, RunResult]:
    last_update = time.monotonic()
    with closing(workspace.start(request)) as checkpoints:
        while True:
            try:
                state = next(checkpoints)
            except StopIteration as end:
                result: RunResult = end.value
                break
            if time.monotonic() - last_update >= _SECONDS_BETWEEN_UPDATES:
                # Trouble with Dagster's database must not stop the work. If it lasts, the end raises it.
                with suppress(Exception):
                    yield from _as_dagster(context, recorder.progress(run, state))
                last_update = time.monotonic()
    for warning in result.warnings:
        context.log.warning(visible(warning.message))
    for stage in request.stages or ():
        counts = ", ".join(f"{count:,} {end}" for end, count in result.stages[stage].counts.items() if count)
        context.log.info(f"{stage}: {counts or 'nothing to do'}.")
    return result


def _as_dagster(context: dg.OpExecutionContext, events: Iterable[Event]) -> Iterator[AssetEvent]:
    reported = {*graph.INVENTORIES, *graph.TABLES, graph.STALE} - chosen_assets(context)
    for event in events:
        if event.kind == PLANNED:
            report_planned(context, event.asset, event.partition)
        elif event.asset in reported:  # A backfill would take these for its own.
            context.instance.report_runless_asset_event(dagster_event(event))
        else:
            yield dagster_event(event)


def dagster_event(event: Event) -> AssetEvent:
    metadata = {label: _dagster_value(value) for label, value in (event.check or event).metadata.items()}
    if check := event.check:
        return dg.AssetCheckEvaluation(
            asset_key=dg.AssetKey(event.asset),
            check_name=check.name,
            passed=check.passed,
            metadata=metadata,
            target_materialization_data=event.checked and check_target(event.checked),
            severity=dg.AssetCheckSeverity[check.severity],
            description=check.description,
            blocking=check.blocking,
            partition=event.partition,
        )
    kind = dg.AssetMaterialization if event.kind == MATERIALIZATION else dg.AssetObservation
    return kind(event.asset, event.description, metadata, event.partition, event.tags)


def _dagster_value(value: Any) -> Any:
    if isinstance(value, Table):
        schema = dg.TableSchema([dg.TableColumn(name) for name in value.columns])
        return dg.MetadataValue.table([dg.TableRecord(record) for record in value.records()], schema)
    return dg.MetadataValue.timestamp(value) if isinstance(value, datetime) else value
