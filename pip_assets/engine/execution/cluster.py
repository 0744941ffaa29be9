"""A Dask cluster as a pool of workers."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any

from pip_assets.model.errors import ConfigError, StoreError

PATIENCE_SECONDS = 20.0


class Cluster(Executor):
    """Dask itself moves a dead worker's tasks to the others. It would wait for ever for the last one."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise ConfigError(
                "cluster.address needs Dask. Install pip-assets with its `cluster` extra."
            ) from None
        self.death: type[Exception] = KilledWorker
        self._address = address
        self._last_staffed = time.monotonic()
        try:
            self._client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise self.unavailable(f"cannot be reached ({error})") from error
        self._executor: Executor = self._client.get_executor(pure=False)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self.unavailable("has gone away")
        return self._executor.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leaving makes the scheduler drop our tasks. The cluster goes on."""
        with suppress(OSError):
            self._client.close()

    def slots(self) -> int:
        """The tasks that it can do at once. Raises when it has been without a worker for too long."""
        if self._client.status != "running":
            raise self.unavailable("has gone away")
        try:
            threads: int = sum(self._client.nthreads().values())
        except OSError as error:
            raise self.unavailable("has gone away") from error
        if threads:
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > PATIENCE_SECONDS:
            raise self.unavailable(f"has had no worker for {PATIENCE_SECONDS:g} seconds")
        return max(threads, 1)

    def unavailable(self, cause: str) -> StoreError:
        return StoreError(
            f"The Dask scheduler at {self._address} {cause}. Start the cluster, or give --workers to work "
            "on this machine, then run again; committed work is kept.",
            "cluster_unavailable",
        )
