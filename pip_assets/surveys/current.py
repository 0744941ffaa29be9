"""Which receipts of any step still describe the outputs before them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pip_assets.engine.step import WORLD, Key, Step
from pip_assets.model.nodes import Stage, node_key
from pip_assets.store.receipts import Receipt
from pip_assets.store.state import State
from pip_assets.surveys.outputs import Output, outputs_of
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, DEFLATIONS, METADATA, VALIDATIONS


def country_of(key: str) -> str:
    """Of an entity, of a file's path in the store, or of any key of the manifest. WORLD is its own."""
    name = key[max(key.rfind(":"), key.rfind("/")) + 1 :]
    return WORLD if name[:5] == WORLD else name[:3].upper()


class CurrentReceipts:
    """As of the last run. A receipt is left out if its rebuild failed, or what it read has been rebuilt.

    A country's receipts are decoded only once something asks for them.
    """

    def __init__(self, steps: Iterable[Step], state: State) -> None:
        self._steps, self._state = {step.name: step for step in steps}, state
        self._of_stage: dict[Stage, dict[str, Receipt]] = {}
        self._of_country: dict[tuple[Stage, str], dict[str, Receipt]] = {}
        self._outputs: dict[str, dict[str, Output]] = {}

    @cached_property
    def outputs(self) -> dict[str, Output]:
        return self.outputs_in(self.countries(CLEANINGS.stage))

    def outputs_in(self, countries: Iterable[str]) -> dict[str, Output]:
        """By pip_id."""
        return dict(sorted(each for country in countries for each in self._outputs_of(country).items()))

    def countries(self, stage: Stage) -> set[str]:
        """Those with a receipt of this step, current or not."""
        return set(self._on_record[stage])

    def on_record(self, stage: Stage, country: str = "") -> list[str]:
        """The entities with a receipt of this step, current or not, in one country or in all."""
        by_country = self._on_record[stage]
        return by_country.get(country, []) if country else [n for own in by_country.values() for n in own]

    def of(self, stage: Stage) -> dict[str, Receipt]:
        """By entity. Empty for a step that the workspace does without."""
        if stage not in self._of_stage:
            found = (each for country in self.countries(stage) for each in self._in(stage, country).items())
            self._of_stage[stage] = dict(sorted(found))
        return self._of_stage[stage]

    def within(self, entity_id: str, stage: Stage) -> dict[str, Receipt]:
        """Those of a finer step that belong to one survey, one country or the world."""
        if entity_id == WORLD:
            return self.of(stage)
        found, cleaned = self._in(stage, country_of(entity_id)), CLEANINGS.of(self._state).get(entity_id)
        return {name: found[name] for name in cleaned.facts if name in found} if cleaned else found

    @cached_property
    def _on_record(self) -> defaultdict[Stage, dict[str, list[str]]]:
        found = defaultdict[Stage, dict[str, list[str]]](dict)
        for key in sorted(self._state.receipts):
            stage, _, name = key.partition(":")
            found[stage].setdefault(country_of(name), []).append(name)
        return found

    def _outputs_of(self, country: str) -> dict[str, Output]:
        if country not in self._outputs:
            surveys = self.on_record(CLEANINGS.stage, country)
            found = (each for survey_id in surveys for each in outputs_of(self._state, survey_id).items())
            self._outputs[country] = dict(sorted(found))
        return self._outputs[country]

    def _in(self, stage: Stage, country: str) -> dict[str, Receipt]:
        if (key := (stage, country)) not in self._of_country:
            self._of_country[key] = self._find(self._steps[stage], country) if stage in self._steps else {}
        return self._of_country[key]

    def _find(self, step: Step, country: str) -> dict[str, Receipt]:
        if step.name == CLEANINGS.stage:
            return {output.survey.text: output.receipt for output in self._outputs_of(country).values()}
        if step.name in (METADATA.stage, DEFLATIONS.stage):
            outputs = self._outputs_of(country).items()
            return {name: found for name, output in outputs if (found := getattr(output, step.name))}
        stored = step.receipts.of(self._state)
        receipts = {name: stored[name] for name in self.on_record(step.name, country) if name in stored}
        if step.name == ACQUISITIONS.stage:
            return {held.facts.entry.survey_id: held for held in receipts.values() if held.files}
        if step.name == VALIDATIONS.stage:
            return receipts
        return {
            name: receipt
            for name, receipt in receipts.items()
            if node_key(step.name, name) not in self._state.failures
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
        name, country = entity_id, country_of(entity_id)
        if key is Key.SURVEY and step.keyed_by is Key.PIP_ID:
            name = output.survey.text if (output := self._outputs_of(country).get(entity_id)) else ""
        parent = self._in(stage, country).get(name)
        return parent is not None and parent.output_hash(entity_id) == used.get(stage)
