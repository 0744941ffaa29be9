"""Writes a folder atomically: it is filled under a temporary name, and then renamed."""

import hashlib
import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from pip_assets.formats.atomic import AtomicFile, discard_folder, make_folder, rename
from pip_assets.formats.file_errors import why
from pip_assets.formats.local_file import Bytes, LocalFile
from pip_assets.formats.permissions import limit_access
from pip_assets.model.errors import StoreError
from pip_assets.release.frozen.manifest import File, ReleaseError
from pip_assets.store.receipts import new_id
from pip_assets.store.storage import Storage

_PREFIX = ".draft-"
_ABANDONED_SECONDS = 7 * 24 * 3600


class DraftFolder:
    """A folder being filled, with the hash of each file. Several threads may write at once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, File] = {}

    def write(
        self,
        name: str,
        data: Bytes | LocalFile,
        rows: int | None = None,
        pip_id: str | None = None,
        originals: Sequence[Path] = (),
    ) -> None:
        """A file of records is no more readable than its `originals`."""
        path, file = self.root / name, data if isinstance(data, LocalFile) else LocalFile.of([data])
        make_folder(path.parent)
        with AtomicFile(path.parent) as new:
            limit_access(new.path, originals)
            new.file.writelines(file.chunks())
            new.commit(path)
        self.files[name] = File(file.sha256(), len(file), rows, pip_id)


@contextmanager
def drafting(target: Path) -> Iterator[DraftFolder]:
    """The folder becomes `target` when the block ends well, unless something has that name by then."""
    draft = DraftFolder(target.parent / f"{_PREFIX}{_host()}-{os.getpid()}-{new_id()[:6]}")
    try:
        make_folder(target.parent)
        _remove_abandoned(target.parent)
        make_folder(draft.root)
        yield draft
        for folder in {parent for name in draft.files for parent in Path(name).parents}:
            Storage(draft.root).sync_folder(str(folder))
        # Of two writers only one succeeds, since no system renames over a folder that holds files.
        rename(draft.root, target, overwrite=False)
        with suppress(StoreError):  # The folder is in place, so this is no failure to write it.
            Storage(target.parent).sync_folder("")
    except OSError as error:
        if target.exists():
            raise ReleaseError(f"{target} exists already, and is never replaced.", "name_taken") from None
        raise ReleaseError(
            f"{target} cannot be written ({why(error)}), and nothing of it was kept. "
            "Check the disk's space and permissions, then try again.",
            "storage",
        ) from error
    finally:
        discard_folder(draft.root)


def _host() -> str:
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:6]


def _remove_abandoned(parent: Path) -> None:
    """Deletes the drafts that killed processes left, since they hold confidential records."""
    for draft in parent.glob(f"{_PREFIX}*-*-*"):
        with suppress(OSError, ValueError):
            host, pid, _ = draft.name.removeprefix(_PREFIX).split("-")
            is_dead = host == _host() and not psutil.pid_exists(int(pid))
            if is_dead or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                discard_folder(draft)
