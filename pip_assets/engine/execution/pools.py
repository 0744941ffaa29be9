"""Chooses where nodes are computed: in this process, in local workers, or on a Dask cluster."""

from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import NamedTuple, Self

import psutil

from pip_assets.engine.execution.cluster import Cluster
from pip_assets.engine.execution.compute import compute, compute_in_worker, peak_memory
from pip_assets.engine.execution.workers import Workers
from pip_assets.engine.node import Node
from pip_assets.engine.scope import Scope
from pip_assets.engine.staleness import next_node
from pip_assets.engine.step import Place
from pip_assets.formats.leftovers import remove_abandoned, scratch_folder
from pip_assets.model.outcomes import Problem
from pip_assets.store.artifacts import Artifacts

DEFAULT_WORKER_LIMIT = 8
# Unless workers are asked for, so few and so small are done here, as starting a worker takes longer.
_SMALL_JOBS, _SMALL_JOB_BYTES = 4, 30_000_000


class PoolSettings(NamedTuple):
    store: str  # Its path, for the workers.
    workers: int | None  # None means one for each core.
    downloads: int  # Threads for work that waits for a disk or a server.
    cluster: str | None = None  # The address of a Dask scheduler, which is then used in place of `workers`.


class Pools:
    """With `workers=0`, `threads` threads of this process do the workers' part."""

    def __init__(self, settings: PoolSettings, artifacts: Artifacts, threads: int = 1) -> None:
        self._settings, self.artifacts = settings, artifacts
        self._count = one_per_core() if settings.workers is None else settings.workers
        self._slots = self._count or threads
        self._small_jobs_left = _SMALL_JOBS if settings.workers is None else 0
        self._fetching = ThreadPoolExecutor(settings.downloads, "fetch")
        self._working = ThreadPoolExecutor(threads, "work")
        self._workers: Workers | None = None
        self._cluster: Cluster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if pool := self._workers or self._cluster:
            pool.shutdown(cancel_futures=error_type is not None)
        for threads in (self._working, self._fetching):
            threads.shutdown(cancel_futures=True)
        if self._workers:  # One that was killed could not delete its copies of records.
            remove_abandoned(scratch_folder())

    @property
    def capacity(self) -> int:
        """How many scopes to have under way, so that no worker waits for its next."""
        return 2 * self._slots + self._settings.downloads

    def submit(self, scope: Scope, node: Node) -> Future[Scope]:
        """Computes the scope from this node on."""
        place, store, cluster = node.place, self._settings.store, self._settings.cluster
        if place is Place.THREAD or not scope.can_travel or not (self._count or cluster):
            threads = self._fetching if place is Place.THREAD else self._working
            return threads.submit(compute, scope, place, self.artifacts)
        if cluster:
            if self._cluster is None:
                self._cluster = Cluster(cluster)
                self.count_workers()
            return self._cluster.submit(compute_in_worker, scope, store)
        if self._workers is None and self._small_jobs_left and peak_memory(scope, node) < _SMALL_JOB_BYTES:
            self._small_jobs_left -= 1
            return self._working.submit(compute, scope, place, self.artifacts)
        if self._workers is None:
            self._workers = Workers(self._count, scope.context.memory)
        return self._workers.submit(peak_memory(scope, node), compute_in_worker, scope, store)

    def count_workers(self) -> None:
        """A cluster's workers come and go."""
        if self._cluster:
            self._slots = self._cluster.slots()

    def result(self, future: Future[Scope], sent: Scope) -> Scope:
        """The scope as it came back. If its worker died, the one that was sent, with its next node failed."""
        if self._cluster and future.cancelled():
            raise self._cluster.unavailable("has gone away, or cancelled our work")
        death = self._cluster.death if self._cluster else BrokenExecutor
        try:
            return future.result()
        except death:
            node = next_node(sent)
            assert node is not None
            message = (
                f"{node.survey_id}: its worker process was killed, most often for lack of memory. "
                "Run again, with fewer --workers if it recurs; other surveys were not affected."
            )
            sent.fail(node, Problem("worker_died", message))
            return sent


def one_per_core() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return min(cores or 1, DEFAULT_WORKER_LIMIT)
