"""Writes the loop's plain files: whole or not at all, and one person at a time."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from pip_assets.ingest.places import REGISTRY
from pip_assets.model.errors import StoreError

LOCK_WAIT_SECONDS = 30


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends well."""
    draft = path.parent / f".{uuid.uuid4().hex}.tmp"
    with _as_store_error(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def editing_registries(root: Path) -> Iterator[None]:
    """Hold this from reading a registry to writing it, or a colleague's change in between is lost."""
    from filelock import FileLock, Timeout

    path = root / REGISTRY / ".lock"
    with ExitStack() as held:
        with _as_store_error(path):
            try:
                held.enter_context(FileLock(path, timeout=LOCK_WAIT_SECONDS, is_singleton=True))
            except Timeout:
                raise StoreError(
                    f"Another command has been editing {path.parent} for {LOCK_WAIT_SECONDS} seconds. "
                    "Let it finish, then try again."
                ) from None
        yield


@contextmanager
def _as_store_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{path} cannot be written ({error.strerror or error}). "
            "Close it in other programs and check its permissions, then try again."
        ) from error
