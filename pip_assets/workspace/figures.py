"""Estimates, and the reasons why they changed."""

from pip_assets.workspace.base import WorkspaceBase


class Figures(WorkspaceBase):
    pass
