"""When to ask the server again, and when to leave it alone. All downloads of a run share one `Retries`."""

import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from pip_assets.sources.exchange import POLL_SECONDS, Failure, Outage

FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 300

T = TypeVar("T")


class Retries:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._lock = threading.Lock()
        self._quiet_until = 0.0
        self._halt: tuple[str, str, str | None] | None = None

    def halt(self, failure: Failure) -> None:
        """End every attempt, under way or to come, with this failure. The first one stands."""
        with self._lock:
            self._halt = self._halt or (failure.cause, failure.next_step, failure.error_type)

    def resume(self) -> None:
        self._halt = None

    def interrupt(self) -> None:
        if halt := self._halt:
            raise Failure(*halt)

    def run(self, attempt: Callable[[], T]) -> T:
        attempts, not_before = 0, 0.0
        while True:
            self._wait(not_before)
            attempts += 1
            try:
                return attempt()
            except Outage as outage:
                asked = outage.retry_after or 0
                if asked > MAX_RETRY_AFTER_SECONDS:
                    raise Outage(f"{outage.cause} and asked for a pause of {asked:,.0f} seconds") from None
                with self._lock:  # The server asks this of the client, not of one download.
                    self._quiet_until = max(self._quiet_until, time.monotonic() + asked)
                if attempts > self._retries:
                    tally = f" in the last of {attempts} attempts" if attempts > 1 else ""
                    raise Outage(outage.cause + tally) from None
            pause = min(FIRST_PAUSE_SECONDS * 2 ** (attempts - 1), MAX_PAUSE_SECONDS)
            not_before = time.monotonic() + pause * random.uniform(0.5, 1)

    def _wait(self, not_before: float) -> None:
        self.interrupt()
        while (left := max(not_before, self._quiet_until) - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
            self.interrupt()
