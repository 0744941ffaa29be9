"""The events of releases. They come from the folder of releases, so only a release that exists has any."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg

from pip_assets.defs import history
from pip_assets.defs.checks import Check
from pip_assets.defs.graph import FROZEN, PROMOTED
from pip_assets.defs.history import AssetEvent
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.nodes import digest
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import PUBLIC, read_manifest
from pip_assets.surveys.project import Project

NO_TOTALS = "It does not apply, since the release has no line-up."
_HELD = "It held when the release was frozen."


def release_events(instance: dg.DagsterInstance, project: Project) -> Iterator[AssetEvent]:
    """Of the last freeze and the last promotion, unless Dagster has them."""
    for events in (_freeze, _promotion):
        with suppress(PipAssetsError):  # The job test_release says what is wrong with a damaged one.
            yield from events(instance, ReleaseFolder(project))


def last_frozen(folder: ReleaseFolder) -> str | None:
    return next((each.name for each in reversed(folder.listing()) if each.status != "deleted"), None)


def _freeze(instance: dg.DagsterInstance, folder: ReleaseFolder) -> Iterator[AssetEvent]:
    name = last_frozen(folder)
    if name is None or history.has_metadata(
        last := history.last_materialization(instance, FROZEN), "release", name
    ):
        return
    manifest = read_manifest(path := folder.root / name)
    if last and last.metadata.get("frozen_at", 0) > manifest.frozen_at.timestamp():
        return  # A later release has been deleted, which freezes nothing.
    metadata: dict[str, Any] = {
        "release": name,
        "path": path,
        "report": path / PUBLIC / "report.html",
        **manifest.counts,
        "bytes": sum(file.size for file in manifest.files.values()),
        "frozen_at": dg.MetadataValue.timestamp(manifest.frozen_at),
    }
    yield dg.AssetMaterialization(
        FROZEN, f"Release {name} is frozen.", metadata, tags=history.version_tags(name)
    )
    frozen = history.last_materialization(instance, FROZEN)
    for clause in CLAUSES:  # Freezing tests the contract, and keeps nothing that breaks it.
        held = NO_TOTALS if clause == "totals" and clause not in manifest.tables else _HELD
        yield Check(clause, True, held).evaluation(FROZEN, None, frozen)


def _promotion(instance: dg.DagsterInstance, folder: ReleaseFolder) -> Iterator[AssetEvent]:
    name = folder.latest()
    for last in [each for each in folder.promotions() if each.name == name][-1:]:
        if not history.has_metadata(
            history.last_materialization(instance, PROMOTED), "version_id", digest(last)
        ):
            metadata: dict[str, Any] = {
                "release": last.name,
                "replaced": last.replaced or "none",
                "promoted_at": dg.MetadataValue.timestamp(last.promoted_at),
                "promoted_by": last.promoted_by,
                "version_id": digest(last),
            }
            tags = history.version_tags(last.name)
            yield dg.AssetMaterialization(PROMOTED, f"latest.txt names {name}.", metadata, tags=tags)
