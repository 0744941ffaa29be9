"""Gathers finished work between checkpoints. Nothing counts as a success before it is committed."""

from pip_assets.engine import fingerprints
from pip_assets.engine.planner import Node
from pip_assets.model.nodes import Stage, node_key
from pip_assets.model.outcomes import NodeEnd, NodeOutcome, Problem
from pip_assets.store.records import Changes, FailedAttempt
from pip_assets.store.state import State
from pip_assets.store.writer import Writer


class Observer:
    """Told of a run's progress. Override what you need."""

    def began(self, totals: dict[Stage, int]) -> None:
        """With the number of nodes expected in each selected stage."""

    def ended(self, outcome: NodeOutcome) -> None:
        """Once for each node, after any commit that it needed."""

    def committed(self, state: State) -> None:
        """After each checkpoint."""


class Ledger:
    def __init__(self, writer: Writer, observer: Observer) -> None:
        self.outcomes: dict[str, NodeOutcome] = {}
        self.entries_made = 0
        self._writer = writer
        self._observer = observer
        # Each entry is added in one step, so that Ctrl-C cannot leave half of one to be committed.
        self._pending: list[tuple[Changes, NodeOutcome | None]] = []

    def __len__(self) -> int:
        return len(self._pending)

    def add(self, changes: Changes, outcome: NodeOutcome | None = None) -> None:
        if changes:
            self._pending.append((changes, outcome))
            self.entries_made += 1
        elif outcome:
            self._report(outcome)

    def end(
        self, node: Node, end: NodeEnd, changes: Changes | None = None, code: str = "", message: str = ""
    ) -> None:
        outcome = NodeOutcome(
            node.stage, node.entity_id, node.survey_id, end, node.state, code, message, node.reasons
        )
        key = node_key(node.stage, node.entity_id)
        recorded = self._writer.state.failures.get(key)
        failure = None
        if end == "failed":
            failure = FailedAttempt(node.survey_id, code, message, fingerprints.digest(node.fingerprint))
        if failure != recorded:
            changes = changes or Changes()
            changes.failures[key] = failure
        if changes is None:
            self._report(outcome)
        else:
            self.add(changes, outcome)

    def fail(self, node: Node, problem: Problem, changes: Changes | None = None) -> None:
        self.end(node, "failed", changes, problem.error_type, problem.message)

    def commit(self) -> None:
        if not self._pending:
            return
        pending, self._pending = self._pending, []
        merged = Changes()
        for changes, _ in pending:
            merged.update(changes)
        self._writer.commit(merged)
        for _, outcome in pending:
            if outcome:
                self._report(outcome)
        self._observer.committed(self._writer.state)

    def _report(self, outcome: NodeOutcome) -> None:
        key = node_key(outcome.stage, outcome.entity_id)
        earlier = self.outcomes.get(key)
        # A survey starts over when it meets damage, and what it had just built then looks cached.
        if earlier is None or outcome.end != "cached":
            self.outcomes[key] = outcome
        if earlier is None:
            self._observer.ended(outcome)
