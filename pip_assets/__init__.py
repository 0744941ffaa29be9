"""Household surveys to comparable welfare in PPP dollars."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pip_assets.model.errors import ConfigError, NotBuiltError, PipAssetsError, UsageError

if TYPE_CHECKING:
    from pip_assets.ingest.validation.column_checks import dataset_schema
    from pip_assets.inventories.schemas import table_schema
    from pip_assets.quality.validation.rules import survey_schema
    from pip_assets.release.frozen.schemas import release_schema
    from pip_assets.workspace import Workspace

__all__ = [
    "ConfigError",
    "NotBuiltError",
    "PipAssetsError",
    "UsageError",
    "Workspace",
    "dataset_schema",
    "release_schema",
    "survey_schema",
    "table_schema",
]

# Imported on first use, since worker processes and `--help` do not need them.
_MODULES = {
    "Workspace": "workspace",
    "dataset_schema": "ingest.validation.column_checks",
    "release_schema": "release.frozen.schemas",
    "survey_schema": "quality.validation.rules",
    "table_schema": "inventories.schemas",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
