"""Gathers finished work, and commits it in batches. Nothing counts as a success before it is committed."""

import math
import time
from collections.abc import Callable, Sequence

from pip_assets.engine.scope import Entry
from pip_assets.model.nodes import Stage, node_key
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.store.receipts import Changes
from pip_assets.store.state import State


class Observer:
    """Told of a run's progress. Override what you need."""

    def began(self, totals: dict[Stage, int]) -> None:
        """With the number of nodes expected in each selected stage."""

    def finished(self, outcome: NodeOutcome) -> None:
        """When a node's work is over, which may be before it is committed."""

    def ended(self, outcome: NodeOutcome) -> None:
        """Once for each node, after any commit that it needed."""

    def committed(self, state: State) -> None:
        """After each checkpoint."""


class Checkpoints:
    def __init__(
        self, commit: Callable[[Changes], None], observer: Observer, size: int, seconds: float
    ) -> None:
        """A commit is due once `size` scopes have finished, or `seconds` after the last."""
        self.outcomes: dict[str, NodeOutcome] = {}
        self._commit, self._observer, self._size, self._seconds = commit, observer, size, seconds
        self._pending: list[Entry] = []
        self._scopes = 0  # Those that have finished with something to commit.
        self._last = time.monotonic()

    def add(self, entries: Sequence[Entry], is_last: bool) -> None:
        # In one step, so that Ctrl-C cannot leave half of a node's changes to be committed.
        self._pending += (to_commit := [entry for entry in entries if entry[0]])
        self._scopes += is_last and bool(to_commit)
        for changes, outcome in entries:
            if outcome:
                self._observer.finished(outcome)
                if not changes:
                    self._report(outcome)

    def seconds_left(self) -> float:
        """Until the next commit is due."""
        if self._scopes >= self._size:
            return 0
        return self._last + self._seconds - time.monotonic() if self._pending else math.inf

    def commit(self) -> bool:
        """Returns whether there was anything to commit."""
        pending, self._pending, self._scopes = self._pending, [], 0
        if changes := Changes.merged(changes for changes, _ in pending):
            self._commit(changes)
        self._last = time.monotonic()
        for _, outcome in pending:
            if outcome:
                self._report(outcome)
        return bool(pending)

    def _report(self, outcome: NodeOutcome) -> None:
        key = node_key(outcome.stage, outcome.entity_id)
        earlier = self.outcomes.get(key)
        # A survey starts over when it meets damage, and what it had just built then looks cached.
        if earlier is None or outcome.end != "cached":
            self.outcomes[key] = outcome
        if earlier is None:
            self._observer.ended(outcome)
