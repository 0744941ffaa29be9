"""Waits until a file that someone may be writing has been left alone."""

import os
import threading
import time
from pathlib import Path

# FAT and some shares keep times to two seconds, so a later write can leave the time as it is.
SETTLE_SECONDS = 2.0
QUIET_SECONDS = SETTLE_SECONDS  # How long a file must have stayed as it is before it is read.
_POLL_SECONDS = 0.05


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}"


def is_settled(status: os.stat_result) -> bool:
    """Whether its size and time can vouch for its bytes. A time ahead of our clock cannot."""
    return time.time() - status.st_mtime > SETTLE_SECONDS


def stays_as_it_is(path: Path, since: float | None = None, stopped: threading.Event | None = None) -> bool:
    """Watches a fresh file. `since` is when it was first seen with the size and time that it has now.

    Comparing before and after a read is not enough: a write sets the time first and the bytes later.
    """
    status = path.stat()
    deadline = min(status.st_mtime, since or time.time()) + QUIET_SECONDS
    while (left := deadline - time.time()) > 0:
        if (stopped or threading.Event()).wait(min(left, _POLL_SECONDS)):
            return False
        if stamp_of(path.stat()) != stamp_of(status):
            return False
    return True
