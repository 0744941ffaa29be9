"""Stores the events of work that no run of Dagster was asked for."""

from collections.abc import Iterator
from types import TracebackType
from typing import Any, Self

import dagster as dg

from pip_assets.defs import dead_runs
from pip_assets.defs.history import AssetEvent

CHECKS_JOB = "check_reported_work"


class Runless:
    """A context manager, whose `report` stores an event outside any run.

    The results of partitioned checks are the exception, since Dagster can keep only one such result for a
    partition without a run. They are stored at the end, in a short run in this process that builds nothing.
    """

    def __init__(self, instance: dg.DagsterInstance) -> None:
        self.count = 0
        self._instance = instance
        self._evaluations: list[AssetEvent] = []

    def report(self, event: AssetEvent) -> None:
        self.count += 1
        if isinstance(event, dg.AssetCheckEvaluation) and event.partition:
            self._evaluations.append(event)
        else:
            self._instance.report_runless_asset_event(event)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._evaluations and error is None:
            _job_yielding(self._evaluations).execute_in_process(instance=self._instance)


def _job_yielding(evaluations: list[AssetEvent]) -> dg.JobDefinition:
    @dg.op(out={})
    def check_results(context: dg.OpExecutionContext) -> Iterator[Any]:
        dead_runs.note_process(context.instance, context.run_id)
        yield from evaluations

    @dg.job(name=CHECKS_JOB)
    def job() -> None:
        """The checks of partitions that were built elsewhere."""
        check_results()

    return job
