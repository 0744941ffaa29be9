"""The manifest's files: numbered segments that never change, and snapshots that speed up reading."""

import re
from collections.abc import Iterator

from pip_assets.model.errors import StoreError
from pip_assets.store.known_folder import KnownFolder
from pip_assets.store.receipts import Segment
from pip_assets.store.sealed import seal, unseal
from pip_assets.store.state import State
from pip_assets.store.storage import Storage
from pip_assets.store.upgrade import upgraded

FOLDER = "manifest"
SEGMENTS_PER_SNAPSHOT = 32
_NAME = re.compile(r"(\d{10})\.(segment|snapshot)")


def file_name(number: int, kind: str = "segment") -> str:
    return f"{FOLDER}/{number:010d}.{kind}"


class Manifest:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.known: KnownFolder | None = None  # Where a workspace notes the last version that it saw.
        self._conversions, self._is_slow_to_read = 0, False

    def read(self, version: int | None = None) -> State:
        """The state now, or as it was at `version`. Takes no lease."""
        if version is not None or self.known is None:
            return self._read(version)
        store_id, seen = self.known.last_seen()  # First, as a writer may be noting later versions.
        state = self._read(None)
        if state.store_id != store_id:  # Only a writer begins a note.
            return state
        if state.number < seen and self.segment(seen):
            return self._read(seen)  # A share's listing can lag behind its files.
        if state.number > seen:
            self.note(state)
        state.newly_lost.update(range(state.number + 1, seen + 1))
        return state

    def note(self, state: State) -> None:
        if self.known and state.store_id:
            self.known.saw(state.store_id, state.number)

    def _read(self, version: int | None) -> State:
        (segments, snapshots), conversions = self.numbers(), self._conversions
        last = max([0, *segments, *snapshots]) if version is None else version
        state = next(filter(None, (self.snapshot(n) for n in reversed(snapshots) if n <= last)), State())
        for number in range(state.number + 1, last + 1):
            # Asked for by name, since a listing taken during a write can leave a file out.
            if segment := self.segment(number):
                state.apply(segment)
            else:
                state.newly_lost.add(number)
        state.number = last
        if version is None:
            self._is_slow_to_read = self._conversions > conversions
        return state

    def numbers(self) -> tuple[list[int], list[int]]:
        """The numbers of the segments, and those of the snapshots."""
        found = sorted(m.groups() for m in map(_NAME.fullmatch, self._storage.names(FOLDER)) if m)
        return (
            [int(number) for number, kind in found if kind == "segment"],
            [int(number) for number, kind in found if kind == "snapshot"],
        )

    def segment(self, number: int) -> Segment | None:
        name = file_name(number)
        segment = unseal(self._storage.read(name), Segment, name, self._upgraded)
        return segment if segment and segment.number == number else None

    def snapshot(self, number: int) -> State | None:
        name = file_name(number, "snapshot")
        return unseal(self._storage.read(name), State, name, self._upgraded)

    def _upgraded(self, body: memoryview) -> bytes:
        self._conversions += 1
        return upgraded(body)

    def history(self, after: int = 0) -> Iterator[Segment]:
        """The readable segments, oldest first."""
        return filter(None, (self.segment(number) for number in self.numbers()[0] if number > after))

    def publish(self, segment: Segment) -> bool:
        """Writes a segment. Returns False when another writer has taken its number."""
        name, data = file_name(segment.number), seal(segment)
        try:
            # A share can report a name as taken by our own retried request, or fail after creating it.
            if not self._storage.create(name, data) and self._storage.read(name) != data:
                return False
        except StoreError:
            if self._storage.read(name) != data:
                raise
        self._storage.sync_folder(FOLDER)
        return True

    def compact(self, state: State) -> None:
        """Write a snapshot if enough segments have piled up since the last, or reading must convert some."""
        snapshots = self.numbers()[1]
        if state.number - max(snapshots, default=0) >= SEGMENTS_PER_SNAPSHOT or self._is_slow_to_read:
            self._storage.write(file_name(state.number, "snapshot"), seal(state))
            for number in snapshots[:-1]:  # One stays for readers that have just listed it.
                self._storage.delete(file_name(number, "snapshot"))
