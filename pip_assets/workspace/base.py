"""What every part of `Workspace` starts from."""

import os

from pip_assets.config.loading import workspace_root
from pip_assets.engine.project import Project
from pip_assets.steps import open_project


class WorkspaceBase:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """`path` is the folder with pip-assets.yml: by default PIP_ASSETS_WORKSPACE, or the current one."""
        self.root = workspace_root(path)

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def project(self) -> Project:
        """The settings, store and tables. Each operation opens them again, and so sees edits."""
        return open_project(self.root)
