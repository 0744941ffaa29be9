"""What every part of `Workspace` starts from."""

import os
from copy import copy
from typing import Self

from pip_assets.config.loading import given_settings, workspace_root
from pip_assets.formats.leftovers import remove_leftovers
from pip_assets.steps import open_project
from pip_assets.surveys.project import Project


class WorkspaceBase:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        release: str | None = None,
        identity: str | None = None,
    ) -> None:
        """`path` is the folder with pip-assets.yml: by default PIP_ASSETS_WORKSPACE, or the current one.

        `release` and `identity` are used in place of the file's.
        """
        self.root = workspace_root(path)
        self._given = given_settings(release=release, identity=identity)
        remove_leftovers()

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def project(self) -> Project:
        """The settings, store and tables. Each operation opens them again, and so sees edits."""
        project = open_project(self.root)
        return project.with_settings(**self._given) if self._given else project

    def _for(self, release: str | None, identity: str | None) -> Self:
        """For one call that names its own release or identity."""
        if not (given := given_settings(release=release, identity=identity)):
            return self
        other = copy(self)
        other._given = self._given | given
        return other
