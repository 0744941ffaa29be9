"""A file of this machine's own, from which a survey is worked on so that it crosses the share once."""

import hashlib
import io
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Self

from pip_assets.formats.atomic import delete, open_to_read
from pip_assets.formats.leftovers import SCRATCH, prefix, remove_abandoned, scratch_folder
from pip_assets.model.errors import StoreError

Bytes = bytes | bytearray | memoryview
CHUNK_BYTES = 1 << 20
IN_MEMORY_BYTES = 8 << 20  # A larger one is in the temporary folder, where only its user can read it.


class LocalFile:
    """It is hashed as it is written, and deleted once nothing refers to it, but not by a pickled copy."""

    def __init__(self, *, hashed: bool = True) -> None:
        self.size, self._is_hashed = 0, hashed
        self._hash, self._digest = hashlib.sha256(), ""
        self._file: BinaryIO | None = io.BytesIO()
        self._path: Path | None = None

    @classmethod
    def of(cls, chunks: Iterable[Bytes], *, hashed: bool = True) -> Self:
        file = cls(hashed=hashed)
        for chunk in chunks:
            file.write(chunk)
        return file

    def __getstate__(self) -> dict[str, Any]:
        path = self._path and self.flushed_path()
        return {
            "size": self.size,
            "_digest": self.sha256(),
            "_path": path,
            "_file": None if path else self._file,
        }

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self.size)
        with self.open() as file:
            file.seek(start)
            return file.read(max(stop - start, 0))

    def write(self, chunk: Bytes) -> None:
        if self._path is None and self.size + len(chunk) > IN_MEMORY_BYTES:
            self.flushed_path()
        assert self._file is not None
        with _as_scratch_error():
            self.size += self._file.write(chunk)
        if self._is_hashed:
            self._hash.update(chunk)

    def restart(self) -> None:
        assert self._file is not None
        with _as_scratch_error():
            self._file.seek(0)
            self._file.truncate()
        self._hash, self.size = hashlib.sha256(), 0

    def sha256(self) -> str:
        return self._digest or self._hash.hexdigest()

    def flushed_path(self) -> Path:
        """Moves it to the disk, if it was in memory."""
        with _as_scratch_error():
            if self._path is None:
                assert isinstance(self._file, io.BytesIO)
                descriptor, name = tempfile.mkstemp(".tmp", prefix(SCRATCH), _swept(scratch_folder()))
                data, self._file, self._path = self._file.getvalue(), os.fdopen(descriptor, "wb"), Path(name)
                weakref.finalize(self, _delete, self._file, self._path)
                self._file.write(data)
            if self._file:
                self._file.flush()
        return self._path

    def exists(self) -> bool:
        """False for a copy that was sent to another machine."""
        return self._path is None or self._path.exists()

    def open(self) -> BinaryIO:
        if self._path is None:
            assert isinstance(self._file, io.BytesIO)
            return io.BytesIO(self._file.getvalue())  # It shares the bytes.
        with _as_scratch_error():
            return open_to_read(self.flushed_path())

    def chunks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from chunks_of(file)


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def _delete(file: BinaryIO, path: Path) -> None:
    with suppress(OSError):
        file.close()
    with suppress(OSError):
        delete(path)


@contextmanager
def _as_scratch_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"The temporary folder {scratch_folder()} cannot be used: {error.strerror or error}. Create it, "
            "free some space there, or name another in TMPDIR, then run again; committed work is kept.",
            "scratch_unusable",
        ) from error


@cache
def _swept(folder: Path) -> Path:
    """A cluster's worker opens no workspace, so this is when it deletes what a killed one left."""
    remove_abandoned(folder)
    return folder
