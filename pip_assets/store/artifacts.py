"""Immutable files named by their entity and their bytes. Workers use this without a lease."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from pip_assets.formats.local_file import CHUNK_BYTES, LocalFile, chunks_of
from pip_assets.model.errors import DamagedArtifactError, StoreError
from pip_assets.store.receipts import Artifact
from pip_assets.store.storage import Storage

Damage = Literal["output_missing", "output_drift"]

RAW = "artifacts/raw"
DAMAGE_MARKS = "damaged"
_WORTH_COMPRESSING = 0.75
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


def _uncompressed(file: LocalFile) -> LocalFile:
    import pyarrow as pa

    with file.open() as source, pa.CompressedInputStream(source, "zstd") as stream:  # type: ignore[arg-type]
        return LocalFile.of(chunks_of(stream), hashed=False)  # type: ignore[arg-type]


class Artifacts:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def put(self, kind: str, entity_id: str, file: LocalFile, content_hash: str | None = None) -> Artifact:
        """Stores a file under a name made from its hash. Any file of that name is equal or damaged."""
        path = self._save(f"artifacts/{kind}/{entity_id.upper()}", extension_of(kind), file)
        return Artifact(path, len(file), file.sha256(), content_hash or file.sha256())

    def put_compressed(self, kind: str, entity_id: str, file: LocalFile) -> Artifact:
        """Stores it as Zstandard frames, which `zstd -d` turns back into the same bytes.

        A file whose middle hardly shrinks, as when it is mostly amounts, is stored as it is.
        """
        import pyarrow as pa

        codec = pa.Codec("zstd", 1)
        start = max(len(file) - CHUNK_BYTES, 0) // 2
        if len(codec.compress(sample := file[start : start + CHUNK_BYTES])) > _WORTH_COMPRESSING * len(
            sample
        ):
            return self.put(kind, entity_id, file)
        packed = LocalFile.of(memoryview(codec.compress(chunk)) for chunk in file.chunks())
        path = self._save(f"artifacts/{kind}/{entity_id.upper()}", f"{extension_of(kind)}.zst", packed)
        return Artifact(path, len(packed), packed.sha256(), file.sha256(), len(file))

    def copy(self, artifact: Artifact) -> LocalFile:
        """A checked copy on this machine, uncompressed. Raises `DamagedArtifactError`."""
        file = self._storage.copy(artifact.path)
        if file is not None and file.sha256() == artifact.sha256:
            return _uncompressed(file) if artifact.uncompressed_size else file
        self.mark_damaged(artifact.path)
        cause = "is missing" if file is None else "does not match its checksum"
        message = f"{artifact.path} in the store {cause}. `pip-assets run` rebuilds it."
        raise DamagedArtifactError(message, artifact.path)

    def read(self, artifact: Artifact) -> bytes:
        return self.copy(artifact)[:]

    def _save(self, stem: str, extension: str, file: LocalFile) -> str:
        path = f"{stem}-{file.sha256()[:20]}.{extension}"
        with self._storage.draft() as draft:
            for chunk in file.chunks():
                draft.write(chunk)
            try:
                draft.save_as(path)
            except StoreError:
                # The rename may have happened, or Windows refused it as a reader has the same bytes open.
                if self._storage.sha256(path) != file.sha256():
                    raise
        return path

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
        size = self._folder(folder_of(artifact.path)).get(artifact.path)
        if size is None:
            return "output_missing"
        return "output_drift" if size != artifact.size or artifact.path in self._marked else None

    def note_written(self, artifacts: Iterable[Artifact], is_repair: bool = False) -> None:
        """Adds new artifacts to the listing.

        `is_repair` says that a worker may have marked them as damaged.
        """
        for artifact in artifacts:
            self._folder(folder_of(artifact.path))[artifact.path] = artifact.size
            if is_repair or artifact.path in self._marked:
                self._marked.discard(artifact.path)
                self._artifacts.clear_mark(artifact.path)

    def files(self, kinds: Iterable[str]) -> list[tuple[str, int | None]]:
        """The path and size of each file, in order. One that is marked as damaged has no size."""
        listed = (each for kind in kinds for each in self._folder(kind).items())
        return sorted((path, None if path in self._marked else size) for path, size in listed)

    def _folder(self, kind: str) -> dict[str, int]:
        if kind not in self._sizes:
            self._sizes[kind] = self._artifacts.sizes([kind])
        return self._sizes[kind]
