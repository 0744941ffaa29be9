"""Household surveys to comparable welfare in PPP dollars."""

from typing import TYPE_CHECKING

from pip_assets.model.errors import ConfigError, NotBuiltError, PipAssetsError, UsageError

if TYPE_CHECKING:
    from pip_assets.workspace import Workspace

__all__ = ["ConfigError", "NotBuiltError", "PipAssetsError", "UsageError", "Workspace"]


def __getattr__(name: str) -> "type[Workspace]":
    # Imported on first use, since worker processes and `--help` do not need it.
    if name != "Workspace":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pip_assets.workspace import Workspace

    return Workspace
