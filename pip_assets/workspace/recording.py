"""Records a run or a release in the workspace's Dagster instance."""

import os

from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Request

# Set to 0, it leaves Dagster to catch up later, which it does from the manifest.
RECORD_VARIABLE = "PIP_ASSETS_RECORD"
_NOT_RECORDED = "dagster_not_recorded"


def record_in_dagster(
    project: Project, request: Request, result: RunResult, state: State | None
) -> list[Finding]:
    """Returns a warning if that fails. The manifest holds the work, so Dagster can catch up later."""
    if not (result.nodes or result.log.success):  # It did not reach the store.
        return []
    is_whole = request.stages is request.surveys is request.countries is None and request.inventory is None
    # A failure of no survey may have stopped a whole stage, and left its work undone.
    return _record(project, state, is_whole and all(failure.survey_id for failure in result.failures))


def record_release(project: Project) -> None:
    """After a freeze or a promotion, which has succeeded whatever happens here. The next run tries again."""
    if project.dagster_home.is_dir():
        _record(project, None, False)


def _record(project: Project, state: State | None, was_whole: bool) -> list[Finding]:
    if os.environ.get(RECORD_VARIABLE) == "0":
        return []
    from pip_assets.defs.internals.database import cause_of

    try:
        from pip_assets.defs.recording.home import record_command

        record_command(project, state, was_whole)
    except Exception as error:
        message = (
            f"The run is safe in the store, but Dagster's state in {project.dagster_home} could not be "
            f"updated ({cause_of(error)}). The next run or `pip-assets ui` tries again; if "
            "its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one."
        )
        return [Finding("warning", _NOT_RECORDED, message)]
    return []
