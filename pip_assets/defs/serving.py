"""Runs Dagster's webserver and daemon on a workspace, and rebuilds its state."""

import os
import signal
import socket
from datetime import UTC, datetime
from pathlib import Path

from pip_assets.config.loading import WORKSPACE_VARIABLE
from pip_assets.defs import dead_runs
from pip_assets.defs.internals.database import cause_of
from pip_assets.defs.internals.instance import database_of, open_instance, run_services
from pip_assets.defs.recording.recorder import Recorder, home_lock
from pip_assets.formats.atomic import rename
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import PipAssetsError, StoreError, UsageError
from pip_assets.surveys.project import Project

HOST = "127.0.0.1"


def catch_up(project: Project) -> int:
    """Shows all that the manifest holds and Dagster lacks. Returns how many partitions that concerned."""
    home = project.dagster_home
    try:
        home.mkdir(parents=True, exist_ok=True)
        with home_lock(home), open_instance(home) as instance:
            dead_runs.fail_dead_runs(instance)
            return Recorder(project, database_of(instance)).catch_up()
    except PipAssetsError:
        raise
    except Exception as error:
        raise StoreError(
            f"Dagster's state in {home} cannot be used ({cause_of(error)}). Check its dagster.yaml. "
            "If its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one.",
            "dagster_state",
        ) from error


def set_history_aside(project: Project) -> Path | None:
    """Nothing is deleted. Sensors keep their settings, which are in another folder."""
    history = project.dagster_home / "history"
    if not history.is_dir():
        return None
    with home_lock(project.dagster_home):
        aside = history.with_name(f"history-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        try:
            rename(history, aside, overwrite=False)
            return aside
        except OSError as error:
            raise StoreError(f"Cannot move {history}: {why(error)}. Stop `pip-assets ui` first.") from error


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Name another with --port."
        ) from None


def serve(project: Project, port: int, verbose: bool) -> None:
    """Returns when it is interrupted, or when the webserver or the daemon has stopped."""
    os.environ.update(
        {
            "DAGSTER_HOME": str(project.dagster_home),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            WORKSPACE_VARIABLE: str(project.root),
        }
    )
    # Dagster would otherwise import from the current folder, and read any .env in it.
    os.chdir(project.dagster_home)
    # Dagster treats a request to end as it does Ctrl-C, which a shell's background job starts out ignoring.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    level = "info" if verbose else "warning"
    run_services(["-m", "pip_assets.definitions", "--host", HOST, "--port", str(port), "--log-level", level])
