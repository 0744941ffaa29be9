"""Lets a long read or write say how far it is, to whoever is watching."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
# What is being done, how much of it is done, and of how much, if that is known.
Watcher = Callable[[str, int, int | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(doing: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(doing, done, total)


def counting(doing: str, items: Iterable[T]) -> Iterator[T]:
    total = len(items) if isinstance(items, Sized) else None
    for done, item in enumerate(items):
        report(doing, done, total)
        yield item
