"""Sensors, all shipped stopped, and the job that they launch."""

from collections.abc import Iterator
from time import time
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import dead_runs, graph
from pip_assets.defs.internals.instance import database_of
from pip_assets.defs.recording.active_run import ActiveRun
from pip_assets.defs.recording.recorder import Recorder
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.retries import Launches, Work, work_in
from pip_assets.defs.running import BuildConfig, build
from pip_assets.defs.step_assets import register
from pip_assets.engine.step import Key
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.ids import SurveyId, is_survey_id, parse_survey_id
from pip_assets.store import lease
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import held_in
from pip_assets.surveys.selection import resolve
from pip_assets.workspace import Workspace

_INTERVAL_SECONDS = 30
_UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]


class RefreshConfig(BuildConfig):
    surveys: list[str] = Field(description="The survey_ids or pip_ids to bring up to date.")
    acquire: bool = Field(default=True, description="Whether to ask the source, or work from the files held.")


@dg.op(pool=STORE_POOL, out={})
def refresh(
    context: dg.OpExecutionContext, config: RefreshConfig, workspace: WorkspaceResource
) -> Iterator[Any]:
    with as_failure():
        Recorder(workspace.open().project(), database_of(context.instance)).record_earlier_work()
        registered = filter(is_survey_id, context.instance.get_dynamic_partitions(Key.SURVEY.value))
        known = list(map(parse_survey_id, registered))
        surveys = resolve(config.surveys, "surveys", known, SurveyId.possible_pip_ids)
    assets = graph.built_assets(config.acquire)
    yield from build(context, config, workspace, ActiveRun({*surveys}, assets, is_planned=False), Key.SURVEY)


@dg.job
def refresh_surveys() -> None:
    """Brings any surveys up to date in one run, and then the countries and the world."""
    refresh()


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def catalog_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Registers the source's files as partitions, and launches those that are new, changed or gone."""
    return _tick(context, workspace, acquire=True)


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def stale_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Launches what an auxiliary table, a setting or the code has made stale."""
    return _tick(context, workspace, acquire=False)


@dg.sensor(minimum_interval_seconds=_INTERVAL_SECONDS)
def watch_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SkipReason:
    """Launches nothing. Shows colleagues' runs, and marks what an edited auxiliary table has made stale."""
    try:
        project = workspace.open().project()
        count = _catch_up(context, project)
        _ = project.auxiliary  # So that a table which cannot be read is the tick's reason.
    except PipAssetsError as error:
        return dg.SkipReason(str(error))
    return dg.SkipReason(f"Updated {count:,} partitions." if count else "Nothing has changed.")


def _catch_up(context: dg.SensorEvaluationContext, project: Project, listed: Catalog | None = None) -> int:
    if dead_runs.fail_dead_runs(context.instance):  # A run at work shows its results itself.
        return 0
    return Recorder(project, database_of(context.instance)).catch_up(listed)


def _tick(context: dg.SensorEvaluationContext, resource: WorkspaceResource, acquire: bool) -> dg.SensorResult:
    try:
        workspace, launches = resource.open(), Launches.parse(context.cursor)
        project = workspace.project()
        project.require_release()
        _catch_up(context, project)
        state = project.store.read()
        if reason := _why_busy(context.instance, project, state):
            return dg.SensorResult(skip_reason=reason)
        work = (
            _from_source(context, workspace, state)
            if acquire
            else work_in(workspace.plan_from(None), project)
        )
    except PipAssetsError as error:
        return dg.SensorResult(skip_reason=str(error))
    if reason := _why_busy(context.instance, project, state):  # The other sensor may have been quicker.
        return dg.SensorResult(skip_reason=reason)
    if due := launches.take_due(work, time()):
        config = dg.RunConfig(
            ops={refresh.name: RefreshConfig(surveys=list(filter(is_survey_id, due)), acquire=acquire)}
        )
        return dg.SensorResult([dg.RunRequest(run_config=config)], cursor=launches.text())
    reason = "There is nothing to launch."
    if failed := {f.survey_id or key.partition(":")[2] for key, f in state.failures.items()} | set(work):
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


def _from_source(context: dg.SensorEvaluationContext, workspace: Workspace, state: State) -> Work:
    project, catalog = workspace.project(), workspace.catalog()
    register(context.instance, catalog.entries)
    if project.settings.source.type != "folder":  # The tick has looked at a folder already.
        _catch_up(context, project, catalog)
    gone = held_in(state, project.settings.inventory).keys() - catalog.entries.keys()
    return dict.fromkeys(gone, "gone") | work_in(workspace.plan_from(catalog), project, from_source=True)


def definitions() -> dg.Definitions:
    return dg.Definitions(jobs=[refresh_surveys], sensors=[catalog_sensor, stale_sensor, watch_sensor])
