"""Opens a store, and reads the state of its manifest."""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from pip_assets.formats.leftovers import remove_abandoned
from pip_assets.store import lease, manifest
from pip_assets.store.artifacts import DAMAGE_MARKS, Artifacts, entity_of, folder_of
from pip_assets.store.manifest import Manifest
from pip_assets.store.receipts import Artifact, Holder
from pip_assets.store.sealed import FORMAT_VERSION, read_header
from pip_assets.store.state import State
from pip_assets.store.storage import DRAFTS, Storage

MARKER = "store.json"
INVENTORIES = "inventories"
RUN_LOGS = "logs"
_FOLDERS = (DRAFTS, manifest.FOLDER, lease.FOLDER, DAMAGE_MARKS, INVENTORIES, RUN_LOGS)
KINDS = ("raw", "clean", "metadata", "deflated")  # The folders of artifacts that every store has.


class Store:
    """A store's folder. Opening it writes nothing, and a folder that does not exist is an empty store."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.storage = Storage(root)
        self.manifest = Manifest(self.storage)
        self.artifacts = Artifacts(self.storage)

    def read(self) -> State:
        self._version()
        while True:
            state = self.manifest.read()
            if not self._has_lost_records(state) or not (pip_ids := self._outputs_without_records(state)):
                return state
            # Unless a writer has begun since, and these are its files.
            if self.manifest.segment(state.number + 1) is None:
                state.unaccounted.update(dict.fromkeys(pip_ids, True))
                return state

    def exists(self) -> bool:
        """Whether anything of a store is there. A mount point without its drive is an empty folder."""
        return not {MARKER, manifest.FOLDER, "artifacts"}.isdisjoint(self.storage.names(""))

    def prepare(self, kinds: Iterable[str] = ()) -> None:
        """Creates the store's missing folders and its format marker, and deletes killed writers' drafts."""
        version = self._version()
        self.remove_abandoned_drafts()
        present = {*self.storage.names(""), *(f"artifacts/{n}" for n in self.storage.names("artifacts"))}
        for folder in (*_FOLDERS, *(f"artifacts/{kind}" for kind in {*KINDS, *kinds})):
            if folder not in present:
                self.storage.make_folder(folder)
        if version != FORMAT_VERSION:
            self.storage.write(MARKER, msgspec.json.encode({"format_version": FORMAT_VERSION}))

    def remove_abandoned_drafts(self) -> None:
        remove_abandoned(self.root / DRAFTS)

    def writer_at_work(self, state: State) -> Holder | None:
        """The writer that seems to be running, if any. Only a hint, as it uses this machine's clock."""
        holder = state.holder
        return holder if holder and lease.is_at_work(self.storage, holder, time.time()) else None

    def path(self, artifact: Artifact) -> Path:
        return self.root / artifact.path

    def _version(self) -> int | None:
        """The format version in the marker; raises for a newer store.

        A damaged marker gives None, which is safe because each segment has its version too.
        """
        header = read_header(self.storage.read(MARKER) or b"", str(self.root / MARKER))
        return header.format_version if header else None

    @staticmethod
    def _has_lost_records(state: State) -> bool:
        # Files without records are ordinary after a crash, and a torn last segment counts as one.
        return not state.store_id or bool(state.newly_lost - {state.number})

    def _outputs_without_records(self, state: State) -> set[str]:
        retired = {tombstone.pip_id for tombstone in state.retired.values()}
        recorded = {(folder_of(each.path), entity_of(each.path)) for each in state.artifacts()}
        return {
            pip_id
            for kind in KINDS[1:]
            for pip_id in map(entity_of, self.storage.names(f"artifacts/{kind}"))
            if pip_id and (kind, pip_id) not in recorded and pip_id not in retired
        }
