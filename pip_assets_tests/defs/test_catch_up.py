"""What Dagster shows of work that the command did."""

import shutil
import subprocess
import sys

import dagster as dg
import pytest

from pip_assets import Workspace
from pip_assets.defs.catch_up import catch_up
from pip_assets.defs.runless import CHECKS_JOB
from pip_assets.model.errors import StoreError
from pip_assets_tests.defs.site import LIST, NOT_SELECTED, STAGES, A, B, C, Site, definitions
from pip_assets_tests.support.workspace_builder import survey_table

EVERY = {A, B, C}
NEWER_A = A.replace("V01_A", "V02_A")
_COMMAND = """
import sys
from pip_assets import Workspace
workspace = Workspace(sys.argv[1])
workspace.run(), workspace.freeze_release(), workspace.promote_release()
print([name for name in sys.modules if name.startswith(("dagster", "pip_assets.defs"))])
"""


def test_the_command_does_not_touch_dagster(site):
    shutil.rmtree(home := site.project().dagster_home, ignore_errors=True)
    before = home.exists()  # Windows keeps an open database.
    assert subprocess.check_output([sys.executable, "-c", _COMMAND, site.builder.root], text=True) == "[]\n"
    assert home.exists() == before


def test_each_receipt_is_reported_once_and_outside_any_run(built):
    assert built.partitions() == sorted(EVERY)
    assert {asset: built.green(asset) for asset in STAGES} == dict.fromkeys(STAGES, EVERY)
    assert (built.stale(), [run.job_name for run in built.instance.get_runs()]) == (set(), [CHECKS_JOB])
    output = Workspace(built.builder.root).inventory().set_index("survey_id").loc[A]
    assert built.materializations("clean", A)[0].tags["dagster/data_version"] == output.content_hash_data
    assert built.metadata("pip_inventory")["path"].endswith("pip_inventory.parquet")
    assert built.check("validation_inventory", "corrupt_files").metadata["total"].value == 4
    assert built.check("pip_inventory", "schema").passed

    last = built.instance.event_log_storage.get_maximum_record_id()
    built.run()
    assert built.instance.event_log_storage.get_maximum_record_id() == last
    [record] = built.instance.fetch_materializations(
        dg.AssetRecordsFilter(dg.AssetKey("estimates"), [A]), 9
    ).records
    assert (
        built.check("estimates", "is_plausible", A).target_materialization_data.storage_id
        == record.storage_id
    )


def test_metadata_tells_counts_deflators_and_reasons_but_no_record(site):
    table = survey_table(A)
    table.loc[[3, 4], "welfare"] = -1.0
    site.builder.replace_survey(A, table)
    site.run()
    old = site.builder.cpi(A)
    site.builder.set_cpi(A, 1.75)
    site.run()

    clean, deflated = site.metadata("clean", A), site.metadata("deflated", A)
    assert (clean["rows_read"], clean["rows"], clean["dropped_rows"]) == (20, 18, 2)
    assert deflated["deflators"]["cpi"]["2017_national"] == 1.75
    assert deflated["reasons"] == f"aux_cpi_changed: CPI XAA HBS 2018, 2017 base, {old} to 1.75"
    assert (site.builder.root / deflated["path"]).is_file()
    assert {"rows (INC)", "rows (CON)"} <= set(site.metadata("deflated", B)) & set(site.metadata("clean", B))
    assert [len(site.materializations(asset, A)) for asset in STAGES] == [1, 1, 1, 2, 2, 2]
    assert [len(site.materializations(asset, B)) for asset in STAGES] == [1] * 6
    shown = str(site.instance.all_logs(""))
    values = [*table.welfare[table.welfare > 0], *table.weight, *(table.welfare[table.welfare > 0] / 365)]
    assert "1.75" in shown and not [value for value in values if repr(value)[:9] in shown]


def test_a_result_that_is_stale_when_first_seen_shows_as_stale(site):
    Workspace(site.builder.root).run()
    site.builder.set_cpi(A, 1.9)
    site.observe()
    assert (site.green("deflated"), site.stale()) == (EVERY, {("metadata", A), ("deflated", A)})


def test_a_failure_is_an_observation_and_a_failed_check_until_it_is_mended(built):
    built.builder.corrupt_survey(A)
    built.builder.remove_cpi(C)
    built.run()
    assert A in built.observed("validated", A)
    assert "CPI" in built.observed("deflated", C).upper()
    assert {("validated", A), ("deflated", C)} <= built.stale()
    assert [row["name"] for row in built.listed("left_out") if row["status"] == "failed"] == [C, A]
    assert not built.check(LIST, "no_failures").passed
    assert not built.check("validation_inventory", "corrupt_files").passed
    assert built.observe() == 0

    built.builder.mend_survey(A)
    built.builder.set_cpi(C, 1.9)
    built.run()
    assert (built.stale(), built.check(LIST, "no_failures").passed) == (set(), True)
    assert built.check("clean", "output_check", A).passed


def test_superseded_removed_and_unselected_files_have_no_partition(built):
    built.builder.add_survey(NEWER_A)
    built.builder.remove_survey(B)
    built.observe()
    assert built.partitions() == [A, B, C, NEWER_A]  # The store still has their outputs.
    assert {("clean", A), ("acquired", B)} <= built.stale()
    built.run()
    assert (built.partitions(), built.green("estimates"), built.stale()) == (
        [C, NEWER_A],
        {C, NEWER_A},
        set(),
    )
    statuses = {row["name"]: row["status"] for row in built.listed("left_out")}
    assert statuses == {A: "superseded", B: "removed", NOT_SELECTED: "not_selected"}

    built.builder.set_pfw(NOT_SELECTED)
    built.observe()
    assert built.partitions() == [C, NEWER_A, NOT_SELECTED]


def test_no_partition_is_dropped_under_a_run(built):
    built.builder.remove_survey(B)
    run = built.instance.add_run(dg.DagsterRun("some_job", status=dg.DagsterRunStatus.STARTED))
    built.run()
    assert B in built.partitions()
    built.instance.report_run_failed(run)
    built.observe()
    assert B not in built.partitions()


def test_a_survey_without_the_ppp_year_says_so_and_is_fresh_once_it_is_back(built):
    built.builder.set_config("ppp_year", 2005)
    built.run()
    assert "2005" in built.observed("estimates", A)
    assert built.stale() == {("estimates", key) for key in EVERY}
    built.builder.set_config("ppp_year", 2017)
    built.run()
    assert built.stale() == set()


def test_an_invalid_survey_fails_its_check_as_a_warning(built):
    table = survey_table(A)
    table.loc[:9, "welfare"] = float("nan")
    built.builder.replace_survey(A, table)
    built.run()
    invalid = built.check("validated", "is_valid", A)
    assert (invalid.passed, invalid.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert f"(rule {invalid.metadata['rules'].value})" in invalid.description
    assert built.check("validated", "is_valid", B).passed
    assert {row["name"]: row["status"] for row in built.listed("left_out")}[A] == "invalid"


def test_it_restores_a_wiped_asset_and_the_events_of_a_deleted_run(site):
    site.observe()
    first = site.materialize(STAGES[:2], A, C)
    site.run()
    site.instance.wipe_assets([dg.AssetKey("deflated")])
    site.instance.delete_run(first.run_id)
    assert site.materializations("deflated") == site.materializations("acquired") == []
    site.observe()
    assert site.green("deflated") == site.green("acquired") == EVERY
    assert site.stale() == set()


def test_a_deleted_store_leaves_nothing_green_and_a_new_one_is_told_from_it(built):
    shutil.rmtree(built.builder.root / "store")
    built.project().known_store.remember()
    with pytest.raises(StoreError, match="is now missing or empty"):
        built.observe()
    assert [built.materializations(asset) for asset in (*STAGES, "pip_inventory")] == [[]] * 7

    built.project().known_store.forget()
    built.run(surveys=[A])
    assert (built.green("clean"), built.stale()) == ({A}, set())
    assert built.metadata("clean", A)["version_id"] == built.versions()["clean", A]


def test_a_disconnected_drive_loses_no_history(site):
    site.builder.set_config("store", "drive/store")
    (drive := site.builder.root / "drive").mkdir()
    site.run()
    drive.rename(drive.with_name("elsewhere"))
    drive.mkdir()
    with pytest.raises(StoreError, match="Connect its drive"):
        site.observe()
    assert site.green("clean") == EVERY


def test_the_events_that_earlier_versions_invented_are_wiped(site):
    """As commit c56abed wrote them."""
    site.instance.add_dynamic_partitions("survey_id", [A, NOT_SELECTED])
    for asset, key in (("survey_framework", A), ("clean", NOT_SELECTED), ("frozen_release", None)):
        skipped = dg.AssetMaterialization(asset, "Skipped", {"status": "skipped"}, key)
        site.instance.report_runless_asset_event(skipped)
    site.run()
    assert site.materializations("frozen_release") == site.materializations("survey_framework") == []
    assert (site.partitions(), site.green("clean"), site.stale()) == ([A, B, C], EVERY, set())


def test_unreadable_tables_do_not_stop_receipts_from_being_reported(site):
    (site.builder.root / "auxiliary" / "cpi.csv").unlink()
    site.run(only="acquire,validate")
    assert (site.green("validated"), site.green("clean")) == ({*EVERY, NOT_SELECTED}, set())
    assert "cpi" in site.check(LIST, "up_to_date").description


def test_when_time_runs_out_the_next_call_goes_on(site, monkeypatch):
    monkeypatch.setattr("pip_assets.defs.catch_up._PARTITIONS_AT_ONCE", 2)
    Workspace(site.builder.root).run()
    assert catch_up(site.instance, site.project(), seconds=0).cursor == ""
    assert site.green("estimates") == {A, B}
    assert catch_up(site.instance, site.project(), cursor="").cursor
    assert [len(site.materializations(asset)) for asset in STAGES] == [3] * 6
    assert site.stale() == set()


def test_a_corrupt_file_keeps_its_control_red_until_it_is_mended(built):
    built.builder.corrupt_survey(A)
    built.run()
    built.builder.replace_survey(B)
    built.run(surveys=[B])
    after_the_command = built.check("validation_inventory", "corrupt_files")
    assert built.launch("check_inventories").success
    for check in (after_the_command, built.check("validation_inventory", "corrupt_files")):
        assert (check.passed, check.severity.value) == (False, "ERROR")
        assert check.description == f"3 of 4 succeeded. It concerns {A}."

    built.builder.mend_survey(A)
    built.run(surveys=[A])
    assert built.check("validation_inventory", "corrupt_files").passed


def test_a_run_that_fails_before_it_starts_leaves_nothing_red_that_is_current(built):
    assert not built.materialize(STAGES, A, tags={"pip_assets/force": "ture"}).success
    assert built.all_red() == {(asset, A) for asset in STAGES}
    built.observe()
    assert (built.all_red(), built.stale(), built.observe()) == (set(), set(), 0)


def test_a_check_that_a_run_has_only_planned_is_no_result(built):
    built.instance.create_run_for_job(definitions().resolve_job_def("check_inventories"))
    built.observe()
    assert built.check("validation_inventory", "corrupt_files").passed


def test_another_machine_catches_up(built, empty_home):
    built.builder.set_config("dagster_home", str(shutil.copytree(empty_home, built.builder.root / "other")))
    with (other := Site(built.builder)).instance:
        other.observe()
        assert other.green("deflated") == EVERY


def test_a_file_that_could_not_be_fetched_stays_red_while_the_source_cannot_be_asked(built):
    built.builder.replace_survey(A)
    built.observe()
    (source := built.builder.root / "surveys").rename(source.with_name("away"))
    assert not built.materialize(["acquired"], A).success
    built.observe()
    assert built.red("acquired") == {A}
    assert A in built.check(LIST, "up_to_date").description


def test_an_event_that_a_person_reports_wipes_nothing(built):
    built.materialize(STAGES, A)
    built.instance.report_runless_asset_event(dg.AssetMaterialization("survey_file", partition=A))
    built.observe()
    assert len(built.materializations("estimates", A)) == 2


def test_checks_that_an_interruption_lost_are_evaluated_by_the_next_call(site, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Workspace(site.builder.root).run()
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("pip_assets.defs.runless._job_yielding", interrupt)
        site.observe()
    assert site.green("validated") == EVERY and site.check("validated", "is_valid", A) is None
    site.observe()
    assert site.check("validated", "is_valid", A).passed
    assert site.observe() == 0
