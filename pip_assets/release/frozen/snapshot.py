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
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.project import Project

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.model.columns import Columns


class Provenances(Struct, frozen=True, kw_only=True):
    """The content of bases.json. The public one has no reason or name."""

    outputs: dict[str, Provenance] = msgspec.field(name="bases")
    absent: dict[str, str]
    withheld: list[Withheld] = []
    decisions: list[Decision] = []
    absence_codes: dict[str, str] = {}
    frozen_by: str = ""


class ReleaseSnapshot(Snapshot):
    """Checks each file against the manifest as it reads it. Raises `ReleaseError`."""

    def __init__(self, folder: Path, project: Project | None = None) -> None:
        self.folder, self.manifest, self.project = folder, read_manifest(folder), project
        bases = self.manifest.fullest(folder, BASES)
        kept = msgspec.json.decode(read_checked(folder, self.manifest, bases), type=Provenances)
        super().__init__(self.manifest.name, kept.outputs, kept.absent)
        self.query = self.manifest.query
        withheld = kept.withheld if self.manifest.format_version > 1 else self._withheld_in_format_1()
        self.withheld = {pip_id: each for each in withheld for pip_id in each.pip_ids}
        self.decisions = Decisions(kept.decisions)
        self.absence_codes = kept.absence_codes
        self.is_exact = bases != BASES or not self.manifest.internal
        self._files, self._allows_public = self.manifest.record_files(), False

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
        rows = self.estimated.get(output.pip_id, [])
        # Figures that were rounded or left blank are computed again from the records.
        is_whole = self.is_exact and all(row.mean_ppp is not None for row in rows)
        return (
            rows_for(query, self.manifest.query, rows) if rows and (is_whole or self._allows_public) else None
        )

    def negatives(self, output: Provenance) -> Negatives | None:
        rows = (row for row in self.estimated.get(output.pip_id, []) if row.negative_treatment)
        return next(
            (Negatives(str(r.negative_treatment), r.negative_rows, r.negative_share) for r in rows), None
        )

    def estimates_code(self, output: Provenance) -> str:
        return self.manifest.code["estimates"]

    @cached_property
    def world(self) -> World | None:
        return read_world(self.folder, self.manifest)

    def allow_public_figures(self) -> None:
        """Lets a copy without records answer from its public part. A diff would take rounding for change."""
        self._allows_public = not (self.folder / MICRODATA).exists() or not self.is_exact
        if self._allows_public and self.world:
            self.world = BinnedWorld(self.world, lambda: self.table("distributions"))

    @cached_property
    def estimated(self) -> dict[str, list[Estimate]]:
        """The rows of its estimates by pip_id: the exact ones, if this copy has them."""
        return _by_output(self.table("estimates"))

    @cached_property
    def published(self) -> dict[str, list[Estimate]]:
        """The same as public/ has them."""
        return _by_output(self._read(self.manifest.tables["estimates"].path))

    def table(self, name: str) -> "pa.Table":
        """In the fullest form that this copy has."""
        return self._read(self.manifest.fullest(self.folder, self.manifest.tables[name].path))

    def _withheld_in_format_1(self) -> list[Withheld]:
        """That format has them only as a table."""
        return [
            Withheld(
                row["survey_id"],
                tuple(filter(None, (row["pip_ids"] or "").split("; "))),
                row["reason"],
                row["message"],
            )
            for row in self.table("withheld").to_pylist()
        ]

    def _read(self, path: str) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        return from_parquet(read_checked(self.folder, self.manifest, path))


def _by_output(table: "pa.Table") -> dict[str, list[Estimate]]:
    by_output = defaultdict(list)
    for row in table.to_pylist():
        exposure = {"exposure": msgspec.json.decode(text)} if (text := row.pop("exposure", None)) else {}
        by_output[row["pip_id"]].append(msgspec.convert(row | exposure, Estimate))
    return by_output
