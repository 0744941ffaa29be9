"""Sensors, all shipped stopped, and the job that they launch."""

from collections.abc import Callable
from time import time

import dagster as dg
from pydantic import Field

from pip_assets.defs import orphans
from pip_assets.defs.backlog import Launches, Work, work_in
from pip_assets.defs.graph import STAGE_OF
from pip_assets.defs.internals.instance import InstanceDatabase
from pip_assets.defs.projection.recorder import Recorder
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.running import build, live_run
from pip_assets.defs.surveys import BuildConfig
from pip_assets.engine.planning.plan import plan_with
from pip_assets.engine.planning.planner import Planner
from pip_assets.engine.planning.preflight import discover, provenance_message
from pip_assets.engine.planning.request import Request
from pip_assets.engine.planning.selection import resolve
from pip_assets.engine.project import Project
from pip_assets.model.errors import BootstrapNeededError, PipAssetsError
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import STAGES
from pip_assets.store import lease
from pip_assets.store.state import State

_INTERVAL_SECONDS = 30
_UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]


class RefreshConfig(BuildConfig):
    surveys: list[str] = Field(description="The survey_ids or pip_ids to bring up to date.")
    acquire: bool = Field(default=True, description="Whether to ask the source, or work from the files held.")


@dg.op(pool=STORE_POOL)
def refresh(context: dg.OpExecutionContext, config: RefreshConfig, workspace: WorkspaceResource) -> None:
    with as_failure():
        request = config.request(dict(context.run.tags))
        registered = Recorder(workspace.open(), InstanceDatabase(context.instance)).partitions()
        known = list(map(parse_survey_id, registered))
        surveys = resolve(config.surveys, "surveys", known, lambda survey: survey.possible_pip_ids())
    assets = [asset for asset in STAGE_OF if config.acquire or asset != "acquired"]
    build(context, workspace, live_run(context, surveys, assets, is_planned=False), request)


@dg.job
def refresh_surveys() -> None:
    """Brings any surveys up to date in one run. A backfill needs a run for each stretch of partitions."""
    refresh()


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def catalog_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Registers the source's files as partitions, and launches those that are new, changed or gone."""
    return _tick(context, workspace, _source_news, acquire=True)


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def stale_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Launches the surveys that an auxiliary table, a setting or the code has made stale."""
    return _tick(context, workspace, _stale, acquire=False)


@dg.sensor(minimum_interval_seconds=_INTERVAL_SECONDS)
def watch_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SkipReason:
    """Launches nothing. Shows colleagues' runs, and marks what an edited auxiliary table has made stale."""
    try:
        project = workspace.open()
        count = _catch_up(context, project)[1]
        _ = project.auxiliary  # So that a table which cannot be read is the tick's reason.
    except PipAssetsError as error:
        return dg.SkipReason(str(error))
    return dg.SkipReason(f"Updated {count:,} partitions." if count else "Nothing has changed.")


def _catch_up(context: dg.SensorEvaluationContext, project: Project) -> tuple[Recorder, int]:
    orphans.fail_orphans(context.instance)
    recorder = Recorder(project, InstanceDatabase(context.instance))
    return recorder, recorder.record(everything=True, check=True)


def _tick(
    context: dg.SensorEvaluationContext,
    workspace: WorkspaceResource,
    find_work: Callable[[Project, State, Recorder], Work],
    acquire: bool,
) -> dg.SensorResult:
    try:
        project, launches = workspace.open(), Launches.parse(context.cursor)
        project.require_release()
        recorder, _ = _catch_up(context, project)
        state = project.store.read()
        if reason := _why_busy(context.instance, project, state):
            return dg.SensorResult(skip_reason=reason)
        work = find_work(project, state, recorder)
    except PipAssetsError as error:
        return dg.SensorResult(skip_reason=str(error))
    if reason := _why_busy(context.instance, project, state):  # The other sensor may have been quicker.
        return dg.SensorResult(skip_reason=reason)
    if due := launches.take_due(work, time()):
        config = dg.RunConfig(ops={refresh.name: RefreshConfig(surveys=due, acquire=acquire)})
        return dg.SensorResult([dg.RunRequest(run_config=config)], cursor=launches.text())
    reason = "There is nothing to launch."
    if failed := {failure.survey_id for failure in state.failures.values()} | set(work):
        reason += f" {len(failed):,} failed, such as {min(failed)}, and wait for a change or a later retry."
    return dg.SensorResult(skip_reason=reason, cursor=launches.text())


def _why_busy(instance: dg.DagsterInstance, project: Project, state: State) -> str | None:
    if holder := project.store.writer_at_work(state):
        return f"The store is being written by {lease.describe(holder)}."
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
        pools = run.run_op_concurrency.all_pools if run.run_op_concurrency else None
        if run.job_name == refresh_surveys.name or STORE_POOL in (pools or ()):
            return f"Run {run.run_id[:8]} has yet to finish with the store."
    return None


def _source_news(project: Project, state: State, recorder: Recorder) -> Work:
    catalog = discover(project, Request(), state)
    assert catalog is not None
    recorder.register(catalog.entries)
    gone = state.inventory(project.settings.inventory).keys() - catalog.entries.keys()
    return dict.fromkeys(gone, "gone") | _work(Planner(project, Request(), state, catalog), from_source=True)


def _stale(project: Project, state: State, _: Recorder) -> Work:
    return _work(Planner(project, Request(stages=STAGES[1:]), state, None), from_source=False)


def _work(planner: Planner, from_source: bool) -> Work:
    if message := provenance_message(planner):
        raise BootstrapNeededError(message)
    return work_in(plan_with(planner), planner.state, from_source=from_source)


def definitions() -> dg.Definitions:
    return dg.Definitions(jobs=[refresh_surveys], sensors=[catalog_sensor, stale_sensor, watch_sensor])
