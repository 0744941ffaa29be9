"""Materializing partitions, as the UI and backfills do."""

import threading

import dagster as dg
import pytest

from pip_assets.defs import running
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.store.writer import writing
from pip_assets_tests.defs.site import (
    NOT_SELECTED,
    PARTITIONED,
    STAGES,
    A,
    B,
    C,
    Site,
    definitions,
    failure_of,
    rebuilt,
    small_workspace,
)

DURABLE = ("clean", "metadata", "deflate")


@pytest.fixture
def listed(site):
    assert site.materialize(["catalog"]).success
    return site


def events_in(site, result):
    entries = site.instance.all_logs(result.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    return sorted((e.dagster_event.asset_key.to_user_string(), e.dagster_event.partition) for e in entries)


def test_the_catalog_registers_and_one_partition_builds_alone(listed):
    assert listed.instance.get_dynamic_partitions("survey_id") == [A, B, C, NOT_SELECTED]
    assert listed.versions() == {}

    assert listed.materialize(STAGES, B).success
    assert {country for _, country in rebuilt({}, listed.versions())} == {"XAB"}
    assert listed.green("deflated") == {B}
    assert listed.stale() == set()
    assert listed.check("pip_inventory", "receipts_resolve").passed
    assert listed.run(surveys=[B]).outcome == "no_work"


def test_one_failure_in_a_range_keeps_the_rest_and_the_repair_builds_only_it(listed):
    listed.builder.corrupt_survey(B)
    result = listed.materialize(PARTITIONED, A, NOT_SELECTED)
    assert failure_of(result).startswith(f"1 of 4 surveys failed. What was built is kept.\n{B}")
    assert listed.all_red() == {(asset, B) for asset in STAGES[1:]}
    assert listed.green("deflated") == {A, C, NOT_SELECTED}
    assert listed.check("clean", "output_check", NOT_SELECTED).passed
    assert listed.check("validation_report", "covers_inventory").passed

    before = listed.versions()
    listed.builder.mend_survey(B)
    result = listed.materialize(PARTITIONED, A, NOT_SELECTED)
    assert result.success
    assert {country for _, country in rebuilt(before, listed.versions())} == {"XAB"}
    # A backfill fails unless its run has an event for each asset and partition.
    assert events_in(listed, result) == sorted((a, k) for a in PARTITIONED for k in (A, B, C, NOT_SELECTED))
    assert listed.materializations("clean", A)[0].description.startswith("Not rebuilt.")
    assert listed.all_red() == listed.stale() == set()


def test_partitions_turn_green_during_a_run_and_get_one_event_each(listed, monkeypatch):
    monkeypatch.setattr(running, "_SECONDS_BETWEEN_UPDATES", 0)
    result = listed.materialize(STAGES, A, C)
    assert [e for e in events_in(listed, result) if e[0] in STAGES] == sorted(
        (asset, key) for asset in STAGES for key in (A, B, C)
    )
    logs = listed.instance.all_logs(result.run_id)
    first_green = next(i for i, entry in enumerate(logs) if entry.asset_materialization)
    assert first_green < next(i for i, entry in enumerate(logs) if entry.user_message.startswith("acquire:"))
    assert listed.stale() == set()


@pytest.mark.parametrize("how", [{"tags": {"pip_assets/force": " True"}}, {"config": {"force": True}}])
def test_forcing_makes_new_versions_of_the_chosen_partitions_only(built, how):
    before = built.versions()
    assert built.materialize(STAGES, B, C, **how).success
    assert rebuilt(before, built.versions()) == {(s, c) for s in DURABLE for c in ("XAB", "XAC")}
    assert built.metadata("clean", C)["reasons"] == "forced: requested"
    assert built.stale() == set()


def test_a_force_tag_that_is_not_true_or_false_is_refused(built):
    result = built.materialize(STAGES, A, tags={"pip_assets/force": "ture"})
    assert failure_of(result) == "The tag pip_assets/force is 'ture'. Set it to true or false."


def test_one_stage_is_built_alone_and_needs_those_before_it(listed):
    assert "Materialize" in failure_of(listed.materialize(["deflated"], A))
    listed.observe()
    assert listed.all_red() == {("deflated", A)}
    for count, asset in enumerate(STAGES, 1):
        assert listed.materialize([asset], A).success
        assert len(listed.versions()) == min(count, 5)
    assert listed.all_red() == listed.stale() == set()


def test_materializing_the_auxiliary_slice_marks_staleness_and_builds_nothing(built):
    before = built.versions()
    built.builder.set_cpi(A, 1.9)
    assert built.materialize(["survey_auxiliary"], A, C).success
    assert built.stale() == {(asset, A) for asset in STAGES[3:]}
    assert built.versions() == before


def test_a_partition_whose_file_has_gone_is_skipped(listed):
    listed.builder.remove_survey(B)
    assert listed.materialize(STAGES, A, C).success
    assert listed.metadata("deflated", B)["reason"] == "removed"
    assert listed.materialize(["deflated"], B).success


def test_a_partition_that_names_no_survey_is_refused(listed):
    listed.instance.add_dynamic_partitions("survey_id", ["my survey"])
    assert "'my survey' is not a survey_id" in failure_of(listed.materialize(STAGES, "my survey"))


def test_a_table_that_cannot_be_read_fails_the_run_with_its_cause(built):
    cpi = built.builder.root / "auxiliary" / "cpi.csv"
    cpi.rename(cpi.with_name("away.bak"))
    assert "cpi" in failure_of(built.materialize(PARTITIONED, A))
    assert "cpi" in built.observed("deflated", A)
    cpi.with_name("away.bak").rename(cpi)
    built.observe()
    assert built.all_red() == set()


def test_a_run_waits_for_the_lease_and_then_uses_the_tables_as_they_are(built):
    holding, waiting = threading.Event(), threading.Event()

    def hold():
        with writing(built.project().store, "a test"):
            holding.set()
            waiting.wait(60)
            built.builder.set_cpi(A, 1.9)

    holder = threading.Thread(target=hold)
    holder.start()
    holding.wait(60)
    patient, built.resource = built.resource, WorkspaceResource(path=built.resource.path, wait_seconds=0)
    assert "still being written by" in failure_of(built.materialize(["deflated"], A))

    built.resource = patient
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pip_assets.defs.resources.sleep", lambda _: waiting.set())
        assert built.materialize(STAGES, A).success
    holder.join()
    assert built.metadata("deflated", A)["deflators"]["cpi"]["2017_national"] == 1.9
    assert built.all_red() == set()


def test_a_check_can_be_run_without_its_asset(built):
    result = built.run_check("validated", "is_valid", A)
    [evaluation] = result.get_asset_check_evaluations()
    assert (evaluation.passed, evaluation.partition) == (True, A)
    assert events_in(built, result) == []


def test_dagsters_own_function_gets_the_events(listed):
    listed.builder.corrupt_survey(B)
    [assets] = [each for each in definitions().assets if dg.AssetKey("acquired") in getattr(each, "keys", ())]
    options = {
        "instance": listed.instance,
        "resources": {"workspace": listed.resource},
        "raise_on_error": False,
    }
    built = dg.materialize([assets], partition_key=A, **options)
    events = built.asset_materializations_for_node("surveys")
    assert [(e.asset_key.to_user_string(), e.partition) for e in events] == [(a, A) for a in PARTITIONED]
    assert [(e.check_name, e.partition) for e in built.get_asset_check_evaluations()] == [
        (name, A) for name in ("is_valid", "output_check", "is_plausible")
    ]
    failed = dg.materialize([assets], partition_key=B, **options)
    assert len(failed.asset_observations_for_node("surveys")) == len(STAGES[1:])


def test_dagsters_default_storage_serves_too(tmp_path):
    (home := tmp_path / "home").mkdir()
    with dg.DagsterInstance.local_temp(str(home), overrides={"telemetry": {"enabled": False}}) as instance:
        site = Site(small_workspace(tmp_path), instance)
        site.builder.set_config("dagster_home", "home")
        site.builder.corrupt_survey(B)
        site.materialize(["catalog"])
        assert ("deflated", A) in events_in(site, site.materialize(STAGES, A))
        site.run()
        assert (site.green("deflated"), site.red("deflated")) == ({A, C, NOT_SELECTED}, {B})
        assert len(instance.all_logs(instance.get_runs()[0].run_id)) > 10
