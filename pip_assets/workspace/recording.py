"""Records a run in the workspace's Dagster instance."""

import os

from pip_assets.engine.project import Project
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult

# Set to 0, it leaves Dagster to catch up later, which it does from the manifest.
RECORD_VARIABLE = "PIP_ASSETS_RECORD"
_NOT_RECORDED = "dagster_not_recorded"


def is_recorded(result: RunResult) -> bool:
    return os.environ.get(RECORD_VARIABLE) != "0" and _NOT_RECORDED not in [w.code for w in result.warnings]


def record_in_dagster(project: Project, result: RunResult) -> list[Finding]:
    """Returns a warning if that fails. The manifest holds the work, so Dagster can catch up later."""
    reached_the_store = result.nodes or result.log.success
    if os.environ.get(RECORD_VARIABLE) == "0" or not reached_the_store:
        return []
    from pip_assets.defs.internals.database import cause_of

    try:
        from pip_assets.defs.projection.home import record_command

        record_command(project)
    except Exception as error:
        message = (
            f"The run is safe in the store, but Dagster's state in {project.dagster_home} could not be "
            f"updated ({cause_of(error)}). The next run or `pip-assets ui` tries again; if "
            "its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one."
        )
        return [Finding("warning", _NOT_RECORDED, message)]
    return []
