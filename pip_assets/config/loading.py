"""Finds a workspace and loads its settings."""

import os
from pathlib import Path

from pip_assets.config.document import check_document, read_document
from pip_assets.config.settings import Settings
from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding

FILE_NAME = "pip-assets.yml"
DATASETS_FOLDER = "datasets"
WORKSPACE_VARIABLE = "PIP_ASSETS_WORKSPACE"


def workspace_root(path: str | os.PathLike[str] | None = None) -> Path:
    return Path(path or os.environ.get(WORKSPACE_VARIABLE) or ".").expanduser().resolve()


def load_settings(root: Path) -> tuple[Settings, list[Finding]]:
    """The settings and any warnings about them."""
    if not (root / FILE_NAME).is_file():
        raise ConfigError(
            f"{root} has no {FILE_NAME}. Name a workspace with --workspace or {WORKSPACE_VARIABLE}, "
            "or make one with `pip-assets init` or `pip-assets demo`.",
            "missing_file",
        )
    settings, findings = check_document(read_document(root / FILE_NAME), Settings)
    if settings is None:
        raise ConfigError("\n".join(map(with_location, findings)))
    return settings, findings


def with_location(finding: Finding) -> str:
    line = f", line {finding.line}" if finding.line else ""
    return f"{finding.file}{line}: {finding.message}" if finding.file else finding.message
