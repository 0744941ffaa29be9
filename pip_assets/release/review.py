"""The configured release before it is frozen: its check, and the two snapshots that a reviewer compares."""

from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, release_name
from pip_assets.release.gates.check import check_release
from pip_assets.surveys.project import Project


class Review(NamedTuple):
    check: ReleaseCheck
    candidate: Candidate
    previous: ReleaseSnapshot | None

    @property
    def snapshot(self) -> StoreSnapshot:
        """The outputs that the release would hold, at the manifest version that was checked."""
        return self.candidate.snapshot


def review_release(project: Project) -> Review:
    """Runs the gates, against the last release before this one and the one that consumers are reading."""
    releases, baselines, unread = ReleaseFolder(project), [], {}
    promoted = releases.latest() if releases.latest() in releases.taken() else None
    for name in dict.fromkeys(filter(None, (_last_name(project), promoted))):
        try:
            baselines.append(ReleaseSnapshot(releases.folder(name)))
        except ReleaseError as error:
            unread[name] = f"The last release cannot be compared with this one. {error}"
    candidate = Candidate(project, baselines=baselines)
    check = check_release(candidate, baselines, unread)
    previous = next((each for each in baselines if each.name != check.release), None)
    check = replace(check, name_taken=check.release in releases.taken(), previous=previous and previous.name)
    return Review(check, candidate, previous)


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
