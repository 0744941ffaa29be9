"""Writes a release that has passed its gates, all at once or not at all."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import cast

import msgspec
import pyarrow as pa
from msgspec import Struct

from pip_assets.analysis.parallel import Progress
from pip_assets.engine.project import Project
from pip_assets.engine.results.fields import stata_variables
from pip_assets.engine.results.inventories import Table
from pip_assets.formats.export import write_table
from pip_assets.formats.parquet import to_parquet
from pip_assets.model.errors import StoreError
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.contents import guide
from pip_assets.release.contents.microdata import Written, write_records
from pip_assets.release.contents.tables import public_tables, stated_tables
from pip_assets.release.contents.world import write_world
from pip_assets.release.drafts import DraftFolder, drafting
from pip_assets.release.frozen.contract import require_contract
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import (
    BASES,
    FORMAT_VERSION,
    MANIFEST,
    MISSING_TEXTS,
    PUBLIC,
    SEAL,
    File,
    Manifest,
    ReleaseError,
    TableLayout,
    seal_of,
    sha256_of,
)
from pip_assets.release.frozen.snapshot import Provenances
from pip_assets.release.frozen.world import BinnedWorld
from pip_assets.release.gates.candidate import release_name
from pip_assets.release.reporting import countries_in
from pip_assets.release.review import Review, review_release
from pip_assets.report import render_report
from pip_assets.report.paths import Relative, without_folders
from pip_assets.store.lease import user_name
from pip_assets.store.receipts import now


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
        stated = {
            each.name: _publishable(each.table, without_folders(project)) for each in stated_tables(review)
        }
        written = write_records(draft, review.candidate, stated, with_stata, progress)
        if world := review.snapshot.world:
            write_world(draft, review.candidate, world)
        manifest = _manifest(review, written, _write_public(draft, review, written), draft)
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


def _write_public(draft: DraftFolder, review: Review, written: Written) -> dict[str, TableLayout]:
    project, snapshot, layouts = review.candidate.project, review.snapshot, {}
    relative, binned = without_folders(project), None
    for each in public_tables(review, written):
        table, path = _publishable(each.table, relative), f"{PUBLIC}/{each.name}.parquet"
        draft.write(path, to_parquet(table), table.num_rows)  # type: ignore[arg-type]
        layouts[each.name] = TableLayout(
            path=path,
            description=each.description,
            columns={field.name: str(field.type) for field in table.schema},
            key=each.key,
            references=each.references,
        )
        if each.name == "distributions" and snapshot.world:
            binned = BinnedWorld(snapshot.world, table.combine_chunks)
        for format in each.copies:
            copy = draft.root / PUBLIC / f"{each.name}.{format}"
            write_table(table, copy, format, stata_variables(each.fields))
            draft.files[f"{PUBLIC}/{copy.name}"] = File(sha256_of(copy), copy.stat().st_size, table.num_rows)
    absent = {pip_id: relative(why) for pip_id, why in snapshot.absent.items()}
    draft.write(
        BASES,
        msgspec.json.encode(
            Provenances(
                outputs=dict(snapshot.outputs),
                absent=absent,
                absence_codes=dict(snapshot.absence_codes),
                withheld=review.check.withheld,
                decisions=review.check.decisions,
            ),
            order="deterministic",
        ),
    )
    tables = {"microdata": written.layout, **layouts}
    for name, text in {
        "README.md": guide.readme(
            review.check.release, project.settings.ppp_year, tables, review.check.links, binned
        ),
        "relationships.svg": guide.diagram(tables),
        "report.html": relative(
            render_report(project, review.check, snapshot, review.previous, countries_in(review.previous))
        ),
    }.items():
        draft.write(f"{PUBLIC}/{name}", text.encode())
    return layouts


def _publishable(table: Table | pa.Table, relative: Relative) -> pa.Table:
    """With nulls for text that spells a missing value, and none of this machine's folders."""
    arrow = table.to_arrow() if isinstance(table, Table) else table
    for at, field in enumerate(arrow.schema):
        if field.type == pa.string():
            encoded = arrow[at].combine_chunks().dictionary_encode()
            texts = [
                None if t.strip() in MISSING_TEXTS else relative(t)
                for t in cast("list[str]", encoded.dictionary.to_pylist())
            ]
            arrow = arrow.set_column(at, field, pa.array(texts, pa.string()).take(encoded.indices))
    return arrow


def _manifest(
    review: Review, written: Written, tables: dict[str, TableLayout], draft: DraftFolder
) -> Manifest:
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
        frozen_by=user_name(),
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
        tables=tables,
        files=dict(sorted(draft.files.items())),
    )
