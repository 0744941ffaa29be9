"""Records a run in the workspace's Dagster instance."""

from pip_assets.engine.project import Project
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult


def record_in_dagster(project: Project, result: RunResult) -> list[Finding]:
    return []
