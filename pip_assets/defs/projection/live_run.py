"""A Dagster run that is under way: what it was asked for, and how each of those partitions ended."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pip_assets.defs.graph import STAGE_OF
from pip_assets.defs.internals.events import Origin
from pip_assets.defs.projection.facts import Fact, failed
from pip_assets.defs.projection.surveys import GONE, SurveyFacts
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import NodeOutcome, Problem, RunResult
from pip_assets.store.receipts import Skip

_NOT_READY = "{}: an earlier stage has not been built, so {} could not start. Materialize that first."
_NOT_HELD = Skip("not_acquired", "Its file was not acquired.")


@dataclass
class LiveRun:
    origin: Origin
    surveys: frozenset[str]
    assets: frozenset[str]
    checked_assets: frozenset[str] = frozenset()
    # Dagster planned each asset and partition, and so needs an event for it even when nothing was built.
    is_planned: bool = True
    has_ended: bool = False
    shown: dict[tuple[str, str], Fact] = field(default_factory=dict)
    unlisted: frozenset[str] = frozenset()
    problem: Problem | None = None  # One that stopped a whole stage.
    _nodes: dict[tuple[Stage, str], NodeOutcome] = field(default_factory=dict)

    def end(self, result: RunResult | None = None, problem: Problem | None = None) -> None:
        self.has_ended, self.problem = True, problem
        for failure in result.failures if result else ():
            if failure.survey_id is None:
                self.problem = self.problem or Problem(failure.error_type, failure.condition_msg)
        # Of a survey's two outputs, one that did not come through decides.
        for node in sorted(result.nodes if result else (), key=lambda n: n.end in ("failed", "blocked")):
            self._nodes[node.stage, node.survey_id] = node

    def targets(self, asset: str, survey_id: str) -> bool:
        return asset in self.assets and survey_id in self.surveys

    def owes(self, fact: Fact) -> bool:
        """Whether a fact needs an event in this run even if Dagster shows it already."""
        key = fact.asset, fact.survey_id
        return (
            self.has_ended
            and self.targets(*key)
            and key not in self.shown
            and (self.is_planned or fact.is_red)
        )

    def settle(
        self,
        asset: str,
        survey_id: str,
        fact: Fact | None,
        facts: SurveyFacts,
        shown: Callable[[str, str], str],
    ) -> Fact | None:
        """The manifest's fact, unless the run met something that the manifest does not keep."""
        if not (self.has_ended and self.targets(asset, survey_id)) or (fact and fact.status != "built"):
            return fact
        if asset not in STAGE_OF:
            return fact or failed(asset, survey_id, "bad_table", facts.tables_fault, "unfinished")
        node = self._nodes.get((STAGE_OF[asset], survey_id))
        if node and node.end in ("failed", "blocked"):
            return failed(asset, survey_id, node.code, f"{survey_id}: {node.message}", "unfinished")
        if node is None and self.problem and not self._was_skipped(survey_id):
            return failed(asset, survey_id, self.problem.error_type, self.problem.message, "unfinished")
        if fact:
            return fact
        skip = GONE if survey_id in self.unlisted else self._was_skipped(survey_id)
        if skip or shown("acquired", survey_id) == "skipped":
            return facts.skipped(asset, survey_id, skip or _NOT_HELD)
        return failed(asset, survey_id, "not_ready", _NOT_READY.format(survey_id, asset), "unfinished")

    def failures(self) -> dict[str, str]:
        """Each failed survey's first message."""
        messages: dict[str, str] = {}
        for fact in self.shown.values():
            if fact.is_red:
                messages.setdefault(fact.survey_id, fact.description)
        return messages

    def _was_skipped(self, survey_id: str) -> Skip | None:
        nodes = (self._nodes.get((stage, survey_id)) for stage in ("acquire", "validate", "clean"))
        skips = (n for n in nodes if n and n.end == "skipped" and n.code != "unavailable")
        return next((Skip(node.code, node.message) for node in skips), None)
