"""Figures already computed, by a digest of their inputs. The store's cache folder is safe to delete."""

from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from pip_assets.engine.fingerprints import digest
from pip_assets.model.errors import NewerFormatError, StoreError
from pip_assets.store.sealed import seal, unseal
from pip_assets.store.storage import Storage

FOLDER = "cache"
KEPT_FILES = 32
KEPT_PER_OUTPUT = 3
_LAYOUT_VERSION = 1
T = TypeVar("T")


class Cache(Generic[T]):
    """One file for each topic, since a share is slow to open thousands.

    It is replaced whole and without the lease: of two writers the last wins, and the other's work is redone.
    """

    def __init__(self, storage: Storage, kind: str, topic: object, value_type: type[T]) -> None:
        self._storage = storage
        self._name = f"{FOLDER}/{kind}-v{_LAYOUT_VERSION}-{digest(topic)}.json"
        self._entries: dict[str, dict[str, T]] = {}
        self._has_grown = False
        with suppress(StoreError, NewerFormatError, msgspec.DecodeError):
            layout = dict[str, dict[str, value_type]]  # type: ignore[valid-type]
            self._entries = unseal(storage.read(self._name), layout, self._name) or {}

    def get(self, pip_id: str, key: str) -> T | None:
        return self._entries.get(pip_id, {}).get(key)

    def put(self, pip_id: str, key: str, value: T) -> None:
        earlier = list(self._entries.get(pip_id, {}).items())[1 - KEPT_PER_OUTPUT :]
        self._entries[pip_id] = {**dict(earlier), key: value}
        self._has_grown = True

    def save(self) -> None:
        """Does nothing where the store may only be read."""
        if not self._has_grown:
            return
        storage = self._storage
        with suppress(StoreError):
            storage.make_folder(FOLDER)
            storage.write(self._name, seal(self._entries))
            self._has_grown = False
            if len(names := list(storage.sizes(FOLDER))) > KEPT_FILES:
                for name in sorted(names, key=lambda name: storage.modified(name) or 0)[:-KEPT_FILES]:
                    storage.delete(name)
