"""Reads and writes the rows behind Dagster's events, checks, runs and partitions, a batch at a time."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from pip_assets.defs.events import (
    DATA_VERSION,
    MATERIALIZATION,
    OBSERVATION,
    PLANNED,
    Attempt,
    Event,
    Pointer,
)
from pip_assets.defs.internals.database import Database, Execute, Row
from pip_assets.defs.internals.stored_events import log_entry, read_entry, stored

_LAST_IDS = """
    SELECT MAX(id) FROM event_logs
    WHERE asset_key = :asset AND dagster_event_type = :name AND "partition" {} GROUP BY "partition"
"""
_LATEST = f"SELECT id, event FROM event_logs WHERE id IN ({_LAST_IDS})"
_ATTEMPTS = f'SELECT "partition", id, run_id FROM event_logs WHERE id IN ({_LAST_IDS})'
_LATEST_CHECKS = """
    SELECT materialization_event_storage_id, evaluation_event FROM asset_check_executions
    WHERE id IN (
        SELECT MAX(id) FROM asset_check_executions
        WHERE asset_key = :asset AND check_name = :name AND evaluation_event_storage_id IS NOT NULL
        AND "partition" {} GROUP BY "partition")"""
_LATEST_RESULTS = _LATEST_CHECKS.replace(
    "evaluation_event_storage_id IS NOT NULL", "execution_status <> 'PLANNED'"
)
Keys = Sequence[str | None]  # Up to 900 partitions, or None alone for an asset without any.


class EventLog:
    def __init__(self, database: Database) -> None:
        self.home = database.home
        self._database = database

    def latest(
        self, asset: str, kind: str, keys: Keys, or_planned: bool = True
    ) -> dict[str | None, tuple[Pointer, Event]]:
        """Each partition's last materialization or observation, or with a check's name its last result.

        A result comes with the id of the materialization that was checked. One that is only planned has no
        `check`.
        """
        is_event = kind in (MATERIALIZATION, OBSERVATION)
        with self._database.events() as execute:
            rows = _select(
                execute,
                _LATEST if is_event else _LATEST_CHECKS if or_planned else _LATEST_RESULTS,
                asset,
                kind,
                keys,
            )
            wiped_at = _wiped_at(execute, asset) if is_event and rows else 0
        read = (read_entry(text, event_id or 0) for event_id, text in rows)
        return {event.partition: (at, event) for at, event in read if at.timestamp > wiped_at}

    def attempts(self, asset: str, keys: Keys) -> dict[str | None, Attempt]:
        """The last for each partition."""
        with self._database.events() as execute:
            rows = _select(execute, _ATTEMPTS, asset, PLANNED, keys)
        if not rows:
            return {}
        ids = {f"run{number}": run_id for number, run_id in enumerate({row[2] for row in rows})}
        query = f"SELECT run_id, status, end_time FROM runs WHERE run_id IN ({_among(ids)})"
        with self._database.runs() as execute:
            runs = {row[0]: row[1:] for row in execute(query, [ids])}
        return {key: Attempt(at, run_id, *runs.get(run_id, ("", None))) for key, at, run_id in rows}

    def unfinished_runs(self) -> set[str]:
        query = "SELECT run_id FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
        with self._database.runs() as execute:
            return {row[0] for row in execute(query, [{}])}

    def attempted_since(self, event_id: int) -> set[str | None]:
        """The partitions, of any asset, that runs have planned since that event."""
        query = 'SELECT DISTINCT "partition" FROM event_logs WHERE id > :id AND dagster_event_type = :kind'
        with self._database.events() as execute:
            return {row[0] for row in execute(query, [{"id": event_id, "kind": PLANNED}])}

    def last_id(self) -> int:
        with self._database.events() as execute:
            return _last_id(execute)

    def append(self, batch: Sequence[Event], run_id: str = "", job_name: str = "") -> None:
        """In one transaction. Without a run, Dagster shows them as reported."""
        if not batch:
            return
        now = round(time.time(), 6)
        shared = {"run_id": run_id, "timestamp": _moment(now)}
        rows = [
            {
                **shared,
                "event": _json(log_entry(event, run_id, job_name, now)),
                "dagster_event_type": event.kind,
                # As in Dagster, a check's row does not name the asset.
                "asset_key": _key(event.asset) if event.asset and not event.check else None,
                "partition": None if event.check else event.partition,
            }
            for event in batch
        ]
        ours = 'SELECT id FROM event_logs WHERE id > :id AND run_id = :run_id AND "timestamp" = :timestamp'
        with self._database.events() as execute:
            before = _last_id(execute)
            _insert(execute, "event_logs", rows)
            ids = sorted(row[0] for row in execute(ours, [{**shared, "id": before}]))
            written = list(zip(batch, rows, ids, strict=True))
            _index_assets(execute, written, self._zoned(now))
            _index_checks(execute, written)
        if run_id and self._database.own_log:
            with self._database.own_log(run_id) as execute:
                _insert(execute, "event_logs", rows)

    def save_run(self, run_id: str, job_name: str, status: str, tags: Mapping[str, str]) -> None:
        """Adds a finished run for work that was done outside Dagster, or changes its status."""
        ending, now = {"__enum__": f"PipelineRunStatus.{status}"}, time.time()
        run = {"run_id": run_id, "pipeline_name": job_name}
        body = _json(stored("PipelineRun", status=ending, tags=tags, **run))
        times = dict.fromkeys(("create_timestamp", "update_timestamp"), self._zoned(now))
        row = {**run, "status": status, "run_body": body, "start_time": now, "end_time": now, **times}
        with self._database.runs() as execute:
            _insert(execute, "runs", [row], replacing="run_id")
            execute("DELETE FROM run_tags WHERE run_id = :run_id", [run])
            _insert(execute, "run_tags", [{"run_id": run_id, "key": k, "value": v} for k, v in tags.items()])

    def partitions(self, name: str) -> list[str]:
        query = 'SELECT "partition" FROM dynamic_partitions WHERE partitions_def_name = :name ORDER BY id'
        with self._database.events() as execute:
            return [row[0] for row in execute(query, [{"name": name}])]

    def add_partitions(self, name: str, keys: Iterable[str]) -> None:
        rows = [{"partitions_def_name": name, "partition": key} for key in keys]
        with self._database.events() as execute:
            _insert(execute, "dynamic_partitions", rows, replacing='partitions_def_name, "partition"')

    def value(self, key: str) -> str | None:
        with self._database.runs() as execute:
            rows = execute('SELECT value FROM kvs WHERE "key" = :key', [{"key": key}])
        return rows[0][0] if rows else None

    def set_value(self, key: str, value: str) -> None:
        with self._database.runs() as execute:
            _insert(execute, "kvs", [{"key": key, "value": value}], replacing='"key"')

    def _zoned(self, seconds: float) -> datetime | str:
        """For the columns that Dagster gives a time with its zone. PostgreSQL keeps those in its own zone."""
        return datetime.fromtimestamp(seconds, UTC) if self._database.has_zones else _moment(seconds)


def _select(execute: Execute, query: str, asset: str, name: str, keys: Keys) -> Sequence[Sequence[Any]]:
    named = {f"key{number}": key for number, key in enumerate(keys) if key}
    among = f"IN ({_among(named)})" if named else "IS NULL"
    return execute(query.format(among), [{"asset": _key(asset), "name": name, **named}])


def _among(parameters: Iterable[str]) -> str:
    return ", ".join(f":{each}" for each in parameters)


def _wiped_at(execute: Execute, asset: str) -> float:
    """Not from the column wipe_timestamp, which is in the database's zone while events are in UTC."""
    rows = execute("SELECT asset_details FROM asset_keys WHERE asset_key = :asset", [{"asset": _key(asset)}])
    return (rows and rows[0][0] and msgspec.json.decode(rows[0][0])["last_wipe_timestamp"]) or 0


def _index_assets(execute: Execute, written: list[tuple[Event, dict[str, Any], int]], now: object) -> None:
    tags, assets = [], dict[str, dict[str, object]]()
    for event, row, event_id in (each for each in written if each[1]["asset_key"]):
        key, at = row["asset_key"], row["timestamp"]
        # Dagster's cache of partition statuses could have moved past a batch that was not yet committed.
        columns = assets.setdefault(key, {"last_materialization_timestamp": now, "cached_status_data": None})
        if event.kind != OBSERVATION:
            columns["last_run_id"] = row["run_id"]
        if event.kind == MATERIALIZATION:
            record = stored("EventLogRecord", event_log_entry=msgspec.Raw(row["event"]), storage_id=event_id)
            columns["last_materialization"] = _json(record)
            tag = {"key": DATA_VERSION, "value": event.tags[DATA_VERSION]}
            tags.append({"event_id": event_id, "asset_key": key, "event_timestamp": at, **tag})
    _insert(execute, "asset_event_tags", tags)
    for key, columns in assets.items():
        _insert(execute, "asset_keys", [{"asset_key": key, **columns}], replacing="asset_key")


def _index_checks(execute: Execute, written: list[tuple[Event, dict[str, Any], int]]) -> None:
    rows = [
        {
            "asset_key": _key(event.asset),
            "check_name": event.check.name,
            "partition": event.partition,
            "run_id": row["run_id"],
            "execution_status": "SUCCEEDED" if event.check.passed else "FAILED",
            "evaluation_event": row["event"],
            "evaluation_event_timestamp": row["timestamp"],
            "evaluation_event_storage_id": event_id,
            "materialization_event_storage_id": event.checked and event.checked.id,
        }
        for event, row, event_id in written
        if event.check
    ]
    if rows:  # Dagster allows a run one row for a check and partition, and "no run" counts as a run.
        same = 'asset_key = :asset_key AND check_name = :check_name AND "partition" = :partition'
        execute(f"DELETE FROM asset_check_executions WHERE {same} AND run_id = :run_id", rows)
    _insert(execute, "asset_check_executions", rows)


def _insert(execute: Execute, table: str, rows: Sequence[Row], replacing: str = "") -> None:
    """`replacing` names the columns of a unique key, whose row is updated if it is there."""
    if rows:
        forms = ('"{0}"', ":{0}", '"{0}" = excluded."{0}"')
        columns, values, updates = (", ".join(form.format(name) for name in rows[0]) for form in forms)
        conflict = replacing and f"ON CONFLICT ({replacing}) DO UPDATE SET {updates}"
        execute(f"INSERT INTO {table} ({columns}) VALUES ({values}) {conflict}", rows)


def _last_id(execute: Execute) -> int:
    return execute("SELECT MAX(id) FROM event_logs", [{}])[0][0] or 0


def _key(asset: str) -> str:
    return f'["{asset}"]'


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S.%f}"


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
