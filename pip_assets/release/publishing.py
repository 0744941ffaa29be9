"""Hands a frozen release on: by moving latest.txt to it, or by copying it out."""

from pathlib import Path

from msgspec import Struct

from pip_assets.analysis.parallel import Progress
from pip_assets.model.errors import UsageError
from pip_assets.release.drafts import drafting
from pip_assets.release.frozen.contract import require_contract
from pip_assets.release.frozen.folder import Promotion, ReleaseFolder
from pip_assets.release.frozen.manifest import (
    MANIFEST,
    PUBLIC,
    SEAL,
    ReleaseError,
    read_checked,
    read_manifest,
    sha256_of,
)


class Exported(Struct, frozen=True):
    name: str
    path: Path
    microdata: bool
    files: int
    bytes: int


def promote(releases: ReleaseFolder, folder: Path, progress: Progress | None = None) -> Promotion:
    """Promoting an earlier release rolls back. Raises `ReleaseError`, and then latest.txt is as it was."""
    refusal = f"Release {folder.name} was not promoted"
    require_contract(folder, refusal, progress)
    if (frozen_as := read_manifest(folder).name) != folder.name:
        raise ReleaseError(f"{refusal}: its folder holds {frozen_as}. Give it that name again.", "renamed")
    if releases.registered_checksum(folder.name) not in (None, sha256_of(folder / MANIFEST)):
        raise ReleaseError(
            f"{refusal}: it is not the release that was frozen under this name. Restore it from a backup.",
            "replaced",
        )
    return releases.point_to(folder.name)


def export(folder: Path, destination: Path, *, microdata: bool = False) -> Exported:
    """Makes a folder of the release's name in `destination`, checking each file as it is copied."""
    manifest, target = read_manifest(folder), destination / folder.name
    if target.resolve().is_relative_to(folder.parent.resolve()):
        raise UsageError(f"{destination} is in the folder of releases. Export to another place.")
    if target.exists():
        raise UsageError(f"{target} exists already. Delete it, or export to another place.")
    with drafting(target) as draft:
        for path in (path for path in manifest.files if microdata or path.startswith(f"{PUBLIC}/")):
            draft.write(path, read_checked(folder, manifest, path))
        for path in (MANIFEST, SEAL):
            draft.write(path, (folder / path).read_bytes())
    size = sum(file.size for file in draft.files.values())
    return Exported(manifest.name, target, microdata, len(draft.files), size)
