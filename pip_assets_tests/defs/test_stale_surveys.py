"""The list of what is out of date, and the one action that rebuilds it."""

from pip_assets_tests.defs.site import LIST, STAGES, A, C, Site, rebuilt
from pip_assets_tests.support.own_survey import SURVEY_ID, OwnSurvey

NEW = "XAE_2020_HBS_V01_M_V01_A_GMD_GPWG"


def test_it_lists_the_changed_values_and_rebuilds_exactly_those_surveys(built):
    old, before = built.builder.cpi(A), built.versions()
    built.builder.set_cpi(A, 1.9)
    built.builder.replace_survey(C)
    built.observe()
    assert built.listed()[0] == {
        "name": A,
        "input": "CPI XAA HBS 2018, 2017 base",
        "old": str(old),
        "new": "1.9",
        "reason": "aux_cpi_changed",
        "assets": "metadata, deflated, estimates",
    }
    assert {(row["name"], row["reason"]) for row in built.listed()[1:]} == {(C, "dlw_changed")}
    assert not built.check(LIST, "up_to_date").passed

    result = built.materialize([LIST])
    assert result.success
    assert {country for _, country in rebuilt(before, built.versions())} == {"XAA", "XAC"}
    assert [e.asset_key.to_user_string() for e in result.asset_materializations_for_node(LIST)] == [LIST]
    assert (built.planned(), built.listed(), built.stale(), built.observe()) == (set(), [], set(), 0)
    assert built.check(LIST, "up_to_date").passed


def test_it_takes_the_world_along(world):
    world.builder.set_cpi("XAB_2014_HBS_V01_M_V01_A_GMD_GPWG", 0.5)
    assert world.materialize([LIST]).success
    # At twice the welfare XAB is 10% poor. XAC has no survey, and takes its region's rate.
    assert world.metadata("totals")["poor"] == 250_000 + 300_000 + 550_000 / 4 + 200_000
    assert world.stale() == set()


def test_a_new_survey_is_listed_and_with_chosen_partitions_not_built(built):
    built.builder.add_survey(NEW)
    assert built.materialize([LIST, *STAGES], A).success
    assert [(row["name"], row["reason"]) for row in built.listed()] == [(NEW, "new_entity")]
    assert NEW in built.partitions() and NEW not in built.green("acquired")
    assert built.materialize([LIST]).success
    assert NEW in built.green("estimates")


def test_datasets_without_any_table_are_clean_and_say_why_they_go_no_further(tmp_path, site):
    own = OwnSurvey(tmp_path / "own")
    own.describe(in_release=True)
    site = Site(own, site.instance)
    site.run()
    for _ in range(2):
        assert [site.green(asset) for asset in STAGES] == [{SURVEY_ID}] * 3 + [set()] * 3
        [row] = site.listed("left_out")
        assert (row["name"], row["status"]) == (SURVEY_ID, "no_ppp_table")
        assert (site.observed("estimates", SURVEY_ID), site.stale()) == (row["why"], set())
        assert site.materialize(STAGES, SURVEY_ID).success
