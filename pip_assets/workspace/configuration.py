"""Checking configuration and ingesting a dataset."""

from pip_assets.workspace.base import WorkspaceBase


class Configuration(WorkspaceBase):
    pass
