"""Gated releases and the report."""

from pip_assets.workspace.base import WorkspaceBase


class Releases(WorkspaceBase):
    pass
