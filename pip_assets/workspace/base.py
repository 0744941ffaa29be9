"""What every part of `Workspace` starts from."""

import os

from pip_assets.config.loading import workspace_root
from pip_assets.engine.project import Project


class WorkspaceBase:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """`path` is the folder with pip-assets.yml: by default PIP_ASSETS_WORKSPACE, or the current one."""
        self.root = workspace_root(path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def _project(self) -> Project:
        """Opened for each operation, so that edits made in between are seen."""
        return Project.open(self.root)
