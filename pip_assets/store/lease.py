"""Says whether a writer is still at work. Safety does not rest on it: segment numbers are the fence."""

import getpass
import os
import socket
import threading
from contextlib import suppress

import psutil

from pip_assets.model.errors import StoreError
from pip_assets.store.receipts import Holder, new_id, now
from pip_assets.store.storage import Storage

FOLDER = "leases"
BEATS_PER_LEASE = 12
_tokens_in_this_process: set[str] = set()


def heartbeat_name(holder: Holder) -> str:
    return f"{FOLDER}/{holder.token}"


def describe(holder: Holder) -> str:
    return (
        f"{holder.user} on {holder.host} (process {holder.pid}, {holder.purpose}, "
        f"since {holder.since:%Y-%m-%d %H:%M:%S} UTC)"
    )


def is_at_work(storage: Storage, holder: Holder, time_on_share: float) -> bool:
    beat = storage.modified(heartbeat_name(holder))
    if beat is None or time_on_share - beat > holder.lease_seconds:
        return False
    return holder.host != socket.gethostname() or _process_lives(holder)


def _process_lives(holder: Holder) -> bool:
    if holder.pid == os.getpid():
        return holder.token in _tokens_in_this_process
    try:
        process = psutil.Process(holder.pid)
        # Process ids are reused, and start times shift a little when the clock is adjusted.
        same = abs(process.create_time() - holder.process_started) < 5
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


class Heartbeat:
    """A file that is touched for as long as this writer works."""

    def __init__(self, storage: Storage, purpose: str, lease_seconds: float) -> None:
        started = psutil.Process().create_time()
        self.holder = Holder(
            new_id(), user_name(), socket.gethostname(), os.getpid(), started, now(), purpose, lease_seconds
        )
        self._storage = storage
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="lease", daemon=True)

    def start(self) -> None:
        _tokens_in_this_process.add(self.holder.token)
        self._thread.start()

    def beat(self) -> float:
        """Returns the time by the share's clock, which is the one that other hosts' beats carry."""
        self._storage.touch(heartbeat_name(self.holder))
        return self._storage.modified(heartbeat_name(self.holder)) or 0.0

    def stop(self) -> None:
        _tokens_in_this_process.discard(self.holder.token)
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        with suppress(StoreError):  # It then expires.
            self._storage.delete(heartbeat_name(self.holder))

    def _keep_beating(self) -> None:
        while not self._stopping.wait(self.holder.lease_seconds / BEATS_PER_LEASE):
            with suppress(StoreError):  # At worst another writer takes over, and the fence holds.
                self._storage.touch(heartbeat_name(self.holder))
