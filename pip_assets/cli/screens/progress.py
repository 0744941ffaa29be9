"""A progress bar for each stage."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

from pip_assets.cli.screenful import console
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import NodeOutcome


class _Bars(Observer):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._tasks: dict[Stage, TaskID] = {}

    def began(self, totals: dict[Stage, int]) -> None:
        self._tasks = {stage: self._progress.add_task(stage, total=n) for stage, n in totals.items() if n}
        self._progress.start()  # Not sooner, since a question may come first.

    def finished(self, outcome: NodeOutcome) -> None:
        if outcome.stage in self._tasks:
            self._progress.advance(self._tasks[outcome.stage])


@contextmanager
def progress_bars() -> Iterator[Observer]:
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=4)
    try:
        yield _Bars(progress)
    finally:
        progress.stop()
