"""The files that one survey's steps read and write while they run together."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from pip_assets.engine.execution.memory import SHARE_FOR_COLUMNS
from pip_assets.formats.local_file import Bytes, LocalFile
from pip_assets.store.artifacts import Artifacts
from pip_assets.store.receipts import Artifact

if TYPE_CHECKING:
    from pip_assets.engine.node import Node
    from pip_assets.formats.stata.value_labels import ValueLabels
    from pip_assets.model.arrays import ChunkedArray
    from pip_assets.model.columns import AnyTable, Columns, Maker


class Files:
    """Keeps a local copy of what it has read or written, so that the next step does not go to the share.

    `memory` is what the survey may use, in bytes, and `threads` how many columns may be encoded at once.
    """

    def __init__(
        self, artifacts: Artifacts, local: dict[str, LocalFile], memory: float, threads: int = 1
    ) -> None:
        self.artifacts, self.local = artifacts, {path: file for path, file in local.items() if file.exists()}
        self._most_bytes, self._threads = memory * SHARE_FOR_COLUMNS, threads
        self._decoded: dict[str, Columns] = {}
        self._held: dict[str, Columns] = {}
        self.value_labels: dict[str, ValueLabels] = {}  # By path, of the columns that `stata` has decoded.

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
        return size <= self._most_bytes

    def stata(self, node: "Node", raw: Artifact) -> "Columns":
        """Decodes a delivery once, with the columns of this step and of those to come."""
        from pip_assets.formats.stata.read import open_stata
        from pip_assets.formats.stata.value_labels import read_value_labels

        steps = [node.step, *node.scope.steps_to_come]
        table = self._decoded.pop(raw.path, None)
        if table is None:
            file, name = self.copy(raw), f"{node.survey}.dta"
            del self.local[raw.path]
            table = open_stata(
                file,
                name,
                lambda names: [name for step in steps for name in step.columns(node, names)],
                node.settings.reader,
                self._most_bytes,
            )
            self.value_labels[raw.path] = read_value_labels(file, name, set(table.column_names))
        # The last step to need it holds the only reference, and so can free it.
        if any(step.columns(node, table.column_names) for step in steps[1:]):
            self._decoded[raw.path] = table
        return table
