"""Repeats requests after an outage. All downloads of a run share one `Retries`, so they pause together."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import TypeVar

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from pip_assets.sources.http import POLL_SECONDS, Failure, Outage

FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 30
MAX_RETRY_AFTER_SECONDS = 300

T = TypeVar("T")


class Retries:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._lock = Lock()
        self._quiet_until = 0.0
        self._halt: Failure | None = None

    def halt(self, failure: Failure) -> None:
        """Ends every attempt, under way or to come, with this failure, unless halted already."""
        with self._lock:
            self._halt = self._halt or failure

    def resume(self) -> None:
        self._halt = None

    def interrupt(self) -> None:
        if halt := self._halt:
            raise Failure(halt.cause, halt.next_step, halt.error_type)

    def run(self, attempt: Callable[[], T]) -> T:
        factor, jitter = FIRST_PAUSE_SECONDS / 4, FIRST_PAUSE_SECONDS / 2
        policy = Retry(
            self._retries + 1, backoff_factor=factor, backoff_jitter=jitter, backoff_max=MAX_PAUSE_SECONDS
        )
        while True:
            policy = policy.increment()  # It counts attempts, and gives no pause before the first.
            self._wait(time.monotonic() + policy.get_backoff_time())
            try:
                return attempt()
            except Outage as outage:
                with suppress(InvalidHeader, ValueError):
                    self._pause_all(outage, policy.parse_retry_after(outage.retry_after))
                if not policy.total:
                    tally = f" in the last of {self._retries + 1} attempts" if self._retries else ""
                    raise Outage(outage.cause + tally) from None

    def _pause_all(self, outage: Outage, seconds: float) -> None:
        if seconds > MAX_RETRY_AFTER_SECONDS:
            raise Outage(f"{outage.cause} and asked for a pause of {seconds:,.0f} seconds") from None
        with self._lock:
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _wait(self, not_before: float) -> None:
        self.interrupt()
        while (left := max(not_before, self._quiet_until) - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
            self.interrupt()
