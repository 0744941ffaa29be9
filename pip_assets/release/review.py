"""The configured release before it is frozen: its check, and the two sides that a reviewer compares."""

from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.engine.project import Project
from pip_assets.engine.sides import StoredSide
from pip_assets.release.manifest import ReleaseError
from pip_assets.release.shelf import Shelf
from pip_assets.release.side import ReleaseSide
from pip_assets.review.gates import ReleaseCheck, check_release
from pip_assets.review.gates.standing import Standing, release_name


class Review(NamedTuple):
    check: ReleaseCheck
    standing: Standing
    previous: ReleaseSide | None

    @property
    def side(self) -> StoredSide:
        """The outputs that the release would hold, at the manifest version that was checked."""
        return self.standing.side


def review_release(project: Project, today: date | None = None) -> Review:
    """Runs the gates. The report is `render_report(project, review.check, review.side, review.previous)`."""
    standing, previous, fault = Standing(project), None, None
    try:
        previous = last_release(project)
    except ReleaseError as error:
        fault = str(_last_name(project)), f"The last release cannot be compared with this one. {error}"
    check = check_release(project, previous, standing=standing, previous_fault=fault, today=today)
    return Review(replace(check, name_taken=check.release in Shelf(project).taken()), standing, previous)


def last_release(project: Project) -> ReleaseSide | None:
    """The last release before the configured one, if any. Raises `ReleaseError` if it cannot be read."""
    name = _last_name(project)
    return ReleaseSide(Shelf(project).folder(name)) if name else None


def _last_name(project: Project) -> str | None:
    """A trial is no baseline for PROD, so the same identity comes first; then what consumers are reading."""
    shelf, own = Shelf(project), release_name(project)
    day, year, identity = own.split("_")
    promoted = {shelf.latest(), *(promotion.name for promotion in shelf.promotions())}
    kept = {*shelf.present(), *(name for name in shelf.taken() if name in promoted)}
    earlier = [name.split("_") for name in kept if name != own and name[:8] <= day]
    latest = (shelf.latest() or "").split("_")
    last = max(earlier, key=lambda n: (n[2] == identity, n == latest, n[0], n[1] == year, n), default=None)
    return "_".join(last) if last else None
