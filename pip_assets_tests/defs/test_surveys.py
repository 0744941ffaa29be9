"""Materializing partitions, as the UI and backfills do."""

import threading

import dagster as dg
import pytest

from pip_assets import Workspace
from pip_assets.defs import building
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.store.writer import writing
from pip_assets_tests.defs.site import (
    STAGES,
    A,
    B,
    C,
    Site,
    failure_of,
    rebuilt,
    small_workspace,
)
from pip_assets_tests.support.workspace_builder import survey_table

OUTPUT = "XAA_2018_HBS_CON_GPWG"
DURABLE = ("clean", "metadata", "deflate")


@pytest.fixture
def listed(site):
    assert site.materialize(["catalog"]).success
    return site


def events_in(site, result):
    entries = site.instance.all_logs(result.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    return sorted((e.dagster_event.asset_key.to_user_string(), e.dagster_event.partition) for e in entries)


def test_the_catalog_registers_and_one_partition_builds_alone(listed):
    assert listed.instance.get_dynamic_partitions("survey_id") == [A, B, C]
    assert listed.versions() == {}

    assert listed.materialize(STAGES, B).success
    assert {country for _, country in rebuilt({}, listed.versions())} == {"XAB"}
    assert listed.green("deflated") == {B}
    assert listed.stale() == set()
    assert listed.check("pip_inventory", "receipts_resolve").passed
    assert listed.run(surveys=[B]).outcome == "no_work"


def test_one_failure_in_a_range_keeps_the_rest_and_the_repair_builds_only_it(listed):
    listed.builder.corrupt_survey(B)
    result = listed.materialize(STAGES, A, C)
    assert failure_of(result).startswith(f"{B} failed. What was built is kept.\n{B}")
    assert listed.all_red() == {(asset, B) for asset in STAGES[1:]}
    assert listed.green("deflated") == {A, C}
    assert B in listed.observed("validated", B)
    assert listed.observed("validated", B) in listed.observed("estimates", B)
    assert listed.check("clean", "output_check", C).passed
    assert listed.check("validation_report", "covers_inventory").passed

    before = listed.versions()
    listed.builder.mend_survey(B)
    result = listed.materialize(STAGES, A, C)
    assert result.success
    assert {country for _, country in rebuilt(before, listed.versions())} == {"XAB"}
    # A backfill fails unless its run has an event for each asset and partition.
    assert events_in(listed, result) == sorted((a, k) for a in STAGES for k in (A, B, C))
    assert listed.materializations("clean", A)[0].description.startswith("Found current")
    assert listed.all_red() == listed.stale() == set()


def test_partitions_turn_green_during_a_run_and_get_one_event_each(listed, monkeypatch):
    monkeypatch.setattr(building, "_SECONDS_BETWEEN_UPDATES", 0)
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
    assert "an earlier stage has not been built" in listed.observed("deflated", A)
    for count, asset in enumerate(STAGES, 1):
        assert listed.materialize([asset], A).success
        assert len(listed.versions()) == min(count, 5)
    assert listed.all_red() == listed.stale() == set()


def test_a_run_has_events_only_for_what_it_was_asked(built):
    built.builder.set_cpi(A, 1.9)
    built.builder.set_cpi(C, 1.9)
    Workspace(built.builder.root).run(surveys=[C])
    result = built.materialize(["metadata", "deflated"], A, B)
    assert events_in(built, result) == [("deflated", A), ("deflated", B), ("metadata", A), ("metadata", B)]
    assert built.metadata("deflated", C)["deflators"]["cpi"]["2017_national"] == 1.9
    assert built.stale() == {("estimates", A)}


def test_work_done_elsewhere_does_not_hide_the_runs_own_failure(listed):
    Workspace(listed.builder.root).run()
    listed.builder.corrupt_survey(B)
    assert not listed.materialize(STAGES, A, C).success
    listed.observe()
    assert listed.all_red() == {(asset, B) for asset in STAGES[1:]}


def test_a_partition_whose_file_has_gone_is_not_materialized_and_then_dropped(listed):
    listed.builder.remove_survey(B)
    result = listed.materialize(STAGES, A, C)
    assert result.success and {key for _, key in events_in(listed, result)} == {A, C}
    assert listed.observed("deflated", B) == "It is no longer in the catalog."
    listed.observe()
    assert listed.partitions() == [A, C]


def test_a_partition_that_names_no_survey_is_refused(listed):
    listed.instance.add_dynamic_partitions("survey_id", ["my survey"])
    assert "'my survey' is not a survey_id" in failure_of(listed.materialize(STAGES, "my survey"))


def test_a_table_that_cannot_be_read_fails_the_run_with_its_cause(built):
    cpi = built.builder.root / "auxiliary" / "cpi.csv"
    cpi.rename(cpi.with_name("away.bak"))
    assert "cpi" in failure_of(built.materialize(STAGES, A))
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


def test_a_range_is_built_estimated_and_checked_in_one_run(listed):
    listed.builder.replace_survey(A, survey_table(A).assign(weight=3.0))
    result = listed.materialize(STAGES, A, C)
    assert [
        (e.check_name, e.partition) for e in result.get_asset_check_evaluations() if e.partition == A
    ] == [(name, A) for name in ("is_valid", "output_check", "is_plausible")]
    assert listed.metadata("estimates", A)["mean_ppp"] == pytest.approx(
        listed.builder.expected_mean_ppp(OUTPUT)
    )
    assert {"gini (INC)", "gini (CON)"} <= set(listed.metadata("estimates", B))
    doubted = listed.check("estimates", "is_plausible", A)
    assert (doubted.passed, doubted.severity.value) == (False, "WARN")
    assert "weights_miss_population" in doubted.metadata["codes"].value
    assert listed.stale() == set()


def test_estimates_alone_after_a_cpi_edit_are_refused(built):
    built.builder.set_cpi(A, 1.9)
    why = failure_of(built.materialize(["estimates"], A))
    assert "its deflate stage is not current. Materialize it together with the assets before it" in why
    built.observe()
    assert built.all_red() == {("estimates", A)}

    assert built.materialize(STAGES[3:], A).success
    assert built.stale() == built.all_red() == set()
    assert built.metadata("estimates", A)["mean_ppp"] == pytest.approx(
        built.builder.expected_mean_ppp(OUTPUT)
    )


@pytest.mark.thorough
def test_dagsters_default_storage_serves_too(tmp_path):
    (home := tmp_path / "home").mkdir()
    with dg.DagsterInstance.local_temp(str(home), overrides={"telemetry": {"enabled": False}}) as instance:
        site = Site(small_workspace(tmp_path), instance)
        site.materialize(["catalog"])
        assert ("deflated", A) in events_in(site, site.materialize(STAGES, A))
        site.run()
        site.builder.set_cpi(A, 1.9)
        site.observe()
        assert (site.green("deflated"), site.stale()) == ({A, B, C}, {("metadata", A), ("deflated", A)})
