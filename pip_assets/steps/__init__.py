"""The steps, in order. Nothing else knows their order or their number."""

from pathlib import Path

from pip_assets.config.loading import load_settings
from pip_assets.engine.project import Project
from pip_assets.engine.step import in_order
from pip_assets.steps import acquire, clean, deflate, estimates, metadata, validate

STEPS = in_order(
    acquire.Acquire(),
    validate.Validate(),
    clean.Clean(),
    metadata.Metadata(),
    deflate.Deflate(),
    estimates.Estimates(),
)


def open_project(root: Path) -> Project:
    """The workspace in this folder, with its settings as they are now."""
    return Project(root, STEPS, *load_settings(root))
