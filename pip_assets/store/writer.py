"""Takes the store's lease, and commits changes to the manifest."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pip_assets.model.errors import LeaseHeldError, LeaseLostError, StoreError
from pip_assets.store import lease
from pip_assets.store.lease import Heartbeat
from pip_assets.store.receipts import Changes, Segment, now
from pip_assets.store.state import State
from pip_assets.store.store import Store

DEFAULT_LEASE_SECONDS = 120.0
_POLL_SECONDS = 1.0


class Writer:
    """Commits changes while its process holds the lease. `state` holds committed records only."""

    def __init__(self, store: Store, state: State, token: str) -> None:
        self.store = store
        self.state = state
        self.token = token
        self.stopped = False

    def commit(self, changes: Changes) -> None:
        if self.stopped:
            raise StoreError("An earlier write to the store failed, so no more are made. Run again.")
        # Stays set on any error or interrupt, after which we cannot know what was written.
        self.stopped = True
        for folder in sorted({artifact.path.rpartition("/")[0] for artifact in changes.artifacts()}):
            self.store.storage.sync_folder(folder)
        segment = Segment(self.state.number + 1, self.token, now(), changes)
        if not self.store.manifest.publish(segment):
            raise self._taken_over()
        self.state.apply(segment)
        self.stopped = False

    def check_fence(self) -> None:
        """Raises if another writer has taken over. Call it before changing a file outside the manifest."""
        if self.store.manifest.segment(self.state.number + 1):
            self.stopped = True
            raise self._taken_over()

    def _taken_over(self) -> LeaseLostError:
        segment = self.store.manifest.segment(self.state.number + 1)
        successor = lease.describe(segment.holder) if segment and segment.holder else "Another writer"
        return LeaseLostError(
            f"{successor} took over the store while this run was stalled, so it commits nothing more. "
            "What it had committed is kept; run again when the other has finished."
        )


@contextmanager
def writing(
    store: Store,
    purpose: str,
    lease_seconds: float = DEFAULT_LEASE_SECONDS,
    wait_seconds: float = 0,
    state: State | None = None,
    kinds: Iterable[str] = (),
) -> Iterator[Writer]:
    """Hold the lease. A `state` just read saves reading it again, and is brought up to date if need be."""
    state = state or store.read()  # First, since it refuses a newer store.
    store.prepare(kinds)
    heartbeat = Heartbeat(store.storage, purpose, lease_seconds)
    try:
        heartbeat.start()
        state = _take_over(store, heartbeat, state, time.monotonic() + wait_seconds)
        store.manifest.note(state)  # Any loss of later versions is now on record.
        yield (writer := Writer(store, state, heartbeat.holder.token))
        store.manifest.note(writer.state)
    finally:
        heartbeat.stop()


def _take_over(store: Store, heartbeat: Heartbeat, state: State, deadline: float) -> State:
    while True:
        time_on_share = heartbeat.beat()
        if state.holder and lease.is_at_work(store.storage, state.holder, time_on_share):
            if time.monotonic() >= deadline:
                raise LeaseHeldError(
                    f"The store is being written by {lease.describe(state.holder)}. Run again when that has "
                    f"finished; if it has died, its lease ends within {state.holder.lease_seconds:g} seconds."
                )
            time.sleep(_POLL_SECONDS)
            continue
        # Taking the next segment number makes the old holder's next commit fail.
        changes = Changes(unaccounted={**state.unaccounted})
        holder, lost = heartbeat.holder, tuple(sorted(state.newly_lost))
        segment = Segment(state.number + 1, holder.token, now(), changes, holder, lost)
        if store.manifest.publish(segment):
            state.apply(segment)
            return state
        state = store.read()
