"""Names temporary files after their process, so that those of a killed one can be found and deleted.

They may hold confidential records.
"""

import hashlib
import os
import re
import shutil
import socket
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

DRAFT, SCRATCH = ".draft-", "pip-assets-"
_NAME = re.compile(rf"(?:{re.escape(DRAFT)}|{SCRATCH})([0-9a-f]{{6}})-(\d{{1,9}})-\w+(?:\.tmp)?")
_ABANDONED_SECONDS = 7 * 24 * 3600  # We cannot see whether another machine's process is alive.


def prefix(kind: str) -> str:
    return f"{kind}{_host()}-{os.getpid()}-"


def draft_in(folder: Path, digits: int = 12) -> Path:
    """A new name for a file or folder that is renamed once it is whole."""
    return folder / f"{prefix(DRAFT)}{uuid.uuid4().hex[:digits]}"


def scratch_folder() -> Path:
    """The temporary folder. `tempfile` would pass over one that is missing or full, and try others."""
    named = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), None)
    return Path(named or (tempfile.gettempdir() if sys.platform == "win32" else "/tmp")).absolute()


@contextmanager
def noted(draft: Path) -> Iterator[None]:
    """Lets this user's next command find a draft, wherever it is, if this process is killed."""
    note = _notes() / draft.name
    with suppress(OSError):  # Without a note, it is found when its folder is next written to.
        if note.is_absolute():  # A user without a home gets a path that starts with ~.
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(draft.parent.absolute()))
    try:
        yield
    finally:
        with suppress(OSError):
            if not os.path.lexists(draft):
                note.unlink()


def remove_leftovers() -> None:
    """Deletes what killed processes left in the temporary folder, and the drafts that they noted."""
    remove_abandoned(scratch_folder())
    for note in _abandoned(_notes()):
        with suppress(OSError):
            _remove(draft := Path(os.fsdecode(note.read_bytes()), note.name))
            if not os.path.lexists(draft):
                note.unlink()


def remove_abandoned(folder: Path, *, is_exiting: bool = False) -> None:
    """Deletes what killed processes left in a folder. A process that `is_exiting` counts as one."""
    for path in _abandoned(folder, is_exiting):
        _remove(path)


def _abandoned(folder: Path, is_exiting: bool = False) -> Iterator[Path]:
    names = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208  The temporary folder can hold very many files.
    for match in filter(None, map(_NAME.fullmatch, names)):
        path, pid = folder / match[0], int(match[2])
        with suppress(OSError):
            is_dead = match[1] == _host() and (is_exiting if pid == os.getpid() else not _is_alive(pid))
            if is_dead or time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS:
                yield path


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)


def _host() -> str:
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:6]


def _notes() -> Path:
    from platformdirs import user_state_path

    return user_state_path("pip-assets", appauthor=False) / "drafts"
