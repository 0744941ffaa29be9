"""Works through many outputs on a few threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # Outputs done, and in all.

THREADS = min(os.cpu_count() or 1, 4)


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], progress: Progress | None = None, at_once: int = THREADS
) -> Iterator[R]:
    """In order. Threads will do, since reading, hashing and array arithmetic release the interpreter."""
    threads = ThreadPoolExecutor(min(at_once, THREADS), "estimate")
    try:
        for done, result in enumerate(threads.map(work, items), 1):
            if progress:
                progress(done, len(items))
            yield result
    finally:
        threads.shutdown(cancel_futures=True)
