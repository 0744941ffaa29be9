"""Tunes Python's cycle collector, in the processes that are ours alone."""

import gc


def collect_garbage_rarely() -> None:
    """Imports and a manifest make a million objects that all stay, which the default keeps scanning."""
    gc.set_threshold(200_000, 20, 20)
