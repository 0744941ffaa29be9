"""The Dagster instance that dagster.yaml names, and SQL access to any instance's storage."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
import yaml
from dagster import AssetKey, DagsterEvent, DagsterInstance, OpExecutionContext, Output
from dagster._core.definitions.asset_checks import asset_check_evaluation
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.sqlite import consolidated_sqlite_event_log, sqlite_event_log
from dagster._core.storage.runs import SqlRunStorage
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage
from dagster._serdes import ConfigurableClassData
from sqlalchemy.dialects import registry

from pip_assets.defs.events import Pointer
from pip_assets.defs.internals.database import (
    BUSY_SECONDS,
    EVENTS_FOLDER,
    Database,
    Execute,
    Row,
    prepare_home,
)
from pip_assets.model.errors import ConfigError

# For postgresql:// SQLAlchemy 2.1 takes psycopg 3, but dagster-postgres installs and needs psycopg2.
registry.register("postgresql", "sqlalchemy.dialects.postgresql.psycopg2", "dialect")


def _sqlite_url(base_dir: str, db_name: str) -> str:
    path = Path(base_dir).absolute() / f"{db_name}.db"
    return sqlalchemy.URL.create("sqlite", database=path.as_posix()).render_as_string()


# Dagster puts a path into a URL unescaped, and so opens another file if the path has `%20` or `?` in it.
for _module in (
    consolidated_sqlite_event_log,
    sqlite_event_log,
    sqlite_run_storage,
    sqlite_schedule_storage,
):
    vars(_module)["create_db_conn_string"] = _sqlite_url


class EventStorage(ConsolidatedSqliteEventLogStorage):
    """Keeps one engine where its parent builds one for each statement, which is five times slower."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        url = _sqlite_url(base_dir, "event_log")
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


def check_target(materialization: Pointer) -> Any:
    """What ties a check's result to one materialization. Dagster's own API does so only without a range."""
    event_id, run_id, timestamp = materialization
    target = asset_check_evaluation.AssetCheckEvaluationTargetMaterializationData
    return target(storage_id=event_id, run_id=run_id, timestamp=timestamp)


def report_planned(context: OpExecutionContext, asset: str, partition: str | None) -> None:
    """Says that the run meant to materialize a partition, which turns it red if the run fails."""
    planned = AssetMaterializationPlannedData(AssetKey(asset), partition)
    event = DagsterEvent.build_asset_materialization_planned_event(context.job_name, context.op.name, planned)
    context.instance.report_dagster_event(event, context.run_id)


def outputs_without_events(context: OpExecutionContext, assets: Sequence[str]) -> Iterator[Output[None]]:
    """Lets the steps below run. A plain output would materialize a whole range again, with one version."""
    names = [context.assets_def.get_output_name_for_asset_key(AssetKey(asset)) for asset in assets]
    for name in (*names, *sorted(context.selected_output_names - set(names))):  # The others are checks.
        yield Output(None, name, {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def database_of(instance: DagsterInstance) -> Database:
    """SQLite or PostgreSQL, through the instance's own connections."""
    events, runs = instance.event_log_storage, instance.run_storage
    if not (isinstance(events, SqlEventLogStorage) and isinstance(runs, SqlRunStorage)):
        raise ConfigError("Dagster's storage is neither SQLite nor PostgreSQL. Name one in dagster.yaml.")
    return Database(
        Path(instance.root_directory),
        lambda: _executing(events.index_transaction()),
        lambda: _executing(runs.connect()),
        (lambda run_id: _executing(events.run_connection(run_id))) if events.is_run_sharded else None,
        has_zones=type(events).__module__.startswith("dagster_postgres"),
    )


@contextmanager
def _executing(connecting: AbstractContextManager[Any]) -> Iterator[Execute]:
    with connecting as connection:

        def execute(statement: str, values: Sequence[Row]) -> list[Any]:
            result = connection.execute(sqlalchemy.text(statement), list(values))
            return result.fetchall() if result.returns_rows else []

        yield execute
