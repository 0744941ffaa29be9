"""Drives many surveys at once, each waiting either for a job or for the next checkpoint."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from pip_assets.engine.ledger import Ledger
from pip_assets.engine.pools import Job, Pools
from pip_assets.engine.request import Request
from pip_assets.engine.tasks import Task

T = TypeVar("T")
# A chain yields a job and is sent its result, or yields CHECKPOINT and goes on once its work is committed.
Steps = Generator[Job | None, Any, T]
CHECKPOINT = None
# Idle workers bring a checkpoint forward, but not more often than this.
_SHORTEST_GAP_SECONDS = 0.25
# Windows delivers Ctrl-C only between waits.
_LONGEST_WAIT_SECONDS = 1.0


class Executor:
    def __init__(self, ledger: Ledger, pools: Pools, request: Request) -> None:
        self._ledger = ledger
        self._pools = pools
        self._request = request
        self._ready: deque[Steps[None]] = deque()
        self._running: dict[Future[Any], tuple[Steps[None], Job]] = {}
        self._parked: list[Steps[None]] = []
        self._last_checkpoint = time.monotonic()

    def run(self, chains: Iterator[Steps[None]]) -> None:
        while True:
            if self._ready:
                self._advance(self._ready.popleft(), None)
            elif self._has_room() and (chain := next(chains, None)):
                self._advance(chain, None)
            elif self._running and (seconds := self._seconds_to_checkpoint()) > 0:
                self._collect(min(seconds, _LONGEST_WAIT_SECONDS))
            elif self._running or self._parked or self._ledger:
                self._checkpoint()
            else:
                return

    def _has_room(self) -> bool:
        """Only a window of surveys is under way, so first results come early and memory stays flat."""
        under_way = len(self._running) + len(self._parked)
        return under_way < 2 * (self._request.checkpoint_size + self._pools.slots)

    def _advance(self, chain: Steps[None], result: object) -> None:
        try:
            job = chain.send(result)
        except StopIteration:
            pass
        else:
            if job is None:
                self._parked.append(chain)
            else:
                self._running[self._pools.submit(job)] = chain, job
        if len(self._ledger) >= self._request.checkpoint_size:
            self._checkpoint()

    def _collect(self, seconds: float) -> None:
        done = wait(self._running, seconds, FIRST_COMPLETED).done
        if not done:
            self._pools.count_workers()
        for future in done:
            chain, job = self._running.pop(future)
            self._advance(chain, self._pools.result(future, job))

    def _seconds_to_checkpoint(self) -> float:
        if not self._ledger and not self._parked:
            return _LONGEST_WAIT_SECONDS
        gap = self._request.checkpoint_seconds
        if (
            self._parked
            and sum(isinstance(job, Task) for _, job in self._running.values()) <= self._pools.slots
        ):
            gap = min(gap, _SHORTEST_GAP_SECONDS)
        return self._last_checkpoint + gap - time.monotonic()

    def _checkpoint(self) -> None:
        self._ledger.commit()
        self._last_checkpoint = time.monotonic()
        self._ready += self._parked
        self._parked = []
