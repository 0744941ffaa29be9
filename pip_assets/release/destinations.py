"""Keeps exports away from a workspace's inputs, its store and its releases."""

import os
from collections.abc import Iterator
from pathlib import Path

from pip_assets.auxiliary.files import TABLES
from pip_assets.config.dataset import delivery_path
from pip_assets.config.loading import DATASETS_FOLDER
from pip_assets.ingest.paths import DELIVERIES, REGISTRY
from pip_assets.model.errors import UsageError
from pip_assets.release.frozen.manifest import SEAL
from pip_assets.sources.file_names import survey_id_of
from pip_assets.surveys.project import DECISIONS_FILE, Project


def require_safe_destination(project: Project, path: Path) -> None:
    """Raises `UsageError` for a file or folder that an export must not write, by whichever link."""
    typed = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100  A link is refused at both its ends.
    for place in (typed.parent.resolve() / typed.name, typed.resolve()):
        if what := next(_uses(project, place), None):
            raise UsageError(f"{path} {what}. Export to another place.", "protected_path")


def _uses(project: Project, path: Path) -> Iterator[str]:
    settings, root = project.settings, project.root
    tables = project.path(settings.auxiliary).resolve()
    folders = {
        "the store": project.known_store.path,
        "the folder of releases": project.known_releases.path,
        "the folder of auxiliary tables": tables,
        **{f"the workspace's {name} folder": root / name for name in (DATASETS_FOLDER, DELIVERIES, REGISTRY)},
    }
    if settings.source.type == "folder":
        folders["the folder of surveys"] = project.path(settings.source.path)
    for name, folder in folders.items():
        # A folder that holds the whole workspace cannot be kept clear. Its files are protected below.
        if path.is_relative_to(folder.resolve()) and not root.is_relative_to(folder.resolve()):
            yield f"is in {name}"
    if any(os.path.isfile(folder / SEAL) for folder in path.parents):  # noqa: PTH113  It never raises.
        yield "is in a frozen release, which must not change"
    if path.parent == tables and path.stem.lower() in TABLES:
        yield "is named as an auxiliary table"
    if path in (project.path(name).resolve() for name in (settings.releases.waivers, DECISIONS_FILE)):
        yield "is the workspace's file of waivers or decisions"
    if os.path.isfile(path):  # noqa: PTH113
        if survey_id_of(path.name):
            yield "is named as a source survey, and is never overwritten"
        for each in project.dataset_files.checked if project.dataset_files else ():
            files = each.dataset.paths if each.dataset else ()
            if path in (delivery_path(root, setting).resolve() for setting in files):
                yield f"is a delivery of dataset {each.name}"
