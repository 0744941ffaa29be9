"""The list of what is out of date, and the one action that rebuilds it."""

import pytest

from pip_assets import Workspace
from pip_assets.surveys.receipts import VALIDATIONS
from pip_assets_tests.defs.agreement import assert_agreement
from pip_assets_tests.defs.in_process import local_api
from pip_assets_tests.defs.site import LIST, NOT_SELECTED, STAGES, A, B, C, Site, rebuilt
from pip_assets_tests.support.own_survey import SURVEY_ID, OwnSurvey
from pip_assets_tests.support.workspace_builder import survey_table

NEW = "XAE_2020_HBS_V01_M_V01_A_GMD_GPWG"
FROM_THE_UI = {"dagster/from_ui": "true"}


def test_it_lists_the_changed_values_and_rebuilds_exactly_those_surveys(built, api):
    old, before = built.builder.cpi(A), built.versions()
    built.builder.set_cpi(A, 1.9)
    built.builder.replace_survey(C)
    built.run(surveys=[B])  # Any run notices, though it has nothing to do.
    listed = api.partitions()[LIST, None]
    assert listed.colour == "unsynced"
    assert [(row["name"], row["reason"]) for row in listed.metadata["stale"]][:2] == [
        (A, "aux_cpi_changed"),
        (C, "dlw_changed"),
    ]
    assert listed.metadata["stale"][0] == {
        "name": A,
        "input": "CPI XAA HBS 2018, 2017 base",
        "old": str(old),
        "new": "1.9",
        "reason": "aux_cpi_changed",
        "assets": "metadata, deflated, estimates",
    }
    assert built.stale() == built.planned() >= {(asset, C) for asset in STAGES}
    assert not built.check(LIST, "up_to_date").passed

    result = built.materialize([LIST])
    assert result.success
    assert {country for _, country in rebuilt(before, built.versions())} == {"XAA", "XAC"}
    assert {e.partition for e in result.asset_materializations_for_node(LIST)} == {A, C, None}
    assert (built.planned(), api.partitions()[LIST, None].metadata["stale"]) == (set(), [])
    assert_agreement(built, api, after_a_look=False)


def test_materialize_unsynced_rebuilds_the_world_and_makes_no_release(world):
    world.run()
    world.builder.set_cpi("XAB_2014_HBS_V01_M_V01_A_GMD_GPWG", 0.5)
    world.observe()
    with local_api(world) as api:
        shown = api.partitions()
        # As the dialog does: every asset without partitions that is stale or missing.
        chosen = [asset for (asset, key), each in shown.items() if key is None and each.colour != "green"]
        assert set(chosen) == {LIST, "totals", "release_candidate", "frozen_release", "promoted_release"}
        assert world.materialize(chosen, tags=FROM_THE_UI).success
        assert {each.colour for each in api.partitions().values()} == {"green"}
    # At twice the welfare XAB is 10% poor. XAC has no survey, and takes its region's rate.
    assert world.metadata("totals")["poor"] == pytest.approx(250_000 + 300_000 + 550_000 / 4 + 200_000)
    assert Workspace(world.builder.root).releases() == []


def test_a_run_that_finds_an_edit_undone_ends_the_marks(built):
    old = built.builder.cpi(A)
    built.builder.set_cpi(A, 1.9)
    built.observe()
    built.builder.set_cpi(A, old)
    assert built.run().outcome == "no_work"
    assert (built.stale(), built.check(LIST, "up_to_date").passed) == (set(), True)


def test_an_invalid_a_skipped_a_removed_and_a_new_survey_each_say_what_they_are(built, api):
    table = survey_table(A)
    table.loc[:9, "welfare"] = None
    built.builder.replace_survey(A, table)
    built.builder.remove_survey(B)
    built.run()
    built.builder.add_survey(NEW)
    built.observe()

    shown, [broken] = (
        api.partitions(),
        [f for f in VALIDATIONS.of(built.project().store.read())[A].findings if f.severity == "error"],
    )
    invalid = built.check("validated", "is_valid", A)
    assert (invalid.passed, invalid.metadata["rules"].value) == (False, broken.code)
    assert f"(rule {broken.code})" in invalid.description
    listed = shown[LIST, None].metadata
    statuses = {row["name"]: row["status"] for row in listed["left_out"]}
    assert statuses == {A: "invalid", B: "removed", NOT_SELECTED: "not_selected"}
    assert [shown["estimates", key].metadata["reason"] for key in (B, NOT_SELECTED)] == [
        "removed",
        "not_selected",
    ]
    assert [(row["name"], row["reason"]) for row in listed["stale"]] == [(NEW, "new_entity")]
    assert {shown[asset, NEW].colour for asset in STAGES} == {"missing"}

    assert built.materialize([LIST]).success
    assert NEW in built.green("estimates")


def test_datasets_without_any_table_are_clean_and_say_why_they_go_no_further(tmp_path, site):
    own = OwnSurvey(tmp_path / "own")
    own.describe(in_release=True)
    with (own.root / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write(f"dagster_home: {site.instance.root_directory}\n")
    site = Site(own, site.instance)
    site.run()
    with local_api(site) as api:
        for _ in range(2):
            shown = api.partitions()
            assert {shown[asset, SURVEY_ID].colour for asset in STAGES} == {"green"}
            reasons = [shown[asset, SURVEY_ID].metadata.get("reason") for asset in STAGES]
            assert reasons == [None] * 3 + ["no_ppp_table"] * 3
            [row] = shown[LIST, None].metadata["left_out"]
            assert (row["name"], row["status"]) == (SURVEY_ID, "no_ppp_table")
            assert_agreement(site, api, after_a_look=False)
            assert site.materialize(STAGES, SURVEY_ID).success
