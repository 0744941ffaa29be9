"""Atomic writes: a file is written under a temporary name, flushed to disk, and only then renamed."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from pip_assets.model.errors import StoreError


def rename(source: Path, target: Path, *, overwrite: bool = True) -> None:
    """Gives a finished file or folder its real name. Without `overwrite`, a taken name raises OSError."""
    if overwrite:
        source.replace(target)
    else:
        # Renaming a file refuses a taken name on Windows only; elsewhere a hard link does.
        (os.rename if os.name == "nt" or source.is_dir() else os.link)(source, target)


class AtomicFile:
    """A new file under a temporary name in `folder`. Leaving the block without `commit` deletes it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f".{uuid.uuid4().hex}.tmp"
        self.file = self.path.open("xb")
        self._is_renamed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A temporary file that stays behind does no harm, so it must not hide the first error.
        with suppress(OSError):
            self.file.close()
        if not self._is_renamed:
            with suppress(OSError):
                self.path.unlink()

    def commit(self, target: Path, *, overwrite: bool = True) -> None:
        """Flushes the file to disk and renames it to `target`."""
        self.file.flush()
        os.fsync(self.file.fileno())
        self.file.close()
        rename(self.path, target, overwrite=overwrite)
        self._is_renamed = overwrite  # A hard link leaves the temporary name in place.


@contextmanager
def replacing(path: Path) -> Iterator[AtomicFile]:
    """A file that becomes `path` when the block ends well. A link stays a link, and permissions are kept."""
    target = Path(os.path.realpath(path))
    with AtomicFile(target.parent) as new:
        if target.is_file() and target.stat().st_mode != new.path.stat().st_mode:
            shutil.copymode(target, new.path)
        yield new
        new.commit(target)


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces a file outside the store, or raises `StoreError` and leaves it as it was."""
    with as_store_error(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as new:
            new.file.write(data)


@contextmanager
def as_store_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{path} cannot be written ({error.strerror or error}). "
            "Close it in other programs and check its permissions, then try again."
        ) from error
