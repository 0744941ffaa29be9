"""The workspace, as assets and sensors get it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, sleep

import dagster as dg
from pydantic import Field

from pip_assets.model.errors import LeaseHeldError, PipAssetsError
from pip_assets.store import lease
from pip_assets.workspace import Workspace

# Steps that write to the store name this pool, so that their runs wait in Dagster's queue.
STORE_POOL = "store"
_POLL_SECONDS = 1.0


class WorkspaceResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The folder that holds pip-assets.yml."""

    path: str | None = Field(
        default=None, description="By default PIP_ASSETS_WORKSPACE, or the current folder."
    )
    wait_seconds: int = Field(default=86400, ge=0, description="How long a run waits for another writer.")

    def open(self) -> Workspace:
        return Workspace(self.path)

    def open_when_idle(self, tell: Callable[[str], None]) -> Workspace:
        """Waits for any writer first, since tables that were read before a long wait would be out of date."""
        store, deadline = self.open().project().store, monotonic() + self.wait_seconds
        while holder := store.writer_at_work(state := store.read()):
            tell(f"Waiting for the store, which is being written by {lease.describe(holder)}.")
            while store.writer_at_work(state):
                if monotonic() >= deadline:
                    raise LeaseHeldError(
                        f"The store is still being written by {lease.describe(holder)}. Launch this again "
                        "when that has finished."
                    )
                sleep(_POLL_SECONDS)
        return self.open()


@contextmanager
def as_failure() -> Iterator[None]:
    """Shows our errors without a traceback, since their messages name the cause and the next step."""
    try:
        yield
    except PipAssetsError as error:
        raise dg.Failure(str(error), {"error_type": error.error_type}, allow_retries=False) from None
