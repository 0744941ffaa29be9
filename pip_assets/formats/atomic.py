"""Atomic writes: a file is written under a temporary name, flushed to disk, and only then renamed.

Windows refuses to rename, delete or open a file that Excel or a virus scanner holds. `retried` waits for it.
"""

import os
import shutil
import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Self, TypeVar

from pip_assets.formats.file_errors import is_in_use, why
from pip_assets.formats.leftovers import draft_in, noted
from pip_assets.formats.permissions import limit_access, share_with_team
from pip_assets.model.errors import StoreError

T = TypeVar("T")
# A file that another thread put in a new folder before it was shared would stay closed to the team.
_MAKING = threading.RLock()
# In seconds, and about two in all. A scanner lets go within that time, and a person would take minutes.
PAUSES = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0)


def retried(operation: Callable[[], T]) -> T:
    """Repeats a file operation for as long as another program holds the file, up to the `PAUSES`."""
    for pause in PAUSES:
        try:
            return operation()
        except OSError as error:
            if not is_in_use(error):
                raise
        time.sleep(pause)
    return operation()


def open_to_read(path: Path) -> BufferedReader:
    return retried(lambda: path.open("rb"))


def read_bytes(path: Path) -> bytes:
    return retried(path.read_bytes)


def delete(path: Path) -> None:
    """Deletes a file, if it is there."""
    retried(lambda: path.unlink(missing_ok=True))


def discard_folder(path: Path) -> None:
    """Deletes as much of a temporary folder as can be deleted."""
    try:
        retried(lambda: shutil.rmtree(path))
    except OSError:
        shutil.rmtree(path, ignore_errors=True)


def make_folder(path: Path) -> None:
    """Creates a folder and any that are missing above it. In a team's folder, they are the team's too."""
    with _MAKING:
        try:
            path.mkdir()
        except FileNotFoundError:
            if path.parent == path:
                raise
            make_folder(path.parent)
            path.mkdir(exist_ok=True)
        except OSError:
            if not path.is_dir():
                raise
            return
        share_with_team(path)


def rename(source: Path, target: Path, *, overwrite: bool = True) -> None:
    """Gives a finished file or folder its real name. Without `overwrite`, a taken name raises OSError."""
    if overwrite:
        retried(lambda: source.replace(target))
    else:
        # Renaming a file refuses a taken name on Windows only; elsewhere a hard link does.
        claim = os.rename if os.name == "nt" or source.is_dir() else os.link
        retried(lambda: claim(source, target))


class AtomicFile:
    """A new file under a temporary name in `folder`. Leaving the block without `commit` deletes it.

    A copy of records names its `originals`. It is private until it is whole, and then no more readable than
    they are. It has the permissions of the file that it `replaces`, as far as that allows.
    """

    def __init__(self, folder: Path, originals: Sequence[Path] = (), replaces: Path | None = None) -> None:
        self.path = draft_in(folder)
        self._is_renamed = False
        self._final_mode: int | None = None
        with ExitStack() as stack:
            if originals:
                stack.enter_context(noted(self.path))
            self.file = self.path.open("xb")
            stack.callback(self._discard)
            share_with_team(self.path)
            if replaces and replaces.is_file() and replaces.stat().st_mode != self.path.stat().st_mode:
                shutil.copymode(replaces, self.path)
            if originals and os.name != "nt":
                limit_access(self.path, originals)
                self._start_again_in_private()
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def commit(self, target: Path, *, overwrite: bool = True) -> None:
        """Flushes the file to disk and renames it to `target`."""
        self.file.flush()
        os.fsync(self.file.fileno())
        self.file.close()
        if self._final_mode is not None and self._final_mode != stat.S_IMODE(self.path.stat().st_mode):
            self.path.chmod(self._final_mode)
        rename(self.path, target, overwrite=overwrite)
        self._is_renamed = overwrite  # A hard link leaves the temporary name in place.

    def _start_again_in_private(self) -> None:
        """A change of mode would not keep out someone who had opened the empty file already."""
        self._final_mode = stat.S_IMODE(self.path.stat().st_mode)
        self.file.close()
        self.path.unlink()
        self.file = os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")

    def _discard(self) -> None:
        # A failure here must not hide the first error.
        with suppress(OSError):
            self.file.close()
        if not self._is_renamed:
            with suppress(OSError):
                delete(self.path)


@contextmanager
def replacing(path: Path, originals: Sequence[Path] = ()) -> Iterator[AtomicFile]:
    """A file that becomes `path` when the block ends well. A link stays a link, and permissions are kept."""
    target = Path(os.path.realpath(path))
    with AtomicFile(target.parent, originals, target) as new:
        yield new
        new.commit(target)


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces a file outside the store, or raises `StoreError` and leaves it as it was."""
    with as_store_error(path):
        make_folder(path.parent)
        with replacing(path) as new:
            new.file.write(data)


@contextmanager
def as_store_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{path} cannot be written ({why(error)}). "
            "Close it in other programs and check its permissions, then try again."
        ) from error
