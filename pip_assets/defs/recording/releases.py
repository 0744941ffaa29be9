"""What the release assets should show, from the folder of releases, whoever froze or promoted them."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.defs.events import MATERIALIZATION, Check
from pip_assets.defs.graph import FROZEN, PROMOTED, RELEASES, STALE, UNVERSIONED
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.recording.partition import Partition, failed, skipped
from pip_assets.defs.recording.shown import Shown
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.nodes import digest
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import PUBLIC, read_manifest
from pip_assets.store.receipts import Changes, Skip, now
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

CHECK_AGAIN = "The store, a table, a setting or a waiver has changed since the gates were run."


def frozen(project: Project) -> Partition:
    """The configured release if it is frozen, or else one that is damaged, or the last to be frozen."""
    folder, settings, asset = ReleaseFolder(project), project.settings, RELEASES[FROZEN]
    name = f"{settings.release}_{settings.ppp_year}_{settings.identity}"
    if name not in folder.present():
        present = [each for each in folder.listing() if each.status != "deleted"]
        if not present:
            return skipped(asset, None, Skip("not_frozen", "No release has been frozen."), UNVERSIONED)
        name = max(present, key=lambda each: each.frozen_at or now()).name
    try:
        manifest = read_manifest(path := folder.root / name)
    except PipAssetsError as error:
        return failed(asset, None, error.error_type, str(error))
    metadata = {
        "release": name,
        "path": path,
        "report": path / PUBLIC / "report.html",
        **manifest.counts,
        "bytes": sum(file.stat().st_size for file in (path / PUBLIC).glob("manifest.*"))
        + sum(file.size for file in manifest.files.values()),
        "frozen_at": manifest.frozen_at,
    }
    return Partition(asset, None, "built", f"Release {name} is frozen.", metadata, name)


def promoted(project: Project) -> Partition:
    folder, asset = ReleaseFolder(project), RELEASES[PROMOTED]
    if (name := folder.latest()) is None:
        return skipped(asset, None, Skip("not_promoted", "No release has been promoted."), UNVERSIONED)
    try:
        read_manifest(folder.folder(name))
    except PipAssetsError as error:
        return failed(asset, None, error.error_type, f"latest.txt names {name}. {error}")
    metadata: dict[str, object] = {"release": name}
    for last in [each for each in folder.promotions() if each.name == name][-1:]:
        metadata |= {
            "replaced": last.replaced or "none",
            "promoted_at": last.promoted_at,
            "promoted_by": last.promoted_by,
            "version_id": digest(last),
        }
    return Partition(asset, None, "built", f"latest.txt names {name}.", metadata, name)


def as_they_stand(project: Project) -> Iterator[Partition]:
    for name, read in ((FROZEN, frozen), (PROMOTED, promoted)):
        try:
            yield read(project)
        except PipAssetsError as error:  # Such as a drive that is not mounted.
            yield failed(RELEASES[name], None, error.error_type, str(error))


def folder_version(project: Project) -> object:
    """Changes with each freeze and promotion, and reads no manifest."""
    with suppress(PipAssetsError):
        folder = ReleaseFolder(project)
        return folder.present(), folder.latest(), len(folder.promotions())
    return None


def gates_version(project: Project, state: State, log: EventLog) -> str:
    """Of what the gates read. The list of stale surveys stands for the tables, the source and the code."""
    waivers, version = project.path(project.settings.releases.waivers), None
    with suppress(OSError):
        version = waivers.read_bytes()
    listed = [
        event.metadata["version_id"] for _, event in log.latest(STALE, MATERIALIZATION, [None]).values()
    ]
    stored = state.last_change(*Changes.__struct_fields__)
    return digest([project.settings.model_dump_json(), project.decision_rows, version, listed, stored])


def contract_results(shown: Shown, is_new: bool) -> Iterator[Check]:
    """A release is frozen only if it keeps the contract. Shown again, it keeps the results that it had."""
    from pip_assets.release.frozen.contract import CLAUSES  # It imports Arrow.

    for clause in CLAUSES:
        if is_new:
            yield Check(clause, True, "It held when the release was frozen.", blocking=True)
        elif last := shown.last_result(FROZEN, None, clause):
            yield replace(last, blocking=True)
