"""The step that those of this platform are made from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pip_assets.engine import step as engine
from pip_assets.engine.step import Key
from pip_assets.model.input_names import input_name
from pip_assets.model.nodes import Fingerprint, Reason
from pip_assets.store.receipts import Artifact
from pip_assets.surveys.node import Node
from pip_assets.surveys.reasons import differences
from pip_assets.surveys.scope import Scope

if TYPE_CHECKING:
    from pip_assets.formats.stata.value_labels import ValueLabels
    from pip_assets.model.columns import Columns


class Step(engine.Step[Node]):
    def node(self, scope: Scope, entity_id: str, survey_id: str) -> Node:
        return Node(scope, self, entity_id, survey_id)

    def differences(self, node: Node, old: Fingerprint, new: Fingerprint) -> list[Reason]:
        return differences(self, old, new, lambda part: self.label(node, part))

    def label(self, node: Node, part: str) -> str:
        """What people call a part of the fingerprint."""
        year = node.framework.survey_year if self.keyed_by is Key.PIP_ID else None
        return input_name(self.name, part, node.survey if node.survey_id else None, year)

    def columns(self, node: Node, names: Sequence[str]) -> Sequence[str]:
        """Those of the Stata file's columns that `compute` needs, so that steps can share one decode."""
        return ()

    def delivered(self, node: Node, raw: Artifact) -> "tuple[Columns, ValueLabels]":
        """Decodes a delivery once, with the columns of this step and of those to come."""
        from pip_assets.formats.stata.read import open_stata
        from pip_assets.formats.stata.value_labels import read_value_labels

        files, later = node.scope.files, [each for each in node.scope.steps_to_come if isinstance(each, Step)]
        if (found := files.decoded.pop(raw.path, None)) is None:
            file, name = files.copy(raw), f"{node.survey}.dta"
            del files.local[raw.path]
            table = open_stata(
                file,
                name,
                lambda names: [name for step in (self, *later) for name in step.columns(node, names)],
                node.settings.reader,
                files.most_bytes,
            )
            found = table, read_value_labels(file, name, set(table.column_names))
        # The last step to need it holds the only reference, and so can free it.
        if any(step.columns(node, found[0].column_names) for step in later):
            files.decoded[raw.path] = found
        return found
