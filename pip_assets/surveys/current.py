"""Which receipts of any step still describe the outputs before them."""

from collections.abc import Iterable
from functools import cached_property

from pip_assets.engine.step import WORLD, Key, Step
from pip_assets.model.nodes import Stage, node_key
from pip_assets.store.receipts import Receipt
from pip_assets.store.state import State
from pip_assets.surveys.outputs import Output, current_outputs
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, DEFLATIONS, METADATA, VALIDATIONS


class CurrentReceipts:
    """As of the last run. A receipt is left out if its rebuild failed, or what it read has been rebuilt."""

    def __init__(self, steps: Iterable[Step], state: State) -> None:
        self._steps, self._state = {step.name: step for step in steps}, state
        self._of_stage: dict[Stage, dict[str, Receipt]] = {}
        self._of_country: dict[Stage, dict[str, dict[str, Receipt]]] = {}

    @cached_property
    def outputs(self) -> dict[str, Output]:
        return current_outputs(self._state)

    def of(self, stage: Stage) -> dict[str, Receipt]:
        """By entity. Empty for a step that the workspace does without."""
        if stage not in self._of_stage:
            self._of_stage[stage] = self._find(self._steps[stage]) if stage in self._steps else {}
        return self._of_stage[stage]

    def within(self, entity_id: str, stage: Stage) -> dict[str, Receipt]:
        """Those of a finer step that belong to one survey, one country or the world."""
        if entity_id == WORLD:
            return self.of(stage)
        if stage not in self._of_country:
            self._of_country[stage] = {}
            for name, receipt in self.of(stage).items():
                self._of_country[stage].setdefault(name[:3].upper(), {})[name] = receipt
        found = self._of_country[stage].get(entity_id[:3].upper(), {})
        cleaned = CLEANINGS.of(self._state).get(entity_id)
        return {name: found[name] for name in cleaned.facts if name in found} if cleaned else found

    def _find(self, step: Step) -> dict[str, Receipt]:
        state = self._state
        if step.name == ACQUISITIONS.stage:
            return {
                held.facts.entry.survey_id: held for held in ACQUISITIONS.of(state).values() if held.files
            }
        if step.name == VALIDATIONS.stage:
            return {**VALIDATIONS.of(state)}
        if step.name == CLEANINGS.stage:
            return {output.survey.text: output.receipt for output in self.outputs.values()}
        if step.name in (METADATA.stage, DEFLATIONS.stage):
            return {
                name: found for name, output in self.outputs.items() if (found := getattr(output, step.name))
            }
        return {
            name: receipt
            for name, receipt in sorted(step.receipts.of(state).items())
            if node_key(step.name, name) not in state.failures
            and all(self._has_read(step, name, receipt, stage) for stage in step.reads)
        }

    def _has_read(self, step: Step, entity_id: str, receipt: Receipt, stage: Stage) -> bool:
        key, used = self._steps[stage].keyed_by, receipt.fingerprint
        if key.is_finer_than(step.keyed_by):
            now = {
                f"{stage}.{name}": each.output_hash(name)
                for name, each in self.within(entity_id, stage).items()
            }
            return now == {part: value for part, value in used.items() if part.startswith(f"{stage}.")}
        name = entity_id
        if key is Key.SURVEY and step.keyed_by is Key.PIP_ID:
            name = self.outputs[entity_id].survey.text if entity_id in self.outputs else ""
        parent = self.of(stage).get(name)
        return parent is not None and parent.output_hash(entity_id) == used.get(stage)
