"""The configured release before it is frozen: its check, and the two snapshots that a reviewer compares."""

from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.engine.project import Project
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, release_name
from pip_assets.release.gates.check import check_release


class Review(NamedTuple):
    check: ReleaseCheck
    candidate: Candidate
    previous: ReleaseSnapshot | None

    @property
    def snapshot(self) -> StoreSnapshot:
        """The outputs that the release would hold, at the manifest version that was checked."""
        return self.candidate.snapshot


def review_release(project: Project, today: date | None = None) -> Review:
    """Runs the gates."""
    candidate, previous, fault = Candidate(project), None, None
    try:
        previous = last_release(project)
    except ReleaseError as error:
        fault = str(_last_name(project)), f"The last release cannot be compared with this one. {error}"
    check = check_release(project, previous, candidate=candidate, previous_fault=fault, today=today)
    return Review(
        replace(check, name_taken=check.release in ReleaseFolder(project).taken()), candidate, previous
    )


def last_release(project: Project) -> ReleaseSnapshot | None:
    """The last release before the configured one, if any. Raises `ReleaseError` if it cannot be read."""
    name = _last_name(project)
    return ReleaseSnapshot(ReleaseFolder(project).folder(name)) if name else None


def _last_name(project: Project) -> str | None:
    """A trial is no baseline for PROD, so the same identity comes first; then what consumers are reading."""
    releases, own = ReleaseFolder(project), release_name(project)
    day, year, identity = own.split("_")
    promoted = {releases.latest(), *(promotion.name for promotion in releases.promotions())}
    kept = {*releases.present(), *(name for name in releases.taken() if name in promoted)}
    earlier = [name.split("_") for name in kept if name != own and name[:8] <= day]
    latest = (releases.latest() or "").split("_")
    last = max(earlier, key=lambda n: (n[2] == identity, n == latest, n[0], n[1] == year, n), default=None)
    return "_".join(last) if last else None
