"""The two assets of each step: its result, and the inputs that we observe for it.

A step's fingerprint has three kinds of part, and Dagster has a term for each:

    the code that it ran             the asset's code version
    the outputs of earlier steps     the data versions of its parents
    a file, table cells, settings    the data version of its inputs asset

No two steps share an inputs asset, or a GDP cell that only `metadata` reads would mark `deflated` too.
"""

from collections.abc import Mapping
from typing import NamedTuple

import dagster as dg

from pip_assets.engine.step import Key, Step
from pip_assets.model.nodes import Fingerprint, Value, digest
from pip_assets.steps import STEPS

CATALOG, STALE_SURVEYS = "catalog", "stale_surveys"
CANDIDATE, FROZEN, PROMOTED = "release_candidate", "frozen_release", "promoted_release"
SOURCE_FILE = "survey_file"
PARTITIONS = {scope: dg.DynamicPartitionsDefinition(name=scope.value) for scope in (Key.SURVEY, Key.COUNTRY)}
TABLES = {
    "country_list": "The economies of the world, and their regions. Without it there is no line-up.",
    "income_groups": "Each country's income group in each year.",
    "gdp": "GDP per person, which carries a survey's mean to other years.",
    "pce": "Household consumption per person, which carries a survey's mean to other years.",
    "missing_countries": "The coefficients of the modelled distributions of country-years without a survey.",
    "pop": "Each country's population in each year.",
}
_INPUTS_NAMES = {"acquire": SOURCE_FILE, "clean": "survey_framework", "metadata": "survey_auxiliary"}
_PARTS_OF_THE_FILE = ("raw", "checksum")

PartitionKey = str | None  # None for an asset without partitions.
AssetPartition = tuple[str, PartitionKey]


class StepAsset(NamedTuple):
    step: Step

    @property
    def name(self) -> str:
        return self.step.asset or self.step.name

    @property
    def inputs_name(self) -> str:
        return _INPUTS_NAMES.get(self.step.name, f"{self.step.name}_inputs")

    @property
    def scope(self) -> Key:
        """What it has a partition for."""
        return self.step.keyed_by.scope

    @property
    def parents(self) -> list[str]:
        return [each.name for each in self._upstream if not self._is_linked_through_inputs(each)]

    @property
    def parents_of_inputs(self) -> list[str]:
        if not self.step.parents:
            return [CATALOG]
        tables = [name for name in self.step.table_assets if name in TABLES]
        return [*(each.name for each in self._upstream if self._is_linked_through_inputs(each)), *tables]

    def code_version(self, fingerprint: Fingerprint) -> str:
        parts = {name: value for name, value in fingerprint.items() if name.partition(".")[0] == "code"}
        return str(next(iter(parts.values()))) if len(parts) == 1 else digest(parts)

    def current_code_version(self, code: Mapping[str, Value]) -> str:
        step = self.step
        return self.code_version({p: code[step.name if p == "code" else p] for p in step.versions})

    def inputs_in(self, fingerprint: Fingerprint) -> Fingerprint:
        """The parts that neither the code version nor a parent's data version stands for."""
        others = {"code"}
        # Dagster ignores a dependency on 100 partitions or more when it derives staleness, so the inputs of
        # a country or the world keep their parents' hashes.
        if self.scope is Key.SURVEY and self.step.parents:
            others.update(self.step.reads, _PARTS_OF_THE_FILE)
        return {name: value for name, value in fingerprint.items() if name.partition(".")[0] not in others}

    @property
    def _upstream(self) -> list["StepAsset"]:
        """The steps that it reads. One that it only waits for counts only if it reads none."""
        return [BY_STEP[name] for name in self.step.reads or self.step.after[-1:]]

    def _is_linked_through_inputs(self, parent: "StepAsset") -> bool:
        """Dagster cannot map surveys to their countries.

        With a direct edge, one survey would make every country stale, or fail every country in a backfill.
        """
        return self.scope is Key.COUNTRY and parent.scope is Key.SURVEY


BY_STEP = {step.name: StepAsset(step) for step in STEPS}
ASSETS = tuple(BY_STEP.values())  # Parents come first.
SCOPES = tuple(dict.fromkeys(asset.scope for asset in ASSETS))


def assets_of(scope: Key) -> list[StepAsset]:
    return [asset for asset in ASSETS if asset.scope is scope]


def asset_partition(stage: str, survey_id: str, entity_id: str) -> AssetPartition:
    """Where one of the engine's nodes belongs. A survey's two outputs share its partition."""
    asset = BY_STEP[stage]
    return asset.name, None if asset.scope is Key.NOTHING else survey_id or entity_id
