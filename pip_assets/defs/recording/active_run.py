"""A Dagster run that is under way: what it was asked for, and how each of those partitions ended."""

from collections.abc import Collection
from dataclasses import dataclass, field

from pip_assets.defs.events import OBSERVATION, PLANNED, Event
from pip_assets.defs.graph import Asset
from pip_assets.defs.recording.from_store import GONE, NOT_ACQUIRED, FromStore
from pip_assets.defs.recording.partition import Partition, failed
from pip_assets.engine.step import WORLD, Key
from pip_assets.model.outcomes import NodeOutcome, Problem, RunResult
from pip_assets.store.receipts import Skip

_NOTHING_TO_READ = Skip("no_input", "No survey has been built for it.")
_NEXT_STEP = "Materialize it together with the assets before it."


@dataclass
class ActiveRun:
    keys: set[str | None]  # Its partitions; None stands for the assets without any.
    assets: Collection[str]
    checks: Collection[tuple[str, str]] = ()  # Each by its asset and name.
    # Dagster planned each asset and partition, and so needs an event for it even when nothing was built.
    is_planned: bool = True
    others: Collection[str] = ()  # The assets that later steps of the same run are to materialize.
    run_id: str = ""
    has_ended: bool = False
    unlisted: Collection[str | None] = ()  # Surveys that the source no longer has.
    problem: Problem | None = None  # One that stopped a whole stage.
    failures: dict[str, str] = field(default_factory=dict)  # Each failed partition's first message.
    _nodes: dict[tuple[str, str], NodeOutcome] = field(default_factory=dict)
    _skips: dict[str | None, Skip] = field(default_factory=dict)
    _yielded: set[tuple[str, str | None, bool]] = field(default_factory=set)

    def add(self, result: RunResult) -> None:
        for failure in result.failures:
            if failure.survey_id is None and failure.phase not in result.stages:
                self.problem = self.problem or Problem(failure.error_type, failure.condition_msg)
        # Of a survey's two outputs, one that did not come through decides.
        for node in sorted(result.nodes, key=lambda node: node.end in ("failed", "blocked")):
            name = node.survey_id or node.entity_id
            self._nodes[node.stage, name] = node
            self.keys |= set() if node.survey_id else {None if name == WORLD else name}
            if node.end == "skipped" and node.entity_id == name and node.code != NOT_ACQUIRED:
                self._skips.setdefault(name, Skip(node.code, node.message))

    @property
    def spared(self) -> Collection[str]:
        """A failed run turns red all that it had planned, unless it shows them again as they stand."""
        return self.others if self.failures or self.problem else ()

    def checks_asset(self, asset: str) -> bool:
        return any(asset == checked for checked, _ in self.checks)

    def takes(self, events: list[Event]) -> bool:
        """Whether one partition's events are this run's. It fails only for what it was asked to build."""
        asset, key, is_check = events[0].asset, events[0].partition, events[0].check is not None
        is_failure = events[0].kind == PLANNED
        if key not in self.keys or (is_failure and asset not in self.assets):
            return False
        if is_failure:
            self.failures.setdefault(key or WORLD, events[-1].description)
        if events[0].kind != OBSERVATION:
            self._yielded.add((asset, key, is_check))
        return True

    def owes(self, partition: Partition, is_check: bool = False) -> bool:
        """Whether the run needs an event for it, or for its check, even if Dagster shows the same already."""
        asset, key = partition.asset.name, partition.key
        return (
            self.has_ended
            and key in self.keys
            and (self.checks_asset(asset) if is_check else asset in self.assets)
            and (asset, key, is_check) not in self._yielded
            and (self.is_planned or partition.status == "failed")
        )

    def ending(
        self, asset: Asset, key: str | None, found: Partition | None, store: FromStore
    ) -> Partition | None:
        """What the store has `found`, unless the run met something that the manifest does not keep."""

        def unfinished(error_type: str, message: str) -> Partition:
            return failed(asset, key, error_type, message, "unfinished")

        is_settled = found and (found.status == "failed" or (found.status == "skipped" and not found.stale))
        if is_settled or not (self.has_ended and key in self.keys and asset.name in self.assets):
            return found
        if asset.step is None:
            return found or unfinished("bad_table", store.table_error)
        name, skip = key or WORLD, GONE if key in self.unlisted else self._skips.get(key)
        node = self._nodes.get((asset.step.name, name))
        if node and node.end in ("failed", "blocked"):
            next_step = f" {_NEXT_STEP}" if node.code == "upstream_failed" else ""
            return unfinished(node.code, f"{name}: {node.message}{next_step}")
        if node and node.end == "skipped" and node.code != NOT_ACQUIRED and not (found and found.receipts):
            return store.skipped(asset, key, Skip(node.code, node.message))
        if node is None and self.problem and not skip:
            return unfinished(self.problem.error_type, self.problem.message)
        if found and found.stale and self.is_planned:
            return unfinished("not_current", f"{name}: it is not current ({found.stale}). {_NEXT_STEP}")
        if found or (asset.scope is not Key.SURVEY and not self.is_planned):
            return found
        if skip or (asset.scope is not Key.SURVEY and not store.stale(asset, key)):
            return store.skipped(asset, key, skip or _NOTHING_TO_READ)
        return unfinished("not_ready", f"{name}: an earlier stage has not been built. {_NEXT_STEP}")
