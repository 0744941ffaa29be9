"""The contract with Dagster: our rows are those that it writes itself for the same events."""

import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.data_version import DataProvenance, DataVersion
from dagster._serdes import deserialize_value

from pip_assets.defs import events
from pip_assets.defs.events import (
    EVALUATION,
    MATERIALIZATION,
    OBSERVATION,
    PLANNED,
    Check,
    Event,
    Pointer,
    Table,
)
from pip_assets.defs.internals.database import default_settings, our_sqlite, prepare_home
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.internals.instance import EventStorage, database_of, open_instance
from pip_assets.defs.running import dagster_event

MOMENT = datetime(2026, 1, 2, tzinfo=UTC)
PLAIN = {"text": "é \"'; --", "count": 3, "share": 0.5, "flag": True, "map": {"a": 1.5}, "list": ["a"]}
OURS = {**PLAIN, "path": Path("a"), "at": MOMENT, "table": Table(("a", "b"), [("1", "<i>")])}
COLUMNS = dg.TableSchema([dg.TableColumn("a"), dg.TableColumn("b")])
THEIRS = {**PLAIN, "path": dg.MetadataValue.path("a"), "at": dg.MetadataValue.timestamp(MOMENT)}
THEIRS["table"] = dg.MetadataValue.table([dg.TableRecord({"a": "1", "b": "<i>"})], COLUMNS)
TAGS = events.version_tags("v1", "c1", {"parent": ("p1", 7), "absent": ("NULL", None)})
TABLES = ("event_logs", "asset_keys", "asset_event_tags", "asset_check_executions")


@pytest.fixture(params=["files", "instance"])
def log(site, request):
    files = our_sqlite(site.project().dagster_home)
    return EventLog(files if request.param == "files" else database_of(site.instance))


def rows_of(home):
    """With stored objects as Dagster reads them, and times only as being there."""

    def comparable(column, value):
        if "timestamp" in column:
            return value and bool(datetime.fromisoformat(value))
        if isinstance(value, str) and "__class__" in value:
            read = deserialize_value(value)
            entry = getattr(read, "event_log_entry", read)
            return getattr(read, "storage_id", None), entry.run_id, entry.dagster_event.event_specific_data
        return value

    with closing(sqlite3.connect(home / "history" / "events" / "event_log.db")) as connection:
        connection.row_factory = sqlite3.Row
        rows = {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}
    return {t: [{c: comparable(c, v) for c, v in dict(row).items()} for row in rows[t]] for t in TABLES}


def test_our_rows_equal_dagsters(log, tmp_path):
    ours = [
        Event(MATERIALIZATION, "a", "k", "Built.", OURS, TAGS),
        Event(OBSERVATION, "b", "k", "Failed.", OURS),
        Event(EVALUATION, "a", "k", check=Check("sound", False, "Why.", OURS, "WARN", blocking=True)),
    ]
    log.append(ours)
    theirs = [
        dg.AssetMaterialization("a", "Built.", THEIRS, "k", TAGS),
        dg.AssetObservation("b", "Failed.", THEIRS, "k"),
        dg.AssetCheckEvaluation(
            asset_key=dg.AssetKey("a"),
            check_name="sound",
            passed=False,
            metadata=THEIRS,
            severity=dg.AssetCheckSeverity.WARN,
            description="Why.",
            blocking=True,
            partition="k",
        ),
    ]
    assert list(map(dagster_event, ours)) == theirs
    with open_instance(tmp_path / "other") as other:
        for event in theirs:
            other.report_runless_asset_event(event)
    assert rows_of(log.home) == rows_of(tmp_path / "other")


def test_dagster_reads_our_provenance():
    versions = {dg.AssetKey("parent"): DataVersion("p1"), dg.AssetKey("absent"): DataVersion("NULL")}
    pointers = {dg.AssetKey("parent"): 7, dg.AssetKey("absent"): None}
    assert DataProvenance.from_tags(TAGS) == DataProvenance("c1", versions, pointers, True)


def test_dagster_reads_our_runs_checks_partitions_and_values(log, site):
    instance, run_id = site.instance, str(uuid.uuid4())
    for status in ("SUCCESS", "FAILURE"):
        log.save_run(run_id, "job", status, {"tag": "value"})
    log.append([Event(MATERIALIZATION, "a", "k", tags=TAGS)], run_id, "job")
    built, _ = log.latest("a", MATERIALIZATION, ["k"])["k"]
    checked = Event(EVALUATION, "a", "k", check=Check("c", True, ""), checked=built)
    log.append([Event(PLANNED, "a", "j"), checked, Event("PIPELINE_FAILURE")], run_id, "job")
    [run] = instance.get_runs(dg.RunsFilter(tags={"tag": "value"}, statuses=[dg.DagsterRunStatus.FAILURE]))
    assert (run.run_id, run.job_name, run.is_failure) == (run_id, "job", True)
    assert instance.get_run_stats(run.run_id).materializations == 1
    assert instance.get_latest_planned_materialization_info(dg.AssetKey("a"), "j").run_id == run.run_id
    assert site.check("a", "c", "k").target_materialization_data.storage_id == built.id

    instance.add_dynamic_partitions("p", ["z"])
    log.add_partitions("p", ["z", "a"])
    assert instance.get_dynamic_partitions("p") == log.partitions("p") == ["z", "a"]
    for value in ("old", "new"):
        log.set_value("key", value)
    assert instance.run_storage.get_cursor_values({"key"}) == {"key": log.value("key")} == {"key": "new"}


@pytest.mark.parametrize("key", ["k", None])
def test_we_read_dagsters_events(log, site, key):
    for version in ("v1", "v2"):
        event = dg.AssetMaterialization("a", "Built.", THEIRS, key, {events.DATA_VERSION: version})
        site.instance.report_runless_asset_event(event)
    record = site.instance.fetch_materializations(dg.AssetKey("a"), 1).records[0]
    pointer, texts = Pointer(record.storage_id, "", record.timestamp), {"text": PLAIN["text"]}
    read = Event(MATERIALIZATION, "a", key, "Built.", texts, {events.DATA_VERSION: "v2"})
    assert log.latest("a", MATERIALIZATION, [key]) == {key: (pointer, read)}

    checked = Event(EVALUATION, "a", key, check=Check("c", True, "Why.", texts), checked=pointer)
    site.instance.report_runless_asset_event(dagster_event(checked))
    target, result = log.latest("a", "c", [key])[key]
    assert (target.id, result.check) == (pointer.id, checked.check)


def test_the_methods_that_our_storage_overrides_are_still_dagsters():
    own = [name for name, value in vars(EventStorage).items() if callable(value)]
    assert [name for name in own if not hasattr(EventStorage.__base__, name)] == []


def test_a_home_gets_our_settings_unless_it_has_its_own(site, tmp_path):
    assert isinstance(site.instance.event_log_storage, EventStorage)
    assert not site.instance.telemetry_enabled
    assert (Path(__file__).parents[3] / "dagster.yaml").read_text(encoding="utf-8") == default_settings()

    settings = site.project().dagster_home / "dagster.yaml"
    settings.write_text(own := default_settings() + "storage: {sqlite: {base_dir: x}}\n", encoding="utf-8")
    prepare_home(settings.parent)
    assert settings.read_text(encoding="utf-8") == own
    assert our_sqlite(settings.parent) is None
