"""Immutable files named by their entity and their bytes. Workers use this without a lease."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from pip_assets.model.errors import DamagedArtifactError, StoreError
from pip_assets.store.receipts import Artifact
from pip_assets.store.storage import Bytes, Draft, Storage

Damage = Literal["output_missing", "output_drift"]

RAW = "artifacts/raw"
DAMAGE_MARKS = "damaged"
_EXTENSIONS = {"raw": "dta", "metadata": "json"}  # Any other is Parquet.


def extension_of(folder: str) -> str:
    return _EXTENSIONS.get(folder, "parquet")


def folder_of(path: str) -> str:
    """The folder under artifacts/, which a step names in `stores`."""
    return path.split("/")[1]


def entity_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition("-")[0]


def _mark_name(path: str) -> str:
    return path.removeprefix("artifacts/").replace("/", "-")


class Artifacts:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def put(self, kind: str, entity_id: str, data: Bytes, content_hash: str | None = None) -> Artifact:
        with self._storage.draft() as draft:
            draft.write(data)
            return self.keep(draft, kind, entity_id, content_hash)

    def keep(self, draft: Draft, kind: str, entity_id: str, content_hash: str | None = None) -> Artifact:
        """Stores a draft under a name made from its hash. Any file of that name is equal or damaged."""
        sha256 = draft.sha256()
        path = f"artifacts/{kind}/{entity_id.upper()}-{sha256[:20]}.{extension_of(kind)}"
        try:
            draft.save_as(path)
        except StoreError:
            # The rename may have happened, or Windows refused it because a reader has the same bytes open.
            if self._storage.sha256(path) != sha256:
                raise
        return Artifact(path, draft.size, sha256, content_hash or sha256)

    def read(self, artifact: Artifact) -> bytes | memoryview:
        data = self._storage.read(artifact.path)
        if data is not None and hashlib.sha256(data).hexdigest() == artifact.sha256:
            return data
        self.mark_damaged(artifact.path)
        cause = "is missing" if data is None else "does not match its checksum"
        message = f"{artifact.path} in the store {cause}. `pip-assets run` rebuilds it."
        raise DamagedArtifactError(message, artifact.path)

    def mark_damaged(self, path: str) -> None:
        """Marks a file as damaged for the next plan, which otherwise checks only its size."""
        with suppress(StoreError):  # The user may have read-only access.
            self._storage.touch(f"{DAMAGE_MARKS}/{_mark_name(path)}")

    def clear_mark(self, path: str) -> None:
        self._storage.delete(f"{DAMAGE_MARKS}/{_mark_name(path)}")

    def marks(self) -> set[str]:
        """The paths marked as damaged."""
        return {"artifacts/" + name.replace("-", "/", 1) for name in self._storage.names(DAMAGE_MARKS)}

    def sizes(self, kinds: Iterable[str]) -> dict[str, int]:
        return {path: size for k in kinds for path, size in self._storage.sizes(f"artifacts/{k}").items()}


class ReadOnlyArtifacts(Artifacts):
    """Reads artifacts without marking damaged ones, so it writes nothing."""

    def mark_damaged(self, path: str) -> None:
        return None

    def clear_mark(self, path: str) -> None:
        return None


class Listing:
    """Finds missing and resized artifacts without opening one. It lists each folder once."""

    def __init__(self, artifacts: Artifacts) -> None:
        self._artifacts = artifacts
        self._sizes: dict[str, dict[str, int]] = {}
        self._marked = artifacts.marks()

    def damage(self, artifact: Artifact) -> Damage | None:
        size = self._folder(artifact).get(artifact.path)
        if size is None:
            return "output_missing"
        return "output_drift" if size != artifact.size or artifact.path in self._marked else None

    def note_written(self, artifacts: Iterable[Artifact], is_repair: bool = False) -> None:
        """Adds new artifacts to the listing.

        `is_repair` says that a worker may have marked them as damaged.
        """
        for artifact in artifacts:
            self._folder(artifact)[artifact.path] = artifact.size
            if is_repair or artifact.path in self._marked:
                self._marked.discard(artifact.path)
                self._artifacts.clear_mark(artifact.path)

    def _folder(self, artifact: Artifact) -> dict[str, int]:
        if (kind := folder_of(artifact.path)) not in self._sizes:
            self._sizes[kind] = self._artifacts.sizes([kind])
        return self._sizes[kind]
