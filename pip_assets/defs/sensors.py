"""The sensors, and the job that two of them launch. Those two ship stopped."""

from collections.abc import Iterator
from time import time
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import dead_runs, partitions
from pip_assets.defs.building import Build, BuildConfig
from pip_assets.defs.catch_up import catch_up
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.results import Results
from pip_assets.defs.retries import Launches, Work, work_in
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.ids import SurveyId, is_survey_id, parse_survey_id
from pip_assets.model.wording import counted
from pip_assets.store import lease
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.selection import resolve
from pip_assets.workspace import Workspace

_INTERVAL_SECONDS = 30
_REPORTING_SECONDS = 25  # Dagster gives a tick a minute.


class RefreshConfig(BuildConfig):
    surveys: list[str] = Field(description="The survey_ids or pip_ids to bring up to date.")
    acquire: bool = Field(default=True, description="Whether to ask the source, or work from the files held.")


@dg.op(pool=STORE_POOL, out={})
def refresh(
    context: dg.OpExecutionContext, config: RefreshConfig, workspace: WorkspaceResource
) -> Iterator[Any]:
    with as_failure():
        build = Build(context, config, workspace)
        known = Results(build.project, build.project.store.read()).known
        if config.acquire and not known.issuperset(config.surveys):
            known.update(build.workspace.catalog().entries)
        surveys = resolve(
            config.surveys, "surveys", list(map(parse_survey_id, known)), SurveyId.possible_pip_ids
        )
        yield from build.refresh(surveys, config.acquire)
        yield from build.report()
    build.raise_for_failures()


@dg.job
def refresh_surveys() -> None:
    """Brings any surveys up to date in one run, and then the countries and the world."""
    refresh()


@dg.sensor(minimum_interval_seconds=_INTERVAL_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
def watch_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SkipReason:
    """Launches nothing. Reports the work of the command and of colleagues, and observes changed inputs."""
    if at_work := dead_runs.fail_dead_runs(context.instance):
        return dg.SkipReason(f"Run {at_work[0][:8]} is at work, and reports for itself.")
    try:
        project = workspace.open().project()
        done = catch_up(context.instance, project, cursor=context.cursor, seconds=_REPORTING_SECONDS)
    except PipAssetsError as error:
        return dg.SkipReason(str(error))
    context.update_cursor(done.cursor)
    news = f"Reported {counted(done.events, 'event')}." if done.events else "Nothing has changed."
    return dg.SkipReason(done.error or news + ("" if done.cursor else " The next tick goes on."))


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def catalog_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Registers the source's files as partitions, and launches those that are new, changed or gone."""
    return _tick(context, workspace, acquire=True)


@dg.sensor(job=refresh_surveys, minimum_interval_seconds=_INTERVAL_SECONDS)
def stale_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    """Launches what an auxiliary table, a setting or the code has made stale."""
    return _tick(context, workspace, acquire=False)


def _tick(context: dg.SensorEvaluationContext, resource: WorkspaceResource, acquire: bool) -> dg.SensorResult:
    try:
        workspace, launches = resource.open(), Launches.parse(context.cursor)
        project = workspace.project()
        project.require_release()
        dead_runs.fail_dead_runs(context.instance)
        state = project.store.read()
        if reason := _why_busy(context.instance, project, state):
            return dg.SensorResult(skip_reason=reason)
        if acquire:
            work = _from_source(context.instance, workspace, state, launches)
        else:
            work = work_in(workspace.plan_from(None), project)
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
    for run in instance.get_runs(partitions.UNFINISHED_RUNS):
        pools = run.run_op_concurrency.all_pools if run.run_op_concurrency else None
        if run.job_name == refresh_surveys.name or STORE_POOL in (pools or ()):
            return f"Run {run.run_id[:8]} has yet to finish with the store."
    return None


def _from_source(
    instance: dg.DagsterInstance, workspace: Workspace, state: State, launches: Launches
) -> Work:
    project, catalog = workspace.project(), workspace.catalog()
    done = catch_up(instance, project, catalog, cursor=launches.reported, seconds=_REPORTING_SECONDS)
    launches.reported = done.cursor
    gone = Results(project, state).held - catalog.entries.keys()
    return dict.fromkeys(gone, "gone") | work_in(workspace.plan_from(catalog), project, from_source=True)


def definitions() -> dg.Definitions:
    return dg.Definitions(jobs=[refresh_surveys], sensors=[catalog_sensor, stale_sensor, watch_sensor])
