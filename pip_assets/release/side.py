"""A frozen release as a side of a diff. It needs nothing but its own folder."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from pip_assets.engine.basis import Basis
from pip_assets.engine.sides import Side
from pip_assets.estimates.question import Estimate, Question
from pip_assets.model.errors import DamagedArtifactError
from pip_assets.release.manifest import BASES, ReleaseError, read_checked, read_manifest

if TYPE_CHECKING:
    import pyarrow as pa


class Bases(Struct, frozen=True):
    """The content of bases.json."""

    bases: dict[str, Basis]
    absent: dict[str, str]


class ReleaseSide(Side):
    """Checks each file against the manifest as it reads it. Raises `ReleaseError`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        kept = msgspec.json.decode(read_checked(folder, self.manifest, BASES), type=Bases)
        super().__init__(self.manifest.name, kept.bases, kept.absent)
        self.question = self.manifest.question
        self._files = self.manifest.record_files()

    def records(self, basis: Basis, columns: Sequence[str]) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        try:
            return from_parquet(read_checked(self.folder, self.manifest, self._files[basis.pip_id]), columns)
        except ReleaseError as error:
            raise DamagedArtifactError(str(error)) from None

    def frozen_estimates(self, basis: Basis, question: Question) -> list[Estimate] | None:
        return self._estimates.get(basis.pip_id) if question == self.manifest.question else None

    @property
    def estimates_code(self) -> str:
        return self.manifest.code["estimates"]

    @cached_property
    def _estimates(self) -> dict[str, list[Estimate]]:
        from pip_assets.formats.parquet import from_parquet

        table = from_parquet(read_checked(self.folder, self.manifest, self.manifest.tables["estimates"].path))
        by_output = defaultdict(list)
        for row in msgspec.convert(table.to_pylist(), list[Estimate]):
            by_output[row.pip_id].append(row)
        return by_output
