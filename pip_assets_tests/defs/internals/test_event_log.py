"""The contract with Dagster: our rows are those that it writes itself for the same events."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.data_version import DataProvenance, DataVersion
from dagster._serdes import deserialize_value

from pip_assets.defs.internals import events
from pip_assets.defs.internals.database import SqliteFiles, default_settings, prepare_home
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.internals.events import MATERIALIZATION, RUNLESS, Verdict
from pip_assets.defs.internals.instance import EventStorage, InstanceDatabase, open_instance

MOMENT = datetime(2026, 1, 2, tzinfo=UTC)
PLAIN = {"text": "é \"'; --", "count": 3, "share": 0.5, "flag": True, "map": {"a": 1.5}, "list": ["a"]}
OURS = {**PLAIN, "path": Path("a"), "at": MOMENT}
THEIRS = {**PLAIN, "path": dg.MetadataValue.path("a"), "at": dg.MetadataValue.timestamp(MOMENT)}
TAGS = events.provenance("v1", "c1", {"parent": ("p1", 7), "absent": ("NULL", None)})
TABLES = ("event_logs", "asset_keys", "asset_event_tags", "asset_check_executions")


@pytest.fixture(params=["files", "instance"])
def log(site, request):
    files = SqliteFiles.of(site.project().dagster_home)
    return EventLog(files if request.param == "files" else InstanceDatabase(site.instance))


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
    verdict = Verdict("sound", False, "Why.", OURS, severe=False, blocking=True)
    log.append(
        RUNLESS,
        [
            events.materialization("a", "k", "Built.", OURS, TAGS),
            events.observation("b", "k", "Failed.", OURS),
            events.evaluation("a", "k", verdict, None),
        ],
    )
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
    with open_instance(tmp_path / "other") as other:
        for event in theirs:
            other.report_runless_asset_event(event)
    assert rows_of(log.home) == rows_of(tmp_path / "other")


def test_dagster_reads_our_provenance():
    versions = {dg.AssetKey("parent"): DataVersion("p1"), dg.AssetKey("absent"): DataVersion("NULL")}
    pointers = {dg.AssetKey("parent"): 7, dg.AssetKey("absent"): None}
    assert DataProvenance.from_tags(TAGS) == DataProvenance("c1", versions, pointers, True)


def test_dagster_reads_our_runs_checks_partitions_and_values(log, site):
    instance, origin = site.instance, log.add_finished_run("job", True, {"tag": "value"})
    [built] = log.append(origin, [events.materialization("a", "k", "", {}, TAGS)])
    log.append(origin, [events.planned("a", "j"), events.evaluation("a", "k", Verdict("c", True, ""), built)])
    log.end_run(origin, True, "Ended.")
    [run] = instance.get_runs(dg.RunsFilter(tags={"tag": "value"}, statuses=[dg.DagsterRunStatus.FAILURE]))
    assert (run.run_id, run.job_name, run.is_failure) == (origin.run_id, "job", True)
    assert instance.get_run_stats(run.run_id).materializations == 1
    assert instance.get_latest_planned_materialization_info(dg.AssetKey("a"), "j").run_id == run.run_id
    assert site.check("a", "c", "k").target_materialization_data.storage_id == built.id

    instance.add_dynamic_partitions("p", ["z"])
    log.add_partitions("p", ["z", "a"])
    assert instance.get_dynamic_partitions("p") == log.partitions("p") == ["z", "a"]
    for value in ("old", "new"):
        log.set_value("key", value)
    assert instance.run_storage.get_cursor_values({"key"}) == {"key": log.value("key")} == {"key": "new"}


def test_we_read_dagsters_events_for_few_partitions_and_for_many(log, site):
    for version in ("v1", "v2"):
        event = dg.AssetMaterialization("a", partition="k", tags={events.DATA_VERSION: version})
        site.instance.report_runless_asset_event(event)
    record = site.instance.fetch_materializations(dg.AssetKey("a"), 1).records[0]
    for partitions in (["k"], ["k", *map(str, range(3000))]):
        pointer, tags = log.latest("a", partitions)["k", MATERIALIZATION]
        assert (pointer.id, tags) == (record.storage_id, {events.DATA_VERSION: "v2"})
        assert pointer.timestamp == pytest.approx(record.timestamp, abs=1e-5)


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
    assert SqliteFiles.of(settings.parent) is None
