"""Lets one person at a time edit the registries."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pip_assets.formats.atomic import as_store_error
from pip_assets.ingest.places import REGISTRY
from pip_assets.model.errors import StoreError

LOCK_WAIT_SECONDS = 30


@contextmanager
def editing_registries(root: Path) -> Iterator[None]:
    """Hold this from reading a registry to writing it, or a colleague's change in between is lost."""
    from filelock import FileLock, Timeout

    path = root / REGISTRY / ".lock"
    with ExitStack() as held:
        with as_store_error(path):
            try:
                held.enter_context(FileLock(path, timeout=LOCK_WAIT_SECONDS, is_singleton=True))
            except Timeout:
                raise StoreError(
                    f"Another command has been editing {path.parent} for {LOCK_WAIT_SECONDS} seconds. "
                    "Let it finish, then try again."
                ) from None
        yield
