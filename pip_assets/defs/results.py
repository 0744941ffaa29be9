"""The store's current receipts, grouped into Dagster's partitions."""

from collections import defaultdict
from typing import NamedTuple

from pip_assets.defs import graph
from pip_assets.defs.graph import PartitionKey, StepAsset
from pip_assets.engine.step import Key
from pip_assets.model.nodes import Fingerprint, digest
from pip_assets.model.outcomes import Problem
from pip_assets.store.receipts import Receipt
from pip_assets.store.state import State
from pip_assets.surveys.current import CurrentReceipts
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS, held_in

Inputs = dict[str, Fingerprint]  # Those of one partition, by survey, pip_id, country or "world".


class Built(NamedTuple):
    """A partition that the store holds."""

    asset: StepAsset
    key: PartitionKey
    receipts: dict[str, Receipt]  # By survey, pip_id, country or "world".

    @property
    def version_id(self) -> str:
        return ", ".join(receipt.version_id for receipt in self.receipts.values())

    @property
    def data_version(self) -> str:
        hashes = [receipt.output_hash(entity) for entity, receipt in self.receipts.items()]
        return hashes[0] if len(hashes) == 1 else digest(hashes)

    @property
    def code_version(self) -> str:
        oldest = min(self.receipts.values(), key=lambda receipt: receipt.created_at)
        return self.asset.code_version(oldest.fingerprint)

    @property
    def inputs(self) -> Inputs:
        return {entity: self.asset.inputs_in(each.fingerprint) for entity, each in self.receipts.items()}


class Results:
    def __init__(self, project: Project, state: State) -> None:
        self.project, self.state = project, state
        self.current = CurrentReceipts(project.steps, state)
        self.failures: dict[graph.AssetPartition, Problem] = {}
        for node, failure in sorted(state.failures.items()):
            stage, _, entity = node.partition(":")
            if stage in graph.BY_STEP:
                place = graph.asset_partition(stage, failure.survey_id, entity)
                self.failures[place] = Problem(failure.error_type, failure.message)
        self._built: dict[str, dict[PartitionKey, Built]] = {}

    @property
    def held(self) -> set[str]:
        """The surveys that the store has a file of, or has tried to fetch."""
        return set(held_in(self.state, self.project.settings.inventory))

    @property
    def known(self) -> set[str]:
        """The surveys that a request can name without asking the source."""
        return {*self.held, *CLEANINGS.of(self.state), *self.state.skips}

    def built(self, asset: StepAsset) -> dict[PartitionKey, Built]:
        """A survey is left out if one of its two outputs failed."""
        if asset.name not in self._built:
            grouped = defaultdict[PartitionKey, dict[str, Receipt]](dict)
            for entity, receipt in sorted(self.current.of(asset.step.name).items()):
                is_output = asset.step.keyed_by is Key.PIP_ID
                survey_id = self.current.outputs[entity].survey.text if is_output else ""
                grouped[graph.asset_partition(asset.step.name, survey_id, entity)[1]][entity] = receipt
            self._built[asset.name] = {
                key: Built(asset, key, receipts)
                for key, receipts in grouped.items()
                if (asset.name, key) not in self.failures
            }
        return self._built[asset.name]

    def outputs_of(self, survey_id: str) -> list[str]:
        """The pip_ids of a survey that is clean."""
        return list(cleaned.facts) if (cleaned := CLEANINGS.of(self.state).get(survey_id)) else []
