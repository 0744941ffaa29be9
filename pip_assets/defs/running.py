"""Runs the engine for a Dagster step, and gives each partition its own ending."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import dagster as dg

from pip_assets.defs import orphans
from pip_assets.defs.graph import ESTIMATES, STAGE_OF
from pip_assets.defs.internals.events import Origin
from pip_assets.defs.internals.instance import InstanceDatabase
from pip_assets.defs.projection.estimates import already_shown, show_estimates
from pip_assets.defs.projection.live_run import LiveRun
from pip_assets.defs.projection.recorder import Recorder
from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.engine.execution.run import run
from pip_assets.engine.planning.preflight import discover
from pip_assets.engine.planning.request import Request
from pip_assets.engine.project import Project
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.outcomes import Problem, RunResult
from pip_assets.store.state import State

_SECONDS_BETWEEN_UPDATES = 5
_FAILURES_NAMED = 20


def live_run(
    context: dg.OpExecutionContext, surveys: Iterable[str], assets: Iterable[str], *, is_planned: bool = True
) -> LiveRun:
    origin = Origin(context.run_id, context.job_name, context.get_step_execution_context().step.key)
    return LiveRun(origin, frozenset(surveys), frozenset(assets), is_planned=is_planned)


def build(
    context: dg.OpExecutionContext, workspace: WorkspaceResource, live: LiveRun, request: Request
) -> None:
    """Raises `Failure` last if any survey failed. Those that came through are materialized by then."""
    orphans.sign(context.instance, context.run_id)
    stages = tuple(stage for asset, stage in STAGE_OF.items() if asset in live.assets)
    request = replace(request, stages=stages, wait_seconds=workspace.wait_seconds)
    with as_failure():
        project = workspace.open_when_idle(context.log.info) if stages else workspace.open()
        recorder = Recorder(project, InstanceDatabase(context.instance))
        recorder.record()
        try:
            live.end(_run(context, project, request, _Progress(recorder, live), live) if stages else None)
        except PipAssetsError as error:
            live.end(problem=Problem.of(error))
        finally:  # An interrupted run shows what it had committed.
            recorder.record(run=live, check=live.has_ended and bool(stages))
        failures = _estimate(project, recorder, live) | live.failures()
    _raise_failures(live, failures)


def _estimate(project: Project, recorder: Recorder, live: LiveRun) -> dict[str, str]:
    """A refresh has no assets planned, and keeps up the estimates that someone has asked for before."""
    if ESTIMATES in live.assets | live.checked_assets:
        wanted = set(live.surveys)
    else:
        wanted = set() if live.is_planned else already_shown(recorder.log, live.surveys)
    return show_estimates(recorder.log, project, live.origin, wanted) if wanted else {}


def _run(
    context: dg.OpExecutionContext, project: Project, request: Request, observer: Observer, live: LiveRun
) -> RunResult | None:
    selected = _known(project, request, live)
    if not selected:
        return None
    result = run(project, replace(request, surveys=tuple(sorted(selected))), observer)
    for warning in result.warnings:
        context.log.warning(warning.message)
    for stage in request.stages:
        counts = ", ".join(f"{count:,} {end}" for end, count in result.stages[stage].counts.items() if count)
        context.log.info(f"{stage}: {counts or 'nothing to do'}.")
    return result


def _known(project: Project, request: Request, live: LiveRun) -> frozenset[str]:
    """A partition outlives its file, and one unknown name would make the planner refuse the whole range."""
    state = project.store.read()
    known = {*state.inventory(project.settings.inventory), *state.validations, *state.clean, *state.skips}
    if live.surveys - known and (catalog := discover(project, request, state)):
        known.update(catalog.entries)
        live.unlisted = live.surveys - known
    return live.surveys & known


class _Progress(Observer):
    """Turns partitions green while a long run goes on."""

    def __init__(self, recorder: Recorder, live: LiveRun) -> None:
        self._recorder = recorder
        self._live = live
        self._last = time.monotonic()

    def committed(self, state: State) -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_UPDATES:
            # Trouble with Dagster's database must not stop the work. It is raised at the end, if it lasts.
            with suppress(Exception):
                self._recorder.record(run=self._live, state=state)
            self._last = time.monotonic()


def _raise_failures(live: LiveRun, failures: dict[str, str]) -> None:
    messages = list(dict.fromkeys([*([live.problem.message] if live.problem else []), *failures.values()]))
    if messages:
        heading = f"{len(failures):,} of {len(live.surveys):,} surveys failed. What was built is kept."
        description = "\n".join([heading, *messages[:_FAILURES_NAMED]])
        raise dg.Failure(description, {"failed_surveys": sorted(failures)}, allow_retries=False)
