"""The steps, in order. Nothing else knows their order or their number."""

from pathlib import Path
from pkgutil import resolve_name

from pip_assets.code_versions.hashing import compute_versions
from pip_assets.config.loading import load_settings
from pip_assets.engine.step import in_order
from pip_assets.surveys.project import Project
from pip_assets.surveys.step import Step


def _step(name: str) -> Step:
    """From "module:Class" in this package, so that a new step needs no import line here."""
    return resolve_name(f"{__name__}.{name}")()


STEPS = in_order(
    _step("acquire:Acquire"),
    _step("validate:Validate"),
    _step("clean:Clean"),
    _step("metadata:Metadata"),
    _step("deflate:Deflate"),
    _step("estimates:Estimates"),
    _step("lineup:Lineup"),
    _step("totals:Totals"),
)
compute_versions(STEPS)


def open_project(root: Path) -> Project:
    """The workspace in this folder, with its settings as they are now."""
    return Project(root, STEPS, *load_settings(root))
