"""Hands a frozen release on: by moving latest.txt to it, by copying it out, or by publishing it."""

from pathlib import Path

from msgspec import Struct

from pip_assets.analysis.parallel import Progress
from pip_assets.formats.atomic import read_bytes
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted
from pip_assets.release.destinations import require_safe_destination
from pip_assets.release.drafts import drafting
from pip_assets.release.frozen.contract import require_contract
from pip_assets.release.frozen.folder import LATEST, Promotion, ReleaseFolder, named_in
from pip_assets.release.frozen.manifest import (
    MANIFEST,
    SEAL,
    Manifest,
    ReleaseError,
    is_public,
    read_checked,
    read_manifest,
    sha256_of,
)
from pip_assets.release.remote import Remote
from pip_assets.release.upload import Upload
from pip_assets.surveys.project import Project


class Exported(Struct, frozen=True):
    name: str
    path: Path
    microdata: bool
    files: int
    bytes: int


class Published(Struct, frozen=True):
    name: str
    url: str  # Of the release's folder there.
    microdata: bool
    files: int  # All of which have been checked there.
    copied: int  # The others were there already.
    latest: str | None  # What latest.txt there names now.
    replaced: str | None  # What it named before.
    promoted: bool  # Whether it is the latest release in the workspace. If not, latest.txt there stays.


def promote(project: Project, folder: Path, progress: Progress | None = None) -> Promotion:
    """Promoting an earlier release rolls back. Raises `ReleaseError`, and then latest.txt is as it was."""
    _require_as_frozen(project, folder, f"Release {folder.name} was not promoted", progress)
    return ReleaseFolder(project).point_to(folder.name)


def publish(
    project: Project,
    folder: Path,
    remote: Remote,
    *,
    microdata: bool,
    latest: bool,
    progress: Progress | None,
) -> Published:
    """Raises `ReleaseError`. latest.txt there moves last, and only to the promoted release."""
    releases, name = ReleaseFolder(project), folder.name
    if remote.folder:
        require_safe_destination(project, remote.folder / name)
    _require_as_frozen(project, folder, f"Release {name} was not published", progress)
    manifest = read_manifest(folder)
    _require_safe(project, manifest, "published")
    paths = [path for path in manifest.files if microdata or is_public(path)]
    copied = Upload(folder, manifest, remote).send(paths, project.originals, progress)
    before, is_promoted = named_in(remote.read(LATEST)), releases.latest() == name
    latest = latest and is_promoted
    if latest and before != name:
        remote.replace(LATEST, f"{name}\n".encode())
        if named_in(remote.read(LATEST)) != name:
            raise ReleaseError(
                f"{remote.url}/{LATEST} does not name {name} after the copy. Publish again.", "copy_differs"
            )
    url, count, now = f"{remote.url}/{name}", len((*paths, MANIFEST, SEAL)), name if latest else before
    return Published(name, url, microdata, count, copied, now, before, is_promoted)


def why_unsafe(manifest: Manifest, wanted: int) -> str | None:
    """Its public part must follow the disclosure policy, with a minimum of `wanted` households."""
    if not manifest.internal:
        return (
            "an earlier pip-assets froze it, so its public part names who froze it, has the reasons for "
            "decisions and waivers, and has exact figures from which a household's welfare can follow"
        )
    if (least := manifest.query.min_households) < wanted:
        return f"it shows figures of {counted(least, 'household')}, and estimates.min_households is {wanted}"
    return None


def _require_safe(project: Project, manifest: Manifest, done: str) -> None:
    if not (why := why_unsafe(manifest, project.settings.estimates.min_households)):
        return
    raise ReleaseError(
        f"Release {manifest.name} was not {done}: {why}. Freeze it again: set a new `release` date in "
        "pip-assets.yml, then give `pip-assets run`, `pip-assets release freeze` and `pip-assets release "
        f"promote`. `pip-assets diff {manifest.name} current` shows whether any figure has moved.",
        "not_safe_to_publish",
    )


def _require_as_frozen(project: Project, folder: Path, refusal: str, progress: Progress | None) -> None:
    require_contract(folder, refusal, progress, settings=project.settings)
    if (frozen_as := read_manifest(folder).name) != folder.name:
        raise ReleaseError(f"{refusal}: its folder holds {frozen_as}. Give it that name again.", "renamed")
    if ReleaseFolder(project).registered_checksum(folder.name) not in (None, sha256_of(folder / MANIFEST)):
        raise ReleaseError(
            f"{refusal}: it is not the release that was frozen under this name. Restore it from a backup.",
            "replaced",
        )


def export(project: Project, folder: Path, destination: Path, *, microdata: bool = False) -> Exported:
    """Makes a folder of the release's name in `destination`, checking each file as it is copied."""
    manifest, target = read_manifest(folder), destination / folder.name
    require_safe_destination(project, target)
    if not microdata:  # Whoever may have the records may have all the rest.
        _require_safe(project, manifest, "exported")
    if target.exists():
        raise UsageError(f"{target} exists already. Delete it, or export to another place.")
    with drafting(target) as draft:
        for path in (path for path in manifest.files if microdata or is_public(path)):
            originals = () if is_public(path) else project.originals(folder / path)
            draft.write(path, read_checked(folder, manifest, path), originals=originals)
        for path in (MANIFEST, SEAL):
            draft.write(path, read_bytes(folder / path))
    size = sum(file.size for file in draft.files.values())
    return Exported(manifest.name, target, microdata, len(draft.files), size)
