"""Records a run in the workspace's Dagster instance."""

from pip_assets.defs.internals.database import cause_of
from pip_assets.engine.project import Project
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult


def record_in_dagster(project: Project, result: RunResult) -> list[Finding]:
    """Returns a warning if that fails. The manifest holds the work, so Dagster can catch up later."""
    if not (result.nodes or result.log.success):  # It never got to the store.
        return []
    try:
        from pip_assets.defs.projection.home import record_command

        record_command(project)
    except Exception as error:
        message = (
            f"The run is safe in the store, but Dagster's state in {project.dagster_home} could not be "
            f"updated ({cause_of(error)}). The next run or `pip-assets ui` tries again; if "
            "its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one."
        )
        return [Finding("warning", "dagster_not_recorded", message)]
    return []
