"""A Dagster home, and SQL access to its two databases."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pip_assets.formats.file_errors import why

SETTINGS_FILE = "dagster.yaml"
EVENTS_FOLDER = "history/events"
BUSY_SECONDS = 60
_EVENTS_FILE, _RUNS_FILE = f"{EVENTS_FOLDER}/event_log.db", "history/runs.db"
_DEFAULT_EVENTS_FILE = "history/runs/index.db"
_STORAGE_KEYS = {"storage", "run_storage", "event_log_storage", "schedule_storage"}

Row = Mapping[str, Any]
# A statement with `:name` parameters, run once for each set of values given, returns its rows.
Execute = Callable[[str, Sequence[Row]], Sequence[Sequence[Any]]]


class Database(NamedTuple):
    """A home's events and its runs. Each context is one transaction."""

    home: Path
    events: Callable[[], AbstractContextManager[Execute]]
    runs: Callable[[], AbstractContextManager[Execute]]
    # Dagster's default storage keeps a second copy of a run's events, in a file for that run.
    own_log: Callable[[str], AbstractContextManager[Execute]] | None = None
    has_zones: bool = False  # Whether it takes a time with its zone, as PostgreSQL does and SQLite does not.


def our_sqlite(home: Path) -> Database | None:
    """Opened without Dagster. None when that is needed, to create the files or reach another storage."""
    if not all((home / name).is_file() for name in (SETTINGS_FILE, _EVENTS_FILE, _RUNS_FILE)):
        return None
    settings = yaml.safe_load((home / SETTINGS_FILE).read_text(encoding="utf-8")) or {}
    is_ours = settings.get("instance_class") == yaml.safe_load(default_settings())["instance_class"]
    if not is_ours or _STORAGE_KEYS & set(settings):
        return None
    return Database(home, lambda: _transaction(home / _EVENTS_FILE), lambda: _transaction(home / _RUNS_FILE))


@contextmanager
def _transaction(path: Path) -> Iterator[Execute]:
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection, connection:
        connection.execute("PRAGMA synchronous=NORMAL")

        def execute(statement: str, values: Sequence[Row]) -> list[Any]:
            if len(values) == 1:
                return connection.execute(statement, dict(values[0])).fetchall()
            return connection.executemany(statement, values).fetchall()

        yield execute


def default_settings() -> str:
    return files("pip_assets.defs").joinpath(SETTINGS_FILE).read_text(encoding="utf-8")


def prepare_home(home: Path) -> None:
    """A home that Dagster has used without settings keeps its storage, so that its history stays."""
    home.mkdir(parents=True, exist_ok=True)
    if not (home / SETTINGS_FILE).exists():
        settings = default_settings()
        if (home / _DEFAULT_EVENTS_FILE).exists():
            settings = yaml.safe_dump(
                {k: v for k, v in yaml.safe_load(settings).items() if k != "instance_class"}
            )
        (home / SETTINGS_FILE).write_text(settings, encoding="utf-8")


def sqlite_files(home: Path) -> list[str]:
    return [name for name in (_EVENTS_FILE, _DEFAULT_EVENTS_FILE, _RUNS_FILE) if (home / name).exists()]


def cause_of(error: Exception) -> str:
    """A database's errors go on to quote whole statements."""
    if isinstance(error, PermissionError):
        return why(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300].rstrip('.')}"
