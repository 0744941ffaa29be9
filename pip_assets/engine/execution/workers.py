"""Worker processes on this machine. Each has a pool to itself, so one that dies costs one task."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import psutil

from pip_assets.engine.execution.garbage_collection import collect_garbage_rarely
from pip_assets.formats.leftovers import remove_abandoned, scratch_folder

# A worker is one core's worth of work, and libraries that each start a thread per core would fight.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_MOST_THREADS = 4


class MemoryBudget:
    """Admits tasks in their order of asking. One that exceeds the whole budget runs alone."""

    def __init__(self, total: float) -> None:
        self._total = total
        self._used = 0
        self._turn = threading.Lock()
        self._freed = threading.Condition()

    @contextmanager
    def reserve(self, amount: int) -> Iterator[None]:
        with self._turn, self._freed:
            self._freed.wait_for(lambda: not self._used or self._used + amount <= self._total)
            self._used += amount
        try:
            yield
        finally:
            with self._freed:
                self._used -= amount
                self._freed.notify_all()


class Workers:
    """`count` processes, started when first needed, that together use up to `memory` bytes."""

    def __init__(self, count: int, memory: float) -> None:
        self._threads = ThreadPoolExecutor(count, "worker")
        self._budget = MemoryBudget(memory)
        self._processes: dict[int, Any] = {}  # By the thread that feeds each.
        self._lock = threading.Lock()
        self._killed = False
        self._count, self._unfinished = count, set[Future[Any]]()

    def submit(self, memory: int, fn: Callable[..., Any], *args: Any) -> Future[Any]:
        """`fn` gets one more argument: how many threads it may use, which is more while workers are idle."""
        future = self._threads.submit(self._run, memory, fn, args)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def shutdown(self, *, cancel_futures: bool = False) -> None:
        """Cancelling also ends the tasks under way. It returns when every process has ended."""
        if cancel_futures:
            with self._lock:
                self._killed = True
            self._threads.shutdown(wait=False, cancel_futures=True)
            for process in list(self._processes.values()):
                process.shutdown(kill_workers=True)
        self._threads.shutdown()
        for process in self._processes.values():
            process.shutdown()

    def _run(self, memory: int, fn: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        with self._budget.reserve(memory):
            args = (*args, min(max(self._count // max(len(self._unfinished), 1), 1), _MOST_THREADS))
            try:
                future = self._send(fn, args, fresh=False)
            except BrokenExecutor:  # It died on an earlier task, or while idle.
                future = self._send(fn, args, fresh=True)
            return future.result()

    def _send(self, fn: Callable[..., Any], args: tuple[Any, ...], fresh: bool) -> Any:
        import loky  # Unlike multiprocessing, it does not run the user's script again in each worker.

        thread = threading.get_ident()
        with self._lock:
            if self._killed:
                raise CancelledError
            if fresh or thread not in self._processes:
                self._processes[thread] = loky.ProcessPoolExecutor(
                    1, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ONE_THREAD
                )
            return self._processes[thread].submit(fn, *args)


def _prepare_worker(coordinator: int) -> None:
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle.
    threading.Thread(target=_exit_after, args=(coordinator,), daemon=True).start()


def _exit_after(pid: int) -> None:
    try:
        coordinator = psutil.Process(pid)
        while coordinator.is_running() and coordinator.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        remove_abandoned(scratch_folder(), is_exiting=True)
        os._exit(1)
