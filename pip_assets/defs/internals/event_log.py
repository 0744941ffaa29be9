"""Reads and writes the rows behind Dagster's events, checks, runs and partitions, a batch at a time."""

import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from pip_assets.defs.internals import events
from pip_assets.defs.internals.database import Database, Execute, Row
from pip_assets.defs.internals.events import EVALUATION, MATERIALIZATION, OBSERVATION, Event, Origin, Pointer

_MOST_KEYS_IN_A_QUERY = 200
_LATEST = """
    SELECT e."partition", e.dagster_event_type, e.id, e.run_id, e."timestamp", t."key", t.value
    FROM event_logs e
    JOIN asset_keys a ON a.asset_key = e.asset_key
    LEFT JOIN asset_event_tags t ON t.event_id = e.id
    WHERE (a.wipe_timestamp IS NULL OR e."timestamp" > a.wipe_timestamp) AND e.id IN (
        SELECT MAX(id) FROM event_logs
        WHERE asset_key = :asset AND dagster_event_type IN (:materialization, :observation) {narrowing}
        GROUP BY dagster_event_type, "partition"
    )"""


class Latest(NamedTuple):
    pointer: Pointer
    tags: dict[str, str]


class EventLog:
    def __init__(self, database: Database) -> None:
        self.home = database.home
        self._database = database
        self._under_way: Execute | None = None
        self._copies: list[tuple[str, Sequence[Row]]] = []

    @contextmanager
    def transaction(self) -> Iterator[Execute]:
        """What is appended within it is kept whole or not at all."""
        if self._under_way:
            yield self._under_way
            return
        self._copies = []
        try:
            with self._database.events() as self._under_way:
                yield self._under_way
        finally:
            self._under_way = None
        for run_id, rows in self._copies:
            if run_id and (own_log := self._database.own_log(run_id)):
                with own_log as execute:
                    _insert(execute, "event_logs", rows)

    def latest(
        self, asset: str, partitions: Collection[str] | None = None
    ) -> dict[tuple[str | None, str], Latest]:
        """The last materialization and observation, by partition and kind. It may hold further partitions."""
        few = partitions if partitions and len(partitions) <= _MOST_KEYS_IN_A_QUERY else ()
        keys = {f"key{number}": key for number, key in enumerate(few)}
        narrowing = f'AND "partition" IN ({", ".join(f":{name}" for name in keys)})' if keys else ""
        values = {"asset": _asset(asset), "materialization": MATERIALIZATION, "observation": OBSERVATION}
        with self.transaction() as execute:
            rows = execute(_LATEST.format(narrowing=narrowing), [values | keys])
        found: dict[tuple[str | None, str], Latest] = {}
        for partition, kind, event_id, run_id, at, key, value in rows:
            if (partition, kind) not in found:
                seconds = datetime.fromisoformat(str(at)).replace(tzinfo=UTC).timestamp()
                found[partition, kind] = Latest(Pointer(event_id, run_id, seconds), {})
            found[partition, kind].tags[key] = value
        return found

    def last_id(self, materializing: str | None = None) -> int:
        """Of any event, or of one asset's materializations."""
        narrowing = "WHERE asset_key = :asset AND dagster_event_type = :kind" if materializing else ""
        with self.transaction() as execute:
            values = {"asset": _asset(materializing or ""), "kind": MATERIALIZATION}
            return execute(f"SELECT MAX(id) FROM event_logs {narrowing}", [values])[0][0] or 0

    def append(self, origin: Origin, batch: Sequence[Event]) -> list[Pointer]:
        if not batch:
            return []
        now = round(time.time(), 6)
        entries = [events.log_entry(event, origin, now) for event in batch]
        shared = {"run_id": origin.run_id, "step_key": origin.step_key, "timestamp": _moment(now)}
        rows = [
            {
                **shared,
                "event": _json(entry),
                "dagster_event_type": event.kind,
                # As in Dagster, a check's row does not name the asset.
                "asset_key": _asset(event.asset) if event.asset and event.kind != EVALUATION else None,
                "partition": event.partition if event.kind != EVALUATION else None,
            }
            for event, entry in zip(batch, entries, strict=True)
        ]
        with self.transaction() as execute:
            self._copies.append((origin.run_id, rows))
            before = self.last_id()
            _insert(execute, "event_logs", rows)
            ours = (
                'SELECT id FROM event_logs WHERE id > :id AND run_id = :run_id AND "timestamp" = :timestamp'
            )
            ids = sorted(row[0] for row in execute(ours, [{**shared, "id": before}]))
            stored = [_Stored(*parts) for parts in zip(batch, entries, rows, ids, strict=True)]
            _index_assets(execute, [each for each in stored if each.row["asset_key"]])
            _index_checks(execute, [each for each in stored if each.event.kind == EVALUATION])
        return [Pointer(event_id, origin.run_id, now) for event_id in ids]

    def add_finished_run(self, job_name: str, failed: bool, tags: Mapping[str, str]) -> Origin:
        """A run for work that was done outside Dagster. Follow its events with `end_run`."""
        origin, now = Origin(str(uuid.uuid4()), job_name), time.time()
        status = "FAILURE" if failed else "SUCCESS"
        run = {
            "run_id": origin.run_id,
            "pipeline_name": job_name,
            "status": status,
            "run_body": _json(events.finished_run(origin, status, tags)),
            **dict.fromkeys(("create_timestamp", "update_timestamp"), _moment(now)),
            **dict.fromkeys(("start_time", "end_time"), now),
        }
        with self._database.runs() as execute:
            _insert(execute, "runs", [run])
            _insert(
                execute,
                "run_tags",
                [{"run_id": origin.run_id, "key": k, "value": v} for k, v in tags.items()],
            )
        self.append(origin, [Event(events.RUN_START, None, "Recording work from the store's manifest.")])
        return origin

    def end_run(self, origin: Origin, failed: bool, message: str) -> None:
        self.append(origin, [Event(events.RUN_FAILURE if failed else events.RUN_SUCCESS, None, message)])

    def partitions(self, name: str) -> list[str]:
        with self.transaction() as execute:
            query = 'SELECT "partition" FROM dynamic_partitions WHERE partitions_def_name = :name ORDER BY id'
            return [row[0] for row in execute(query, [{"name": name}])]

    def add_partitions(self, name: str, keys: Iterable[str]) -> None:
        with self.transaction() as execute:
            rows = [{"partitions_def_name": name, "partition": key} for key in keys]
            _insert(execute, "dynamic_partitions", rows, "ON CONFLICT DO NOTHING")

    def value(self, key: str) -> str | None:
        with self._database.runs() as execute:
            return next(
                (row[0] for row in execute('SELECT value FROM kvs WHERE "key" = :key', [{"key": key}])), None
            )

    def set_value(self, key: str, value: str) -> None:
        with self._database.runs() as execute:
            replacing = 'ON CONFLICT ("key") DO UPDATE SET value = excluded.value'
            _insert(execute, "kvs", [{"key": key, "value": value}], replacing)


class _Stored(NamedTuple):
    event: Event
    entry: events.Stored
    row: Row
    id: int


def _index_assets(execute: Execute, stored: list[_Stored]) -> None:
    tags, assets = [], dict[str, dict[str, object]]()
    for each in stored:
        key, at = each.row["asset_key"], each.row["timestamp"]
        tags += [
            {"event_id": each.id, "asset_key": key, "key": name, "value": value, "event_timestamp": at}
            for name, value in each.event.indexed_tags.items()
        ]
        # Dagster's cache of partition statuses could have moved past a batch that was not yet committed.
        columns = assets.setdefault(key, {"last_materialization_timestamp": at, "cached_status_data": None})
        if each.event.kind != OBSERVATION:
            columns["last_run_id"] = each.row["run_id"]
    for key, last in {e.row["asset_key"]: e for e in stored if e.event.kind == MATERIALIZATION}.items():
        assets[key]["last_materialization"] = _json(events.log_record(last.entry, last.id))
    _insert(execute, "asset_event_tags", tags)
    for key, columns in assets.items():
        updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
        _insert(
            execute,
            "asset_keys",
            [{"asset_key": key, **columns}],
            f"ON CONFLICT (asset_key) DO UPDATE SET {updates}",
        )


def _index_checks(execute: Execute, stored: list[_Stored]) -> None:
    rows = [
        {
            "asset_key": _asset(each.event.asset or ""),
            "check_name": data["check_name"],
            "partition": each.event.partition,
            "run_id": each.row["run_id"],
            "execution_status": "SUCCEEDED" if data["passed"] else "FAILED",
            "evaluation_event": each.row["event"],
            "evaluation_event_timestamp": each.row["timestamp"],
            "evaluation_event_storage_id": each.id,
            "materialization_event_storage_id": (data["target_materialization_data"] or {}).get("storage_id"),
        }
        for each in stored
        if (data := each.event.data)
    ]
    # A run has one row for a check and partition, and it may be there already as planned.
    execute(
        "DELETE FROM asset_check_executions WHERE asset_key = :asset_key AND check_name = :check_name "
        'AND run_id = :run_id AND "partition" = :partition',
        rows,
    )
    _insert(execute, "asset_check_executions", rows)


def _insert(execute: Execute, table: str, rows: Sequence[Row], on_conflict: str = "") -> None:
    if rows:
        columns, values = (", ".join(form.format(name) for name in rows[0]) for form in ('"{}"', ":{}"))
        execute(f"INSERT INTO {table} ({columns}) VALUES ({values}) {on_conflict}", rows)


def _asset(name: str) -> str:
    return f'["{name}"]'


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S.%f}"


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
