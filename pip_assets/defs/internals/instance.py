"""The Dagster instance that dagster.yaml names, and SQL access to any instance's storage."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
import yaml
from dagster import DagsterInstance
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.runs import SqlRunStorage
from dagster._serdes import ConfigurableClassData

from pip_assets.defs.internals.database import (
    BUSY_SECONDS,
    EVENTS_FOLDER,
    Database,
    Execute,
    Row,
    prepare_home,
)
from pip_assets.model.errors import ConfigError


class EventStorage(ConsolidatedSqliteEventLogStorage):
    """Keeps one engine where its parent builds one for each statement, which is five times slower."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        url = sqlalchemy.URL.create("sqlite", database=str(Path(base_dir) / "event_log.db"))
        self._engine = sqlalchemy.create_engine(url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)
        sqlalchemy.event.listen(self._engine, "connect", lambda c, _: c.execute("PRAGMA synchronous=NORMAL"))
        self._tables: set[str] = set()
        self._asset_columns: dict[str, bool] = {}
        # The parent watches the database file, which open connections leave unchanged until a checkpoint.
        self._watcher = SqlPollingEventWatcher(self)
        super().__init__(base_dir, inst_data)

    def _connect(self) -> Any:
        return self._engine.begin()

    def _has_asset_key_col_on_connection(self, conn: Any, column_name: str) -> bool:
        if not self._asset_columns.get(column_name):
            self._asset_columns[column_name] = super()._has_asset_key_col_on_connection(conn, column_name)
        return self._asset_columns[column_name]

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables:
            self._tables = set(sqlalchemy.inspect(self._engine).get_table_names())
        return table_name in self._tables

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()


class Instance(DagsterInstance):
    """Uses `EventStorage` unless dagster.yaml names a storage. So no path is written in that file."""

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        folder = yaml.safe_dump({"base_dir": str(Path(base_dir) / EVENTS_FOLDER)})
        defaults = {
            **InstanceRef.config_defaults(base_dir),
            "event_log_storage": ConfigurableClassData(__name__, EventStorage.__name__, folder),
        }
        parts = {
            name: data._asdict()
            for name in ("run_storage", "event_log_storage", "schedule_storage")
            if (data := defaults[name])
        }
        storage = ConfigurableClassData(
            "dagster._core.storage.legacy_storage", "CompositeStorage", yaml.safe_dump(parts)
        )
        return {**defaults, "storage": storage}


def open_instance(home: Path) -> DagsterInstance:
    prepare_home(home)
    return DagsterInstance.from_config(str(home))


def run_services(arguments: list[str]) -> None:
    """`dagster dev`, in this process so that a signal to it stops the webserver, daemon and code server."""
    from dagster._cli.dev import dev_command

    with warnings.catch_warnings(action="ignore"):  # It recommends a tool that needs another layout.
        dev_command.main(arguments, standalone_mode=False)


class InstanceDatabase(Database):
    """SQLite or PostgreSQL, through the instance's own connections."""

    def __init__(self, instance: DagsterInstance) -> None:
        events, runs = instance.event_log_storage, instance.run_storage
        if not (isinstance(events, SqlEventLogStorage) and isinstance(runs, SqlRunStorage)):
            raise ConfigError("Dagster's storage is neither SQLite nor PostgreSQL. Name one in dagster.yaml.")
        self.home = Path(instance.root_directory)
        self._events, self._runs = events, runs

    def events(self) -> AbstractContextManager[Execute]:
        return _executing(self._events.index_transaction())

    def runs(self) -> AbstractContextManager[Execute]:
        return _executing(self._runs.connect())

    def own_log(self, run_id: str) -> AbstractContextManager[Execute] | None:
        return _executing(self._events.run_connection(run_id)) if self._events.is_run_sharded else None


@contextmanager
def _executing(connecting: AbstractContextManager[Any]) -> Iterator[Execute]:
    with connecting as connection:

        def execute(statement: str, values: Sequence[Row]) -> list[Any]:
            if not values:
                return []
            result = connection.execute(sqlalchemy.text(statement), list(values))
            return result.fetchall() if result.returns_rows else []

        yield execute
