"""Writes a release that has passed its gates, all at once or not at all."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
import pyarrow as pa
from msgspec import Struct

from pip_assets.analysis.estimates import estimates_table
from pip_assets.analysis.parallel import Progress
from pip_assets.model.errors import StoreError
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.contents.figures import Layouts, publishable, write_figures
from pip_assets.release.contents.microdata import Written, write_records
from pip_assets.release.contents.tables import stated_tables
from pip_assets.release.drafts import DraftFolder, drafting
from pip_assets.release.frozen.contract import require_contract
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    SEAL,
    Manifest,
    ReleaseError,
    seal_of,
)
from pip_assets.release.gates.candidate import release_name
from pip_assets.release.review import Review, review_release
from pip_assets.report.paths import without_folders
from pip_assets.store.receipts import now
from pip_assets.surveys.project import Project


class BlockedError(ReleaseError):
    """The gates do not let the release through."""

    error_type = "blocked"

    def __init__(self, check: ReleaseCheck) -> None:
        first, count = check.blocking[0], len(check.blocking)
        super().__init__(
            f"Release {check.release} was not frozen: {count:,} of its findings "
            f"{'blocks' if count == 1 else 'block'} it. The first: {first.message} "
            "`pip-assets release check` lists them."
        )
        self.check = check


class Frozen(Struct, frozen=True):
    name: str
    path: Path
    outputs: int
    records: int
    withheld: int
    waivers: int
    bytes: int


def freeze(project: Project, *, stata: bool | None = None, progress: Progress | None = None) -> Frozen:
    """Raises `ReleaseError`, and `BlockedError` in particular. The draft must pass the contract too."""
    releases, name = ReleaseFolder(project), release_name(project)
    for present in releases.present():  # A freeze may have been killed between its rename and this record.
        releases.register(present)
    _require_free(releases, name)
    review = review_release(project)
    if not review.check.passed:
        raise BlockedError(review.check)
    with drafting(releases.root / name) as draft:
        with_stata = project.settings.releases.stata if stata is None else stata
        relative = without_folders(project)
        stated = {each.name: publishable(each.table, relative) for each in stated_tables(review)}
        stated["estimates"] = estimates_table(review.candidate.estimates.rows).to_arrow()
        written = write_records(draft, review.candidate, stated, with_stata, progress)
        manifest = _manifest(review, written, write_figures(draft, review, written), draft)
        encoded = msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"
        draft.write(MANIFEST, encoded)
        draft.write(SEAL, seal_of(encoded))
        require_contract(draft.root, f"Release {name} was not frozen", checked=written.breaches)
        _require_free(releases, name)
    with suppress(StoreError):  # It is frozen. The next freeze or promotion registers it.
        releases.register(name)
    size = sum(file.size for file in draft.files.values())
    return Frozen(name=name, path=releases.root / name, bytes=size, **manifest.counts)


def _require_free(releases: ReleaseFolder, name: str) -> None:
    if name in releases.taken():
        raise ReleaseError(
            f"The name {name} has been used, and a name is never used again. "
            "Set another `release` date in pip-assets.yml.",
            "name_taken",
        )


def _manifest(review: Review, written: Written, layouts: Layouts, draft: DraftFolder) -> Manifest:
    check, settings = review.check, review.candidate.project.settings
    code = {
        "pip-assets": version("pip-assets"),
        "pyarrow": pa.__version__,
        "estimates": " ".join(
            sorted(set(map(review.snapshot.estimates_code, review.snapshot.outputs.values())))
        ),
    }
    for rule in sorted({rule for output in review.snapshot.outputs.values() for rule in output.code}):
        versions = {output.code[rule] for output in review.snapshot.outputs.values() if rule in output.code}
        code[rule] = " ".join(sorted(versions))
    if world := review.snapshot.world:
        code["lineup"] = world.code
    return Manifest(
        format_version=FORMAT_VERSION,
        name=check.release,
        release=str(settings.release),
        ppp_year=settings.ppp_year,
        identity=str(settings.identity),
        frozen_at=now(),
        manifest_version=check.manifest_version,
        previous=check.previous,
        code=code,
        query=review.candidate.query,
        lineup=world.terms if world else None,
        counts={
            "outputs": len(check.included),
            "records": sum(filled["pip_id"] for filled in written.filled.values()),
            "withheld": len(check.withheld),
            "waivers": len(check.waivers_used),
        },
        microdata=written.layout,
        tables=layouts.public,
        internal=layouts.internal,
        files=dict(sorted(draft.files.items())),
    )
