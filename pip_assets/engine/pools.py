"""Chooses where tasks run: in this process, in local workers, or on a Dask cluster."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import Any, Self

import psutil

from pip_assets.config.settings import Settings
from pip_assets.engine.cluster import Cluster
from pip_assets.engine.lanes import Lanes
from pip_assets.engine.tasks import Task, perform
from pip_assets.model.outcomes import Problem

DEFAULT_WORKER_LIMIT = 8
_SHARE_OF_FREE_MEMORY = 0.7
Job = Task | Callable[[], Any]


class Pools:
    """Tasks go to the workers. Plain calls, which only wait for a disk or a server, go to threads."""

    def __init__(self, settings: Settings, workers: int | None) -> None:
        self._settings = settings
        self._on_cluster = settings.cluster.address is not None and workers is None
        self._workers = next(n for n in (workers, settings.workers, _one_per_core()) if n is not None)
        self.slots = max(self._workers, 1)
        self._threads = ThreadPoolExecutor(settings.source.downloads, "fetch")
        self._executor: Executor | None = None
        self._deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)
        self._cluster: Cluster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=error_type is not None)
        self._threads.shutdown(cancel_futures=True)

    def store_path(self, local: str) -> str:
        return (self._settings.cluster.store if self._on_cluster else None) or local

    def submit(self, job: Job) -> Future[Any]:
        if not isinstance(job, Task):
            return self._threads.submit(job)
        if self._executor is None:
            self._executor = self._connect() if self._on_cluster else self._start_here()
            self.count_workers()
        return self._executor.submit(perform, job)

    def count_workers(self) -> None:
        """A cluster's workers come and go."""
        if self._cluster:
            self.slots = self._cluster.slots()

    def result(self, future: Future[Any], job: Job) -> Any:
        if self._cluster and future.cancelled():
            raise self._cluster.unavailable("has gone away, or cancelled our work")
        try:
            return future.result()
        except self._deaths:
            assert isinstance(job, Task)
            return Problem(
                "worker_died",
                f"{job.survey}: its worker process was killed, most often for lack of memory. "
                "Run again, with fewer --workers if it recurs; other surveys were not affected.",
            )

    def _start_here(self) -> Executor:
        if not self._workers:
            return ThreadPoolExecutor(1, "work")
        gigabytes = self._settings.memory_gb
        free = psutil.virtual_memory().available * _SHARE_OF_FREE_MEMORY
        return Lanes(self._workers, gigabytes * 1e9 if gigabytes else free)

    def _connect(self) -> Executor:
        self._cluster = Cluster(str(self._settings.cluster.address))
        self._deaths = (self._cluster.death,)
        return self._cluster


def _one_per_core() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return min(cores or 1, DEFAULT_WORKER_LIMIT)
