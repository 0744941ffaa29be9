"""Writes all of a release but its records: the public part, and the internal one beside the records."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import msgspec
import pyarrow as pa

from pip_assets.disclosure.words import LEFT_OUT, public_check
from pip_assets.formats.export import write_table
from pip_assets.formats.parquet import to_parquet
from pip_assets.inventories.fields import stata_variables
from pip_assets.inventories.tables import Table
from pip_assets.release.contents import guide
from pip_assets.release.contents.microdata import Written
from pip_assets.release.contents.public_table import PublicTable
from pip_assets.release.contents.tables import Side, common_tables, tables_of_side
from pip_assets.release.contents.world import exact_and_public, write_distributions
from pip_assets.release.drafts import DraftFolder
from pip_assets.release.frozen.manifest import (
    BASES,
    MISSING_TEXTS,
    PUBLIC,
    File,
    TableLayout,
    internal_path,
    sha256_of,
)
from pip_assets.release.frozen.snapshot import Provenances
from pip_assets.release.frozen.world import WORLD
from pip_assets.release.reporting import countries_in
from pip_assets.release.review import Review
from pip_assets.report import Report
from pip_assets.report.paths import Relative, without_folders
from pip_assets.store.lease import user_name


class Layouts(NamedTuple):
    public: dict[str, TableLayout]
    internal: dict[str, TableLayout]


def write_figures(draft: DraftFolder, review: Review, written: Written) -> Layouts:
    candidate, check, project = review.candidate, review.check, review.candidate.project
    described = dict(sorted(written.described.items()))
    exact_world = public_world = None
    if world := review.snapshot.world:
        write_distributions(draft, candidate, world)
        binnings = {(n, level): b for n, each in described.items() for level, b in each.binnings.items()}
        exact_world, public_world = exact_and_public(candidate, world, binnings)
    inside = Side(
        False, candidate.estimates.rows, {n: d.exact for n, d in described.items()}, check, exact_world
    )
    shown = {pip_id: each.public for pip_id, each in described.items()}
    outside = Side(True, candidate.published, shown, public_check(check), public_world)
    report = Report(project, check, review.snapshot, review.previous, countries_in(review.previous))
    # Exact figures are as confidential as the most confidential records.
    records = [draft.root / path for path, file in draft.files.items() if file.pip_id]
    public = _Part(draft, without_folders(project), outside)
    internal = _Part(draft, without_folders(project), inside, records)
    for part in (public, internal):
        for table in tables_of_side(part.side, candidate):
            part.write_table(table)
        if part.side.world:
            part.write(WORLD, part.side.world.encoded(part.relative))
        part.write(BASES, _bases(review, part.side, part.relative))
        part.write(f"{PUBLIC}/report.html", part.relative(report.page(part.side.is_public)).encode())
    for table in common_tables(review, written):
        public.write_table(table)
    tables = {"microdata": written.layout, **public.layouts}
    readme = guide.readme(check.release, project.settings.ppp_year, tables, check.links, public_world)
    public.write(f"{PUBLIC}/README.md", readme.encode())
    public.write(f"{PUBLIC}/relationships.svg", guide.diagram(tables).encode())
    return Layouts(public.layouts, internal.layouts)


def publishable(table: Table | pa.Table, relative: Relative) -> pa.Table:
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


class _Part:
    """Files are named as in public/. Those of the internal part are no more readable than `originals`."""

    def __init__(
        self, draft: DraftFolder, relative: Relative, side: Side, originals: Sequence[Path] = ()
    ) -> None:
        self._draft, self.relative, self.side, self._originals = draft, relative, side, originals
        self.layouts: dict[str, TableLayout] = {}

    def write(self, path: str, data: bytes, rows: int | None = None) -> str:
        path = path if self.side.is_public else internal_path(path)
        self._draft.write(path, data, rows, originals=self._originals)
        return path

    def write_table(self, each: PublicTable) -> None:
        table = publishable(each.table, self.relative)
        self.layouts[each.name] = TableLayout(
            path=self.write(f"{PUBLIC}/{each.name}.parquet", to_parquet(table), table.num_rows),  # type: ignore[arg-type]
            description=each.description,
            columns={field.name: str(field.type) for field in table.schema},
            key=each.key,
            references=each.references,
        )
        for format in each.copies if self.side.is_public else ():
            path = f"{PUBLIC}/{each.name}.{format}"
            write_table(table, copy := self._draft.root / path, format, stata_variables(each.fields))
            self._draft.files[path] = File(sha256_of(copy), copy.stat().st_size, table.num_rows)


def _bases(review: Review, side: Side, relative: Relative) -> bytes:
    snapshot = review.snapshot
    kept = Provenances(
        outputs=dict(snapshot.outputs),
        absent={name: LEFT_OUT if side.is_public else relative(why) for name, why in snapshot.absent.items()},
        absence_codes=dict(snapshot.absence_codes),
        withheld=side.check.withheld,
        decisions=side.check.decisions,
        frozen_by="" if side.is_public else user_name(),
    )
    return msgspec.json.encode(kept, order="deterministic")
