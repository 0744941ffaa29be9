"""The files that one survey's steps read and write while they run together."""

from typing import TYPE_CHECKING

from pip_assets.store.artifacts import Artifacts
from pip_assets.store.receipts import Artifact

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.engine.node import Node
    from pip_assets.formats.stata.value_labels import ValueLabels


Bytes = bytes | memoryview


class Files:
    """Keeps what it has just read or written in memory, so that the next step does not go to the share."""

    def __init__(self, artifacts: Artifacts) -> None:
        self.artifacts = artifacts
        self._held: dict[str, Bytes] = {}
        self._decoded: dict[str, pa.Table] = {}
        self.value_labels: dict[str, ValueLabels] = {}  # By path, of the columns that `stata` has decoded.

    def read(self, artifact: Artifact) -> Bytes:
        if artifact.path not in self._held:
            self._held[artifact.path] = self.artifacts.read(artifact)
        return self._held[artifact.path]

    def put(self, folder: str, entity_id: str, data: Bytes, content_hash: str | None) -> Artifact:
        artifact = self.artifacts.put(folder, entity_id, data, content_hash)
        self._held[artifact.path] = data
        return artifact

    def stata(self, node: "Node", raw: Artifact) -> "pa.Table":
        """Decodes a delivery once, with the columns of this step and of those to come."""
        from pip_assets.formats.stata.read import read_stata
        from pip_assets.formats.stata.value_labels import read_value_labels

        steps = [node.step, *node.scope.steps_to_come]
        table = self._decoded.pop(raw.path, None)
        if table is None:
            data, file = self.artifacts.read(raw), f"{node.survey}.dta"
            table = read_stata(
                data,
                file,
                lambda names: [name for step in steps for name in step.columns(node, names)],
                node.settings.reader,
            )
            self.value_labels[raw.path] = read_value_labels(data, file, set(table.column_names))
        # The last step to need it holds the only reference, and so can free it.
        if any(step.columns(node, table.column_names) for step in steps[1:]):
            self._decoded[raw.path] = table
        return table
