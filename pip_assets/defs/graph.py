"""The assets' names, parents and code versions, from the list of steps. Dagster is not imported here."""

from collections.abc import Container
from typing import NamedTuple

from pip_assets.code_versions.hashing import CodeVersions
from pip_assets.engine.step import Key, Step
from pip_assets.inventories.invariants import TableName
from pip_assets.model.nodes import Fingerprint, digest
from pip_assets.steps import STEPS

CATALOG, FRAMEWORK, AUXILIARY = "catalog", "survey_framework", "survey_auxiliary"
# Every partition depends on the catalog, so a version that changed would make them all look stale.
CATALOG_VERSION = "registered"
STALE = "stale_surveys"
CANDIDATE, FROZEN, PROMOTED = "release_candidate", "frozen_release", "promoted_release"
# Nor should a new list, or another check of the gates, make what comes after it look stale.
FIXED_VERSIONS = {CATALOG: CATALOG_VERSION, STALE: "listed", CANDIDATE: "checked"}
UNVERSIONED = "1"
# The tables that the steps of countries and of the world read. People edit them, so they are external assets.
TABLES = {
    "country_list": "The economies of the world, and their regions. Without it there is no line-up.",
    "income_groups": "Each country's income group in each year.",
    "gdp": "GDP per person, which carries a survey's mean to other years.",
    "pce": "Household consumption per person, which carries a survey's mean to other years.",
    "pop": "Each country's population in each year.",
}
# Dagster's version of an external asset that was given none. One of our own would make an edit to one
# country's cell show every country as stale.
TABLE_VERSION = "INITIAL"


class Asset(NamedTuple):
    name: str
    scope: Key = Key.NOTHING  # What it has a partition for. The value names the partitions in Dagster.
    parents: tuple[str, ...] = ()
    step: Step | None = None

    def is_shown_with(self, steps: Container[Step]) -> bool:
        """A workspace lacks the assets of countries and of the world whose steps it does without."""
        return self.scope is Key.SURVEY or self.step in steps

    def code_version(self, code: CodeVersions, *used: Fingerprint) -> str:
        """That of today's code, or of the code that made receipts with these fingerprints.

        A part that a receipt lacks counts as today's: grouped data is not recoded, for example.
        """
        if not (self.step and self.step.versions):
            return UNVERSIONED
        today = {part: code[self.step.name if part == "code" else part] for part in self.step.versions}
        older = {p: each[p] for each in used for p, value in today.items() if each.get(p, value) != value}
        parts = today | older
        return digest(parts) if len(parts) > 1 else str(*parts.values())


def _asset_of(step: Step) -> Asset:
    """Dagster's staleness is not transitive, so a step's parents are all that it reads."""
    steps = {each.name: each for each in STEPS}
    implied = {name for parent in step.parents for name in steps[parent].parents} - set(step.reads)
    parents = [steps[name].asset or name for name in step.parents if name not in implied]
    # Dagster overlooks a parent with 100 partitions, so a wider step needs another to be stale through.
    if not parents or step.keyed_by.scope is not Key.SURVEY:
        # "Materialize unsynced" selects the world's assets with the list, whose work has to come first.
        parents += [STALE] if step.keyed_by is Key.NOTHING else []
        parents += [*(name for name in step.table_assets if name in TABLES), CATALOG]
    elif not step.intake:
        parents += step.table_assets
    return Asset(step.asset or step.name, step.keyed_by.scope, tuple(parents), step)


# Parents come first.
ASSETS = (Asset(FRAMEWORK, Key.SURVEY), Asset(AUXILIARY, Key.SURVEY), *map(_asset_of, STEPS))
SCOPES = tuple(dict.fromkeys(asset.scope for asset in ASSETS))
INVENTORIES: dict[TableName, Asset] = {
    "acquisition_inventory": Asset("acquisition_inventory", parents=("acquired",)),
    "validation_report": Asset("validation_report", parents=("validated",)),
    "validation_inventory": Asset("validation_inventory", parents=("validated",)),
    "pip_inventory": Asset("pip_inventory", parents=("deflated",)),
}
STALE_LIST = Asset(STALE, parents=(CATALOG,))
RELEASES = {
    CANDIDATE: Asset(CANDIDATE, parents=(*INVENTORIES, STALE)),
    FROZEN: Asset(FROZEN, parents=(CANDIDATE,)),
    PROMOTED: Asset(PROMOTED, parents=(FROZEN,)),
}


def assets_of(scope: Key) -> list[Asset]:
    return [asset for asset in ASSETS if asset.scope is scope]


def built_assets(with_source: bool) -> list[str]:
    """The assets of the steps, with or without the one that asks the source."""
    return [asset.name for asset in ASSETS if asset.step and (with_source or asset.step.name != "acquire")]
