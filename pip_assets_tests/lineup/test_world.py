"""The line-up and the totals of a whole workspace, against figures worked out by hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets_tests.lineup.as_a_user import by_year, run, totals, warnings_of
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import WorldBuilder, even_records, survey_id


def test_a_country_without_a_survey_gets_its_regions_rate(built):
    # NTH's rate is (0.5 + 3 * 0.2) / 4, for five million people.
    assert totals(built, 2010) == {"NTH": 1_375_000, "STH": 200_000, "WLD": 1_575_000}
    assert totals(built, 2010, "coverage") == pytest.approx({"NTH": 20, "STH": 100, "WLD": 300 / 7})
    assert totals(built, 2010, "withheld") == {"NTH": True, "STH": False, "WLD": True}


def test_a_year_between_two_surveys_averages_their_poverty(built):
    assert by_year(built, "XAA", "headcount")[2012] == pytest.approx(0.5 * 4 / 6 + 0.25 * 2 / 6)


def test_totals_by_another_column_keep_the_world_of_the_regions(built):
    # Of XAC and XAD, only XAD has a survey.
    assert totals(built, 2010, "poor", "--by", "Early") == {
        "False": 300_000,
        "True": 1_100_000,
        "WLD": 1_575_000,
    }
    refused = command(built.root, "totals", "--by", "erly")
    assert refused.status != 0
    assert "early" in refused.err


def test_years_after_the_last_survey_and_on_projected_growth_are_marked(world):
    world.set_config("lineup.projected_from", 2016)
    run(world)
    assert [year for year, is_so in by_year(world, "XAB", "after_last_survey").items() if is_so] == [
        2015,
        2016,
    ]
    assert [year for year, is_so in by_year(world, "XAB", "projected").items() if is_so] == [2016]
    assert [totals(world, year, "projected")["WLD"] for year in (2015, 2016)] == [False, True]


def test_the_settings_change_pass_through_floor_and_coverage(world):
    world.set_gdp("XAD", 2012, 1500)
    settings = {"pass_through_consumption": 0.5, "floor": 1, "coverage_window": 4, "coverage_threshold": 90}
    for name, value in settings.items():
        world.set_config(f"lineup.{name}", value)
    run(world)
    assert by_year(world, "XAD", "mean_ppp")[2012] == pytest.approx(12.5)
    # 5% are raised to half of the line, and the next 5% fall short by a quarter on average.
    assert by_year(world, "XAD", "poverty_gap")[2011] == pytest.approx(0.05 * 0.5 + 0.05 * 0.25)
    assert (totals(world, 2010, "coverage")["NTH"], totals(world, 2010, "withheld")["NTH"]) == (80, True)


def test_the_default_method_passes_on_70_percent_of_growth(world):
    world.set_config("lineup", None)
    world.set_gdp("XAD", 2012, 1500)
    run(world)
    assert by_year(world, "XAD", "mean_ppp")[2012] == pytest.approx(
        (10 + 0.15 / 100) * 1.35
    )  # Floored first.


def test_a_withheld_survey_takes_no_part(world):
    decide = ("decide", "XAA_2010_HBS_CON_GPWG")
    assert command(world.root, *decide, "withhold", "--reason", "Embargo", "--author", "ana").status == 0
    run(world)
    assert totals(world, 2010)["NTH"] == 5_000_000 * (0.25 + 3 * 0.2) / 4
    command(world.root, *decide, "--undo")
    run(world)
    assert totals(world, 2010)["NTH"] == 1_375_000


def test_a_gdp_cell_rebuilds_one_country_and_the_totals(world):
    world.set_gdp("XAD", 2015, 2000)
    assert "GDP XAD 2015: 1000.0000 -> 2000.0000" in command(world.root, "plan").out
    stages = run(world).stages
    counts = {name: stage.counts["succeeded"] for name, stage in stages.items() if stage.counts["succeeded"]}
    assert counts == {"lineup": 1, "totals": 1}
    assert totals(world, 2015)["STH"] == 100_000
    assert run(world).outcome == "no_work"


def test_a_new_line_is_within_0_005_points_of_the_records_and_needs_none_of_them(tmp_path):
    world, name, rows = WorldBuilder(tmp_path), survey_id("XAA", 2010), 40_000
    rng = np.random.default_rng(1)
    dollars, weight = rng.lognormal(1, 0.8, rows).round(3), rng.lognormal(3, 1.5, rows)
    world.add_economy("XAA", "NTH", 1_000_000, growth=0.1)
    world.add_even_survey("XAA", 2010, 4)
    world.replace_survey(name, even_records(name, 1, rows).assign(welfare=dollars * 365, weight=weight))
    run(world)
    [output] = command(tmp_path, "inventory", "pip", "--json").json
    for path in (world.paths[name], output["path_data"], output["path_deflated"]):
        Path(path).unlink()

    lines = np.linspace(0.5, 20, 100).round(2) + 0.00001
    found = Workspace(tmp_path).totals(years=2012, lines=lines.tolist()).query("group == 'WLD'")
    gaps = np.maximum(1 - dollars * 1.21 / lines[:, None], 0)
    for column, of_records in (("headcount", gaps > 0), ("poverty_gap", gaps), ("poverty_severity", gaps**2)):
        assert list(found[column]) == pytest.approx(of_records @ weight / weight.sum(), abs=0.00005)


def test_without_country_list_nothing_is_lined_up(world):
    (world.root / "auxiliary" / "country_list.csv").unlink()
    shutil.rmtree(world.root / "store")
    Workspace(world.root).forget_store()
    result = run(world)
    assert result.outcome == "success"
    assert list(result.stages) == ["acquire", "validate", "clean", "metadata", "deflate", "estimates"]
    assert "country_list" in command(world.root, "totals").err


def test_a_country_that_country_list_lacks_is_named(world):
    del world.regions["XAB"]
    world.write_countries()
    assert "no total counts it" in warnings_of(world)["not_in_country_list", "XAB"]
    assert totals(world, 2010)["NTH"] == 1_000_000
    assert "XAB" in command(world.root, "totals").err


def test_people_whom_country_list_lacks_are_named(world):
    del world.regions["XAC"]
    world.write_countries()
    assert "XAC" in warnings_of(world)["people_not_listed", None]


def test_years_use_the_surveys_that_growth_reaches(world):
    world.add_even_survey("XAB", 2016, 20, survey_year=2016.08)
    assert "XAB_2016" in warnings_of(world)["survey_beyond_national_accounts", "XAB"]
    assert by_year(world, "XAB", "headcount") == pytest.approx(dict.fromkeys(range(2010, 2017), 0.2))


def test_a_hole_in_gdp_is_named_and_the_country_gets_its_regions_rate(world):
    world.set_gdp("XAA", 2013, None)
    assert "gdp lacks 2013" in warnings_of(world)["missing_national_accounts", "XAA"]
    assert 2013 not in by_year(world, "XAA", "mean_ppp")
    assert totals(world, 2013)["NTH"] == 5_000_000 * 0.2


def test_the_nearest_known_year_may_lie_outside_the_line_up(world):
    world.set_config("lineup.years", "2017")
    world.set_pop("XAD", 2017, 2_000_000)
    world.set_gdp("XAD", 2017, 1000)
    run(world)
    assert totals(world, 2017) == {"NTH": None, "STH": 200_000, "WLD": None}


@pytest.mark.parametrize("words", [["what-if", "--method", "pip-2024"], ["diff", "current", "current"]])
def test_a_comparison_refuses_years_without_figures(built, words):
    refused = command(built.root, *words, "--years", 2030)
    assert (refused.status, "the line-up is of 2010-2016" in refused.err) == (2, True)


def test_a_what_if_does_not_take_the_ppp_year_of_its_figures_for_a_change(built):
    refused = command(built.root, "what-if", "--ppp-year", 2011)
    assert (refused.status, "--new-ppp-year" in refused.err) == (2, True)


def test_economies_without_an_income_group_are_named(world):
    world.set_config("lineup.method", "pip-2024")
    (world.root / "auxiliary" / "income_groups.csv").unlink()
    found = warnings_of(world)
    assert ("missing_income_group", "XAA") in found
    assert "XAC" in found["economies_without_income_group", None]


def test_a_region_without_any_survey_gets_the_worlds_rate_and_is_named(world):
    world.add_economy("XAE", "EST", 7_000_000)
    assert ("region_without_data", "EST") in warnings_of(world)
    assert totals(world, 2010) == {"EST": None, "NTH": 1_375_000, "STH": 200_000, "WLD": 2 * 1_575_000}
