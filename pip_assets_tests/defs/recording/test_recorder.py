"""What Dagster shows after the command has run."""

import shutil

import dagster as dg
import pytest

from pip_assets.runs.run import run
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets.surveys.request import Request
from pip_assets_tests.defs.site import NOT_SELECTED, PARTITIONED, STAGES, A, B, C, Site
from pip_assets_tests.support.workspace_builder import survey_table

EVERY = {A, B, C, NOT_SELECTED}
NEWER_A = A.replace("V01_A", "V02_A")


def test_a_run_shows_every_partition_as_materialized_and_fresh(built):
    assert built.instance.get_dynamic_partitions("survey_id") == sorted(EVERY)
    assert {asset: built.green(asset) for asset in PARTITIONED} == dict.fromkeys(PARTITIONED, EVERY)
    assert built.stale() == set()
    [shown] = built.instance.get_runs()
    assert (shown.job_name, shown.status) == ("pip_assets_run", dg.DagsterRunStatus.SUCCESS)
    [output] = CLEANINGS.of(built.project().store.read())[A].files.values()
    assert built.materializations("clean", A)[0].tags["dagster/data_version"] == output.content_hash
    assert built.metadata("pip_inventory")["path"].endswith("pip_inventory.parquet")
    assert built.check("validation_inventory", "corrupt_files").metadata["total"].value == 4

    built.observe()  # Runs the blocking checks once.
    last = built.instance.event_log_storage.get_maximum_record_id()
    built.run()
    assert built.observe() == 0
    assert built.instance.event_log_storage.get_maximum_record_id() == last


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
    assert {"rows (INC)", "rows (CON)"} <= set(site.metadata("deflated", B))
    assert [len(site.materializations(asset, A)) for asset in STAGES] == [1, 1, 1, 2, 2, 2]
    assert [len(site.materializations(asset, B)) for asset in STAGES] == [1] * 6
    shown = str([site.materializations(asset) for asset in PARTITIONED])
    values = [*table.welfare[table.welfare > 0], *table.weight, *(table.welfare[table.welfare > 0] / 365)]
    assert not [value for value in values if repr(value)[:9] in shown]


def test_a_failed_survey_is_red_from_its_stage_on_until_it_is_mended(built):
    built.builder.corrupt_survey(A)
    built.builder.remove_cpi(C)
    built.run()
    assert built.all_red() == {*((asset, A) for asset in STAGES[1:]), ("deflated", C), ("estimates", C)}
    assert A in built.observed("validated", A)
    assert built.observed("clean", A).startswith("Blocked, because validate failed.")
    assert "CPI" in built.observed("deflated", C).upper()
    assert not built.check("validated", "is_valid", A).passed
    assert not built.check("validation_inventory", "corrupt_files").passed
    assert built.instance.get_runs()[0].status == dg.DagsterRunStatus.FAILURE

    built.builder.mend_survey(A)
    built.run()
    assert built.all_red() == {("deflated", C), ("estimates", C)}
    assert built.check("clean", "output_check", A).passed
    assert built.stale() <= built.all_red()


def test_skipped_superseded_and_removed_surveys_say_why_and_are_not_red(built):
    built.builder.add_survey(NEWER_A)
    built.builder.remove_survey(B)
    built.run()
    reasons = {key: built.metadata("deflated", key).get("reason") for key in (A, NEWER_A, B, NOT_SELECTED)}
    assert reasons == {A: "superseded", NEWER_A: None, B: "removed", NOT_SELECTED: "not_selected"}
    assert built.materializations("clean", A)[0].description == f"Skipped: {NEWER_A} is a later version."
    assert built.all_red() == built.stale() == set()


def test_an_invalid_survey_fails_its_check_as_a_warning(site):
    table = survey_table(A)
    table.loc[:5, "welfare"] = float("nan")
    site.builder.replace_survey(A, table)
    site.run()
    invalid = site.check("validated", "is_valid", A)
    assert (invalid.passed, invalid.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert site.check("validated", "is_valid", B).passed
    assert site.all_red() == set()


@pytest.mark.parametrize(
    ("edit", "survey", "assets"),
    [
        (lambda builder: builder.set_cpi(A, 1.9), A, STAGES[3:]),
        (lambda builder: builder.set_gdp("XAA", 2018, 1234.5), A, ("metadata",)),
        (lambda builder: builder.set_pop("XAB", 2016, 5e6, level="urban"), B, STAGES[3:]),
        (lambda builder: builder.set_pfw(A, inpovcal=0), A, STAGES[2:]),
        (lambda builder: builder.set_pfw(NOT_SELECTED), NOT_SELECTED, STAGES[2:]),
        (lambda builder: builder.set_vintage("later"), A, ()),
    ],
    ids=["cpi", "gdp", "population", "deselected", "selected", "vintage"],
)
def test_an_edit_makes_stale_what_it_concerns_and_nothing_else(built, edit, survey, assets):
    edit(built.builder)
    built.observe()
    assert built.stale() == {(asset, survey) for asset in assets}
    assert built.planned() in (built.stale(), set())  # A retirement is listed apart from the nodes.
    assert built.observe() == 0
    built.run()
    assert built.stale() <= built.all_red()


def test_undoing_an_edit_ends_its_staleness(built):
    old = built.builder.cpi(A)
    for value in (1.9, old):
        built.builder.set_cpi(A, value)
        built.observe()
    assert built.stale() == set()


def test_a_lost_database_is_rebuilt_with_its_failures_and_staleness(built):
    built.builder.corrupt_survey(B)
    built.run()
    versions, red = built.versions(), built.all_red()
    built.instance.dispose()
    shutil.rmtree(built.project().dagster_home / "history" / "events")
    built.builder.set_cpi(A, 1.9)

    built.run(surveys=[C])  # Nothing to build, and yet the loss is noticed.
    anew = Site(built.builder)
    with anew.instance:
        assert anew.green("deflated") == EVERY - {B}
        assert anew.all_red() == red
        assert anew.stale() - red == {(asset, A) for asset in STAGES[3:]}
    assert built.versions() == versions


def test_it_catches_up_with_a_colleague_a_wiped_asset_and_a_deleted_run(built):
    built.builder.set_cpi(A, 1.9)
    run(built.project(), Request())  # Recorded nowhere.
    built.run(surveys=[B])
    assert built.metadata("deflated", A)["deflators"]["cpi"]["2017_national"] == 1.9

    built.instance.wipe_assets([dg.AssetKey("clean")])
    built.instance.delete_run(built.instance.get_runs()[-1].run_id)
    assert built.green("clean") == built.green("acquired") == set()
    built.observe()
    assert built.green("clean") == built.green("acquired") == EVERY
    assert built.stale() == set()


def test_a_store_that_starts_over_is_told_from_the_old_one(built):
    shutil.rmtree(built.builder.root / "store")
    built.project().known_store.forget()
    for _ in range(4):  # So that the new manifest is as long as the old.
        run(built.project(), Request())
    built.run()
    assert built.metadata("clean", A)["version_id"] == built.versions()["clean", A]


def test_unreadable_tables_do_not_stop_the_manifest_from_being_shown(site):
    (site.builder.root / "auxiliary" / "cpi.csv").unlink()
    site.run(only="acquire,validate")
    assert site.green("validated") == EVERY
    assert site.green("survey_auxiliary") == site.green("clean") == set()


def test_very_many_surveys_are_shown_a_few_at_a_time(site, monkeypatch):
    monkeypatch.setattr("pip_assets.defs.recording.recorder._PARTITIONS_AT_ONCE", 3)
    site.run()
    assert [shown.status for shown in site.instance.get_runs()] == [dg.DagsterRunStatus.SUCCESS]
    assert {asset: site.green(asset) for asset in PARTITIONED} == dict.fromkeys(PARTITIONED, EVERY)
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


def test_a_run_that_fails_before_it_starts_leaves_nothing_red_after_the_next_run(built):
    assert not built.materialize(STAGES, A, tags={"pip_assets/force": "ture"}).success
    assert built.all_red() == {(asset, A) for asset in STAGES}
    assert built.run().outcome == "no_work"
    assert built.all_red() == built.stale() == set()
