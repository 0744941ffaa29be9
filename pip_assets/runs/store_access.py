"""Keeps a store from being more open than the workspace and the surveys that it holds."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pip_assets.formats.permissions import limit_access
from pip_assets.model.catalog import Catalog, CatalogEntry
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS


def limit_store_access(project: Project, catalog: Catalog, state: State) -> None:
    """Closes the store's folder to those who cannot read the surveys that it is about to get.

    A store that a group has been writing stays theirs, since a colleague's umask may have closed a file.
    """
    held = {
        (each.facts.entry.survey_id, each.facts.entry.checksum)
        for each in ACQUISITIONS.of(state).values()
        if each.file()
    }
    coming = [each for each in catalog.entries.values() if (each.survey_id, each.checksum) not in held]
    if not coming or os.name == "nt":
        return
    files = [path for entry in coming for path in _files_of(project, entry) if os.access(path, os.R_OK)]
    store = project.store.root
    with suppress(OSError):  # Only its owner may, and some shares fix every mode.
        if held:
            limit_access(store, files, spare_group=bool(store.stat().st_mode & stat.S_IWGRP))
        else:
            limit_access(store, [project.root, *files])


def _files_of(project: Project, entry: CatalogEntry) -> Iterator[Path]:
    if entry.is_dataset:
        from pip_assets.config.dataset import delivery_path  # A workspace without datasets is spared it.

        checked = project.dataset_files.by_survey.get(entry.survey_id) if project.dataset_files else None
        if checked and checked.dataset:
            yield from (delivery_path(project.root, setting) for setting in checked.dataset.paths)
    elif entry.location:
        yield project.path(project.settings.source.path) / entry.location
