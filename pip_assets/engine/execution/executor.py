"""Keeps the workers busy with scopes, and commits their receipts at checkpoints."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from pip_assets.engine.execution.checkpoints import Checkpoints
from pip_assets.engine.execution.compute import compute
from pip_assets.engine.execution.pools import Pools
from pip_assets.engine.scope import Scope
from pip_assets.engine.staleness import next_node
from pip_assets.engine.step import Place

# Windows delivers Ctrl-C only between waits.
_LONGEST_WAIT_SECONDS = 1.0


class Executor:
    def __init__(self, pools: Pools, checkpoints: Checkpoints) -> None:
        self._pools, self._checkpoints = pools, checkpoints
        self._running: dict[Future[Scope], Scope] = {}

    def run(self, phases: Iterable[Iterator[Scope]]) -> Iterator[None]:
        """Builds whatever is out of date. It yields after each commit, so that a caller can show it."""
        checkpoints = self._checkpoints
        for scopes in phases:
            while True:
                # Only a few scopes are under way, so first results come early and memory stays flat.
                if len(self._running) < self._pools.capacity and (scope := next(scopes, None)):
                    self._advance(scope)
                elif self._running:
                    self._collect(min(checkpoints.seconds_left(), _LONGEST_WAIT_SECONDS))
                else:
                    break
                if checkpoints.seconds_left() <= 0 and checkpoints.commit():
                    yield
            if checkpoints.commit():
                yield

    def _advance(self, scope: Scope) -> None:
        """Goes as far as it can here, and sends the scope on if a node has to run elsewhere."""
        while (node := next_node(scope)) and node.place is Place.ANYWHERE:
            compute(scope, Place.ANYWHERE, self._pools.artifacts)
        entries = scope.take_entries()
        for changes, outcome in entries:
            if changes and outcome and outcome.end == "succeeded":
                scope.listing.note_written(changes.artifacts(), is_repair=scope.restarts > 0)
        self._checkpoints.add(entries, is_last=node is None)
        if node:
            scope.detach()
            self._running[self._pools.submit(scope, node)] = scope

    def _collect(self, seconds: float) -> None:
        done = wait(self._running, seconds, FIRST_COMPLETED).done
        if not done:
            self._pools.count_workers()
        # One at a time, so that a checkpoint can come between two.
        for future in [future for future in self._running if future in done][:1]:
            sent = self._running.pop(future)
            scope = self._pools.result(future, sent)
            scope.attach(sent)
            self._advance(scope)
