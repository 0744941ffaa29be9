"""A frozen release as a snapshot. It needs nothing but its own folder."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from pip_assets.analysis.snapshots import MISSING_COLUMN, Snapshot
from pip_assets.analysis.world.world import World
from pip_assets.engine.decisions.effects import Decisions
from pip_assets.engine.project import Project
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query, rows_for
from pip_assets.model.cleaning import Negatives
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import DamagedArtifactError, SurveyError
from pip_assets.model.release_check import Withheld
from pip_assets.release.frozen.manifest import (
    BASES,
    MICRODATA,
    ReleaseError,
    copy_checked,
    read_checked,
    read_manifest,
)
from pip_assets.release.frozen.world import BinnedWorld, read_world

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.model.columns import Columns


class Provenances(Struct, frozen=True, kw_only=True):
    """The content of bases.json."""

    outputs: dict[str, Provenance] = msgspec.field(name="bases")
    absent: dict[str, str]
    withheld: list[Withheld] = []
    decisions: list[Decision] = []
    absence_codes: dict[str, str] = {}


class ReleaseSnapshot(Snapshot):
    """Checks each file against the manifest as it reads it. Raises `ReleaseError`."""

    def __init__(self, folder: Path, project: Project | None = None) -> None:
        self.folder, self.manifest, self.project = folder, read_manifest(folder), project
        kept = msgspec.json.decode(read_checked(folder, self.manifest, BASES), type=Provenances)
        super().__init__(self.manifest.name, kept.outputs, kept.absent)
        self.query = self.manifest.query
        self.withheld = {pip_id: each for each in kept.withheld for pip_id in each.pip_ids}
        self.decisions = Decisions(kept.decisions)
        self.absence_codes = kept.absence_codes
        self._files = self.manifest.record_files()

    def records(self, output: Provenance, columns: Sequence[str]) -> "Columns":
        """PPP versions that it does not hold are computed."""
        from pip_assets.formats.parquet import open_parquet
        from pip_assets.stages.deflate import with_prices

        try:
            file = copy_checked(self.folder, self.manifest, self._files[output.pip_id])
        except ReleaseError as error:
            raise DamagedArtifactError(str(error)) from None
        table = open_parquet(file, list(dict.fromkeys([*columns, "welfare_lcu", "area"])))
        if versions := [each for each in output.usable_versions() if f"welfare_{each}" in columns]:
            table = with_prices(table, output.deflators, versions)
        if absent := [name for name in columns if name not in table.makers]:
            raise SurveyError(f"{output.pip_id} has no column {absent[0]} in {self.name}.", MISSING_COLUMN)
        return table.select(columns)

    def most_rows(self) -> int:
        return max((self.manifest.files[path].rows or 0 for path in self._files.values()), default=0)

    def stored_estimates(self, output: Provenance, query: Query) -> list[Estimate] | None:
        rows = self.published.get(output.pip_id, [])
        # Rows that were left blank for their few households are computed again from the records.
        return (
            None if any(row.mean_ppp is None for row in rows) else rows_for(query, self.manifest.query, rows)
        )

    def negatives(self, output: Provenance) -> Negatives | None:
        rows = (row for row in self.published.get(output.pip_id, []) if row.negative_treatment)
        return next(
            (Negatives(str(r.negative_treatment), r.negative_rows, r.negative_share) for r in rows), None
        )

    def estimates_code(self, output: Provenance) -> str:
        return self.manifest.code["estimates"]

    @cached_property
    def world(self) -> World | None:
        return read_world(self.folder, self.manifest)

    def allow_public_bins(self) -> None:
        """Lets a copy without records answer any line. A diff would take the bins' error for a change."""
        if self.world and not (self.folder / MICRODATA).exists():
            self.world = BinnedWorld(self.world, lambda: self._table("distributions"))

    @cached_property
    def published(self) -> dict[str, list[Estimate]]:
        """The rows of estimates.parquet, by pip_id."""
        by_output = defaultdict(list)
        for row in msgspec.convert(self._table("estimates").to_pylist(), list[Estimate]):
            by_output[row.pip_id].append(row)
        return by_output

    def _table(self, name: str) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        return from_parquet(read_checked(self.folder, self.manifest, self.manifest.tables[name].path))
