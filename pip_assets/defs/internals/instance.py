"""All that we use of Dagster beyond its documented API. Each dagster.yaml names this module."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
import yaml
from dagster._core.definitions.asset_checks import asset_check_evaluation
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._serdes import ConfigurableClassData
from sqlalchemy.dialects import registry

_BUSY_SECONDS = 60

# For postgresql:// SQLAlchemy 2.1 takes psycopg 3, but dagster-postgres installs and needs psycopg2.
registry.register("postgresql", "sqlalchemy.dialects.postgresql.psycopg2", "dialect")


class EventStorage(ConsolidatedSqliteEventLogStorage):
    """Keeps one engine where its parent builds one for each statement, which is several times slower."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        url = sqlalchemy.URL.create("sqlite", database=str(Path(base_dir).absolute() / "event_log.db"))
        self._engine = sqlalchemy.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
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


class Instance(dg.DagsterInstance):
    """Uses `EventStorage` unless dagster.yaml names a storage. So no path is written in that file."""

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        folder = yaml.safe_dump({"base_dir": str(Path(base_dir) / "history" / "events")})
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


def run_services(arguments: list[str]) -> None:
    """`dagster dev`, in this process so that a signal to it stops the webserver, daemon and code server."""
    from dagster._cli.dev import dev_command

    with warnings.catch_warnings(action="ignore"):  # It recommends a tool that needs another layout.
        dev_command.main(arguments, standalone_mode=False)


def check_target(storage_id: int, run_id: str, timestamp: float) -> Any:
    """Ties a check's result to one materialization. `AssetCheckResult` cannot do so within a range."""
    target = asset_check_evaluation.AssetCheckEvaluationTargetMaterializationData
    return target(storage_id=storage_id, run_id=run_id, timestamp=timestamp)


def outputs_without_events(
    context: dg.OpExecutionContext, assets: Iterable[str]
) -> Iterator[dg.Output[None]]:
    """Lets the run's later steps start. A plain `Output` would give a whole range one data version.

    The private flag keeps Dagster from adding a materialization of its own to each output.
    """
    name_of = context.assets_def.get_output_name_for_asset_key
    of_checks = context.selected_output_names - set(map(name_of, context.selected_asset_keys))
    for name in (*(name_of(dg.AssetKey(asset)) for asset in assets), *sorted(of_checks)):
        yield dg.Output(None, name, {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def failed_attempt(instance: dg.DagsterInstance, asset: str, key: str | None) -> dg.RunRecord | None:
    """The last run that planned to materialize a partition, if it failed or was canceled."""
    planned = instance.get_latest_planned_materialization_info(dg.AssetKey(asset), key)
    run = instance.get_run_record_by_id(planned.run_id) if planned and planned.run_id else None
    return run if run and run.dagster_run.is_failure_or_canceled else None


def report_attempt(instance: dg.DagsterInstance, asset: str, key: str) -> None:
    """Says that the partition was attempted again, by something other than a run of its asset.

    Its page describes the last attempt, and would go on saying that an earlier run failed to build it.
    """
    planned = AssetMaterializationPlannedData(dg.AssetKey(asset), key)
    event = dg.DagsterEvent.build_asset_materialization_planned_event("", asset, planned)
    instance.report_dagster_event(event, run_id="")


def has_active_backfill(instance: dg.DagsterInstance) -> bool:
    statuses = [BulkActionStatus.REQUESTED, BulkActionStatus.CANCELING, BulkActionStatus.FAILING]
    return bool(instance.get_backfills(BulkActionsFilter(statuses=statuses), limit=1))
