"""Deletes the files that nothing needs any more. The manifest's history is always kept."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from pip_assets.model.errors import BootstrapNeededError, StoreError, UsageError
from pip_assets.store import lease
from pip_assets.store.artifacts import RAW, entity_of, folder_of
from pip_assets.store.manifest import file_name
from pip_assets.store.state import State
from pip_assets.store.storage import DRAFTS
from pip_assets.store.store import KINDS, Store
from pip_assets.store.writer import DEFAULT_LEASE_SECONDS, writing

KEPT_VERSIONS = 3


class Garbage(Struct, frozen=True):
    applied: bool
    bytes: int
    files: list[str]  # Relative to the store.


def collect_garbage(
    store: Store,
    *,
    apply: bool,
    keep: int = KEPT_VERSIONS,
    pinned: Collection[str] = (),
    lease_seconds: float = DEFAULT_LEASE_SECONDS,
) -> Garbage:
    """Keeps the last `keep` versions of each output, the current one among them, and the `pinned` paths.

    Deleting takes the lease, so no running writer can lose a file that it has yet to commit.
    """
    if keep < 1:
        raise UsageError("--keep should be 1 or more, since the current version always stays.")
    state = store.read()
    if state.unaccounted:
        raise BootstrapNeededError(
            "The store holds outputs that its manifest has no record of, and they may be the only copies. "
            "Restore the manifest folder, or run with --bootstrap, before collecting garbage."
        )
    if state.newly_lost:
        raise StoreError(
            f"{file_name(min(state.newly_lost))} in the store is missing or damaged, so the files that it "
            "recorded would look like garbage. Restore it, or `pip-assets run`, before collecting garbage.",
            "manifest_damaged",
        )
    if not apply or not store.root.exists():
        sizes = _unneeded(store, state, keep, pinned, busy=store.writer_at_work(state) is not None)
        return Garbage(apply, sum(sizes.values()), sorted(sizes))
    with writing(store, "store gc", lease_seconds, state=state) as writer:
        sizes = _unneeded(store, writer.state, keep, pinned, busy=False)
        for path in sizes:
            writer.check_fence()
            store.storage.delete(path)
        marked = store.artifacts.marks()
        for path in marked - store.artifacts.sizes(set(map(folder_of, marked))).keys():
            store.artifacts.clear_mark(path)
    return Garbage(True, sum(sizes.values()), sorted(sizes))


def _unneeded(store: Store, state: State, keep: int, pinned: Collection[str], busy: bool) -> dict[str, int]:
    versions: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for segment in store.manifest.history():
        for artifact in segment.changes.artifacts():
            paths = versions[artifact.path.rpartition("/")[0], entity_of(artifact.path)]
            paths[:] = [*(path for path in paths if path != artifact.path), artifact.path]
    recorded = {path for paths in versions.values() for path in paths}
    needed = {
        *pinned,
        *(a.path for a in state.artifacts()),
        *(p for ps in versions.values() for p in ps[-keep:]),
    }
    sizes = {
        path: size
        for path, size in store.artifacts.sizes({*KINDS, *map(folder_of, recorded)}).items()
        # A raw delivery may be the last copy anywhere. What a running writer has not committed has no record.
        if path not in needed and not path.startswith(f"{RAW}/") and (path in recorded or not busy)
    }
    if not busy:
        sizes |= store.storage.sizes(DRAFTS) | store.storage.sizes(lease.FOLDER)
        if state.holder:
            sizes.pop(lease.heartbeat_name(state.holder), None)
    return sizes
