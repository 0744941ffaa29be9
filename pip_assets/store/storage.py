"""Every file operation on a store. Paths are relative, so that a store can be moved."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pip_assets.formats import atomic
from pip_assets.formats.atomic import AtomicFile
from pip_assets.formats.file_errors import is_in_use, why
from pip_assets.formats.local_file import Bytes, LocalFile, chunks_of
from pip_assets.formats.permissions import share_with_team
from pip_assets.model.errors import FileInUseError, StoreError

DRAFTS = "drafts"


@contextmanager
def _as_store_error(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise StoreError(
                f"Cannot {action} {path}: the disk is full ({error.strerror}). Free some space, then run "
                "again; committed work is kept. Given a megabyte, `pip-assets store gc --apply` frees more.",
                "disk_full",
            ) from error
        if is_in_use(error):
            raise FileInUseError(
                f"Cannot {action} {path}: {why(error)}. Close it, then run again; committed work is kept."
            ) from error
        raise StoreError(
            f"Cannot {action} {path}: {why(error)}. "
            "Check that the store can be reached and written, then run again; committed work is kept."
        ) from error


class Draft(AtomicFile):
    """A new file of the store. The next writer here, or `store gc`, removes what a crash leaves."""

    def __init__(self, root: Path) -> None:
        self._root = root
        with _as_store_error("write to", root / DRAFTS):
            super().__init__(root / DRAFTS)

    def write(self, chunk: Bytes) -> None:
        with _as_store_error("write to", self._root):
            self.file.write(chunk)

    def save_as(self, name: str) -> None:
        """Renames the file, replacing any file that has the name."""
        with _as_store_error("write", self._root / name):
            self.commit(self._root / name)

    def claim(self, name: str) -> bool:
        """Renames the file if the name is free, and says whether it was."""
        with _as_store_error("create", self._root / name), suppress(FileExistsError):
            self.commit(self._root / name, overwrite=False)
            return True
        return False


class Storage:
    """Reads and writes files by name. An absent one gives None; other trouble is a `StoreError`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, name: str) -> bytes | None:
        with _as_store_error("read", self.root / name), suppress(FileNotFoundError):
            return atomic.read_bytes(self.root / name)
        return None

    def copy(self, name: str) -> LocalFile | None:
        path = self.root / name
        with _as_store_error("read", path), suppress(FileNotFoundError), atomic.open_to_read(path) as file:
            return LocalFile.of(chunks_of(file))
        return None

    def sha256(self, name: str) -> str | None:
        path = self.root / name
        with _as_store_error("read", path), suppress(FileNotFoundError), atomic.open_to_read(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def modified(self, name: str) -> float | None:
        with _as_store_error("read", self.root / name), suppress(FileNotFoundError):
            return (self.root / name).stat().st_mtime
        return None

    def names(self, folder: str) -> list[str]:
        return [entry.name for entry in self._entries(folder)]

    def sizes(self, folder: str) -> dict[str, int]:
        """The sizes of a folder's files, by path within the store. On Windows the listing includes them."""
        sizes = {}
        with _as_store_error("list", self.root / folder):
            for entry in self._entries(folder):
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        sizes[f"{folder}/{entry.name}"] = entry.stat().st_size
        return sizes

    def make_folder(self, folder: str) -> None:
        with _as_store_error("create", self.root / folder):
            atomic.make_folder(self.root / folder)

    def draft(self) -> Draft:
        return Draft(self.root)

    def write(self, name: str, data: Bytes) -> None:
        with self.draft() as draft:
            draft.write(data)
            draft.save_as(name)

    def create(self, name: str, data: Bytes) -> bool:
        """Write a file under a name that nobody has taken; False if somebody has."""
        with self.draft() as draft:
            draft.write(data)
            return draft.claim(name)

    def touch(self, name: str) -> None:
        """Writes a byte, so that the time is set as for any other write to the share."""
        path = self.root / name
        with _as_store_error("write", path):
            atomic.retried(lambda: path.write_bytes(b"\n"))
        share_with_team(path)

    def delete(self, name: str) -> None:
        with _as_store_error("delete", self.root / name):
            atomic.delete(self.root / name)

    def sync_folder(self, folder: str) -> None:
        """Make the folder's new names survive a power cut, where the system offers that."""
        if os.name == "nt":
            return
        with _as_store_error("flush", self.root / folder):
            descriptor = os.open(self.root / folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounted shares cannot.
                    raise
            finally:
                os.close(descriptor)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        path = self.root / folder
        with _as_store_error("list", path), suppress(FileNotFoundError), os.scandir(path) as entries:
            return list(entries)
        return []
