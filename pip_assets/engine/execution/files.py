"""The files that one survey's steps read and write while they run together."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from pip_assets.formats.local_file import Bytes, LocalFile
from pip_assets.store.artifacts import Artifacts
from pip_assets.store.receipts import Artifact

if TYPE_CHECKING:
    from pip_assets.model.arrays import ChunkedArray
    from pip_assets.model.columns import AnyTable, Columns, Maker

# A survey's decoded columns stay in memory if they take no more than this share of it.
_SHARE_FOR_COLUMNS = 0.15


class Files:
    """Keeps a local copy of what it has read or written, so that the next step does not go to the share.

    `memory` is what the survey may use, in bytes, and `threads` how many columns may be encoded at once.
    """

    def __init__(
        self, artifacts: Artifacts, local: dict[str, LocalFile], memory: float, threads: int = 1
    ) -> None:
        self.artifacts, self.local = artifacts, {path: file for path, file in local.items() if file.exists()}
        self.most_bytes, self._threads = memory * _SHARE_FOR_COLUMNS, threads
        self.decoded: dict[str, Any] = {}  # By path: what one step has decoded for the next.
        self._held: dict[str, Columns] = {}

    def copy(self, artifact: Artifact) -> LocalFile:
        if artifact.path not in self.local:
            self.local[artifact.path] = self.artifacts.copy(artifact)
        return self.local[artifact.path]

    def put(self, folder: str, entity_id: str, data: Bytes | LocalFile, content_hash: str | None) -> Artifact:
        file = data if isinstance(data, LocalFile) else LocalFile.of([data])
        artifact = self.artifacts.put(folder, entity_id, file, content_hash)
        self.local[artifact.path] = file
        return artifact

    def put_table(self, folder: str, entity_id: str, table: "AnyTable", hold: Collection[str]) -> Artifact:
        """The columns in `hold` also stay in memory for the next steps, if they are small enough."""
        from pip_assets.formats.hashing import ContentHash
        from pip_assets.formats.parquet import write_parquet
        from pip_assets.model.columns import Columns, held

        file, content, kept = LocalFile(), ContentHash(table), dict[str, "Maker"]()
        fits = self.fits(8 * table.num_rows * len(hold))

        def watch(name: str, column: "ChunkedArray") -> None:
            content.add(name, column)
            if fits and name in hold:
                kept[name] = held(column)

        write_parquet(table, file.write, watch, self._threads if fits else 1)
        artifact = self.put(folder, entity_id, file, content.hexdigest())
        self._held[artifact.path] = Columns(table.num_rows, kept)
        return artifact

    def columns(self, artifact: Artifact, names: Sequence[str] | None) -> "Columns":
        """Those of `names` that a stored table has, or all."""
        from pip_assets.formats.parquet import open_parquet

        kept = self._held.get(artifact.path)
        if kept and names and set(names) <= set(kept.column_names):
            return kept.select(names)
        return open_parquet(self.copy(artifact), names)

    def fits(self, size: int) -> bool:
        """Whether columns of so many bytes can stay in memory."""
        return size <= self.most_bytes
