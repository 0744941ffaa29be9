"""Bringing in a survey of one's own."""

from pip_assets.workspace.base import WorkspaceBase


class Datasets(WorkspaceBase):
    pass
