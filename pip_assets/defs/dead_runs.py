"""Fails runs whose process has died unseen, as in a power cut. They would hold the store's pool for ever."""

import socket

import dagster as dg
import psutil

_PROCESS_TAG = ".pip_assets/process"  # The UI hides a tag that starts with a dot.
_CLOCK_SLACK_SECONDS = 5


def note_process(instance: dg.DagsterInstance, run_id: str) -> None:
    process = psutil.Process()
    signature = f"{socket.gethostname()} {process.pid} {process.create_time():.0f}"
    instance.add_run_tags(run_id, {_PROCESS_TAG: signature})


def fail_dead_runs(instance: dg.DagsterInstance) -> list[str]:
    """Returns the ids of our runs that are still at work. Only this machine's processes can be looked for."""
    running, at_work = (
        dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]),
        [],
    )
    for run in (run for run in instance.get_runs(running) if _PROCESS_TAG in run.tags):
        host, pid, started = run.tags[_PROCESS_TAG].rsplit(" ", 2)
        if host == socket.gethostname() and not _lives(int(pid), float(started)):
            instance.report_run_failed(run, "Its process has died. What it had committed is kept.")
        else:
            at_work.append(run.run_id)
    return at_work


def _lives(pid: int, started: float) -> bool:
    try:
        return abs(psutil.Process(pid).create_time() - started) < _CLOCK_SLACK_SECONDS
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
