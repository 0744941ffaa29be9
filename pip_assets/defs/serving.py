"""Runs Dagster's webserver and daemon on a workspace."""

import math
import os
import signal
import socket
from pathlib import Path

from pip_assets.config.loading import WORKSPACE_VARIABLE
from pip_assets.defs import dead_runs
from pip_assets.defs.catch_up import CaughtUp, catch_up
from pip_assets.defs.home import open_instance
from pip_assets.defs.internals.instance import run_services
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import PipAssetsError, StoreError, UsageError
from pip_assets.surveys.project import Project

HOST = "127.0.0.1"


def catch_up_home(project: Project, seconds: float = math.inf) -> CaughtUp:
    home = project.dagster_home
    try:
        with open_instance(home) as instance:
            dead_runs.fail_dead_runs(instance)
            return catch_up(instance, project, seconds=seconds)
    except PipAssetsError:
        raise
    except Exception as error:
        raise StoreError(
            f"Dagster's state in {home} cannot be used ({_cause_of(error)}). Check its dagster.yaml. "
            "If its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one.",
            "dagster_state",
        ) from error


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Name another with --port."
        ) from None


def serve(project: Project, port: int, verbose: bool, definitions: Path | None) -> None:
    """Returns when it is interrupted, or when the webserver or the daemon has stopped."""
    target = ["-f", str(definitions.resolve())] if definitions else ["-m", "pip_assets.definitions"]
    target += ["-d", str(definitions.resolve().parent)] if definitions else []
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
    run_services([*target, "--host", HOST, "--port", str(port), "--log-level", level])


def _cause_of(error: Exception) -> str:
    """A database's errors go on to quote whole statements."""
    if isinstance(error, PermissionError):
        return why(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300].rstrip('.')}"
