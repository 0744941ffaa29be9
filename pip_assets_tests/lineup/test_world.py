"""The line-up and the totals of a whole workspace, against figures worked out by hand."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import WorldBuilder, even_records, small_world, survey_id


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    builder = small_world(tmp_path_factory.mktemp("world"))
    assert Workspace(builder.root).run(workers=1).outcome == "success"
    return builder


@pytest.fixture
def world(built, tmp_path):
    builder = copy.deepcopy(built)
    builder.root = shutil.copytree(built.root, tmp_path / "world")
    return builder


def run(world):
    return Workspace(world.root).run(workers=1)


def warnings_of(world):
    """Runs, and gives the messages by code and country."""
    return {(each.code, each.key): each.message for each in run(world).warnings}


def totals(world, year, column="poor", *options):
    rows = command(world.root, "totals", "--json", "--years", year, *options).json
    return {row["group"]: row[column] for row in rows}


def by_year(world, country, column, *options):
    rows = command(world.root, "lineup", "--json", "--countries", country, *options).json
    return {row["reporting_year"]: row[column] for row in rows}


def edit(world, table, old, new):
    path = world.root / "auxiliary" / f"{table}.csv"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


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
    assert by_year(world, "XAD", "mean_ppp")[2012] == pytest.approx(13.5)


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


@pytest.mark.parametrize(
    ("table", "old", "new", "cause"),
    [
        ("gdp", "XAA", "XAA*", "'XAA*'"),
        ("pop", "XAC,", "XAC*,", "'XAC*'"),
        ("pop", "SP.URB.TOTL", "urbn", "'urbn'"),
        ("gdp", "2015", "FY2015/16", "'FY2015/16'"),
        ("gdp", "2016", "2O16", "'2O16'"),
        ("pfw", "XAB", "XAB*", "'XAB*'"),
        ("country_list", "XAC,NTH", "XAC,", "XAC has no pcn_region_code"),
        ("country_list", "XAC,Land", "XCA,Land", "XCA has no national population"),
    ],
)
def test_there_are_no_totals_until_a_mistyped_key_is_mended(world, table, old, new, cause):
    path = world.root / "auxiliary" / f"{table}.csv"
    whole = path.read_bytes()
    edit(world, table, old, new)
    assert command(world.root, "run", "--workers", 0).status == 3
    refused = command(world.root, "totals")
    assert (refused.status, cause in refused.err) == (1, True)
    path.write_bytes(whole)
    assert command(world.root, "run", "--workers", 0).status == 0
    assert totals(world, 2010)["WLD"] == 1_575_000


def test_people_whom_country_list_lacks_are_named(world):
    del world.regions["XAC"]
    world.write_countries()
    assert "XAC" in warnings_of(world)["people_not_listed", None]


@pytest.mark.parametrize("cpi", ["1.O", None], ids=["mistyped", "blank"])
def test_a_failed_survey_leaves_the_totals_as_they_were_until_it_is_decided(world, cpi):
    failed = survey_id("XAA", 2010)
    world.set_cpi(failed, cpi)
    world.set_gdp("XAD", 2010, 500)
    stages = run(world).stages
    assert [stages[name].counts["blocked"] for name in ("lineup", "totals")] == [1, 1]
    assert stages["lineup"].counts["succeeded"] == 1
    assert failed in warnings_of(world)["survey_awaited", None]
    assert totals(world, 2010) == {"NTH": 1_375_000, "STH": 200_000, "WLD": 1_575_000}
    assert "stale" in (told := command(world.root, "totals").err) and failed in told

    Workspace(world.root).decide(failed, "withhold", reason="Its CPI is awaited")
    run(world)
    assert totals(world, 2010) == {"NTH": 1_062_500, "STH": 400_000, "WLD": 1_462_500}
    assert "stale" not in command(world.root, "totals").err


def test_there_are_no_first_totals_while_a_survey_has_failed(world):
    shutil.rmtree(world.root / "store")
    world.remove_cpi(survey_id("XAB", 2014))
    run(world)
    refused = command(world.root, "totals")
    assert (refused.status, survey_id("XAB", 2014) in refused.err) == (1, True)


def test_a_failed_file_that_would_take_no_part_holds_nothing_up(world):
    name = survey_id("XAB", 2012)
    (world.root / "surveys" / f"{name}.dta").write_bytes(b"Not a survey")
    world.set_gdp("XAD", 2010, 500)
    assert run(world).stages["totals"].counts["succeeded"] == 1


def test_years_use_the_surveys_that_growth_reaches(world):
    world.add_even_survey("XAB", 2016, 20, survey_year=2016.08)
    assert "XAB_2016" in warnings_of(world)["survey_beyond_national_accounts", "XAB"]
    assert by_year(world, "XAB", "headcount") == pytest.approx(dict.fromkeys(range(2010, 2017), 0.2))


def test_a_hole_in_gdp_is_named_and_the_country_gets_its_regions_rate(world):
    world.set_gdp("XAA", 2013, None)
    assert "gdp lacks 2013" in warnings_of(world)["missing_national_accounts", "XAA"]
    assert 2013 not in by_year(world, "XAA", "mean_ppp")
    assert totals(world, 2013)["NTH"] == 5_000_000 * 0.2


@pytest.mark.parametrize("country", ["XAA", "XAC"], ids=["with surveys", "without"])
def test_a_year_that_lacks_many_people_has_no_total(world, country):
    world.set_pop(country, 2013, None)
    assert "no total in 2013" in warnings_of(world)["total_not_whole", "WLD"]
    assert totals(world, 2013) == {"NTH": None, "STH": 200_000, "WLD": None}
    assert totals(world, 2013, "population") == {"NTH": None, "STH": 2_000_000, "WLD": None}
    assert totals(world, 2013, "coverage")["NTH"] == pytest.approx(80 if country == "XAC" else 60)


def test_a_region_may_lack_too_many_people_where_the_world_does_not(world):
    world.add_economy("XAE", "STH", 50_000)
    world.set_pop("XAE", 2010, None)
    assert "population in 2010" in warnings_of(world)["missing_population", "XAE"]
    assert totals(world, 2010) == {"NTH": 1_375_000, "STH": None, "WLD": 1_575_000}
    assert totals(world, 2010, "coverage")["WLD"] == pytest.approx(300 / 7.05)
    workspace = Workspace(world.root)
    workspace.freeze_release()  # It recomputes the totals from the public tables.
    assert command(world.root, "release", "test", "20220909_2017_TEST").status == 0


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


def test_a_line_up_without_national_accounts_fails_and_says_so_once(world):
    world.set_config("lineup.years", None)
    (world.root / "auxiliary" / "gdp.csv").unlink()
    ended = command(world.root, "run", "--workers", 1)
    assert (ended.status, ended.out.count("needs national accounts")) == (3, 1)


def test_a_region_without_any_survey_gets_the_worlds_rate_and_is_named(world):
    world.add_economy("XAE", "EST", 7_000_000)
    assert ("region_without_data", "EST") in warnings_of(world)
    assert totals(world, 2010) == {"EST": None, "NTH": 1_375_000, "STH": 200_000, "WLD": 2 * 1_575_000}


def test_a_faulty_gdp_cell_fails_its_country_and_no_total_is_built_without_it(world):
    world.set_gdp("XAD", 2015, -1)
    result = run(world)
    [failure] = result.stages["lineup"].failures
    assert "XAD: gdp.csv" in failure.condition_msg
    assert "2015" in failure.condition_msg
    assert result.stages["totals"].counts["succeeded"] == 0


@pytest.mark.parametrize(
    ("table", "old", "new", "cause"),
    [
        ("income_groups", "XAB,2013", "XAB,FY13", "'FY13'"),
        ("income_groups", "XAB,2013,LIC", "XAB,2013,poor", "'poor'"),
        ("income_groups", "XAB,2013,LIC", "XAB,2012,HIC", "an earlier row gives LIC for 2012"),
        ("country_list", "XAC,Land", "XAD,Land", "XAD is also in row 4"),
        ("country_list", "XAC,NTH", "XAC,NTH*", "'NTH*', and 'NTH' in an earlier row"),
    ],
)
def test_a_faulty_row_of_countries_stops_the_run(world, table, old, new, cause):
    edit(world, table, old, new)
    ended = command(world.root, "run")
    assert ended.status != 0
    assert f"{table}.csv, row" in ended.err
    assert cause in ended.err


def refusal(world, *words):
    ended = command(world.root, *words)
    return ended.status, " ".join((ended.out + ended.err).split())


@pytest.mark.parametrize(
    ("table", "rows", "slip"),
    [
        ("gdp", "XAB,", "XBB,"),
        ("gdp", "XAB,", "XBA,"),
        ("income_groups", "XAB,2016", "XBB,2016"),
        ("spop", "XAC,", "XCC,"),
    ],
)
def test_a_slip_that_is_still_three_letters_stops_the_totals(world, table, rows, slip):
    (world.root / "auxiliary" / "spop.csv").write_text("country,year,data_level,pop\nXAC,2016,national,9\n")
    edit(world, table, rows, slip)
    status, said = refusal(world, "run", "--workers", 0)
    assert (status, f"{table}.csv has rows for {slip[:3]}" in said, rows[:3] in said) == (3, True, True)
    assert command(world.root, "totals").status != 0


def test_a_slip_in_the_last_year_alone_stops_the_totals(world):
    world.tables.gdp["XBB", 2016, "national"] = world.tables.gdp.pop(("XAB", 2016, "national"))
    world.set_gdp("XAA", 2010, 1000)
    assert "gdp.csv has rows for XBB" in refusal(world, "run", "--workers", 0)[1]


def test_a_slip_in_a_grouped_mean_stops_the_totals(world):
    world.add_survey("XAC_2012_HIES_V01_M_V01_A_GMD_GROUP")
    edit(world, "gdm", ",XAC,", ",XCC,")
    assert "gdm.csv has rows for XCC" in refusal(world, "run", "--workers", 0)[1]


def test_an_aggregate_is_no_slip_for_a_country_that_lacks_its_series(world):
    world.set_pce("XAZ", 2014, 500)
    world.set_gdp("XAZ", 2014, 900)
    assert command(world.root, "run").status == 0


@pytest.mark.parametrize("stages", ["metadata", "metadata,deflate"])
def test_the_line_up_waits_for_estimates_that_are_behind(world, stages):
    world.set_cpi(survey_id("XAA", 2016), 2.0)
    assert command(world.root, "run", "--workers", 0, "--only", stages).status == 0
    ended = command(world.root, "run", "--workers", 0, "--only", "lineup,totals")
    assert command(world.root, "totals").status != 0, ended
    run(world)
    assert by_year(world, "XAA", "headcount")[2016] == pytest.approx(0.5)


def test_the_line_up_waits_for_a_new_surveys_estimates(world):
    world.add_even_survey("XAC", 2012, 5)
    command(world.root, "run", "--workers", 0, "--only", "acquire,validate,clean")
    world.set_pop("XAD", 2010, 1)
    command(world.root, "run", "--workers", 0, "--only", "lineup,totals")
    assert command(world.root, "totals").status != 0


def test_the_line_up_takes_no_estimates_of_another_ppp_year(world):
    world.set_config("ppp_year", 2021)
    world.set_config("estimates.lines", {2021: [2.0]})
    command(world.root, "run", "--workers", 0, "--only", "lineup,totals")
    assert {row["ppp_year"] for row in command(world.root, "totals", "--json").json} == {2017}


@pytest.mark.parametrize(("people", "status"), [(1_000_000, 3), (10_000, 0)])
def test_an_area_without_its_population_stops_the_totals_unless_it_is_small(world, people, status):
    world.add_survey(survey_id("XAC", 2012), rows=100, urban_rural=True)
    for year in range(2010, 2017):
        for level, share in (("urban", 0.4), ("rural", 0.6)):
            world.tables.pop["XAC", year, level] = people * share
            world.tables.gdp["XAC", year, level] = 1000
    del world.tables.pop["XAC", 2016, "urban"]
    world.add_economy("XAC", "NTH", people)
    ended, said = refusal(world, "run", "--workers", 0)
    assert (ended, "pop lacks XAC's urban people in 2016" in said) == (status, bool(status))


@pytest.mark.parametrize(("elsewhere", "status"), [(2_000_000, 3), (200_000_000, 0)])
def test_a_country_of_one_area_may_lack_up_to_1_percent_of_the_world(world, elsewhere, status):
    name = world.add_even_survey("XAC", 2012, 5)
    world.replace_survey(name, even_records(name, 5).assign(urban=np.int8(1)))
    world.set_pfw(name, survey_coverage="U", pop_domain=2)
    world.add_economy("XAD", "STH", elsewhere)
    world.set_pop("XAC", 2012, 900_000, level="urban")
    ended, said = refusal(world, "run", "--workers", 0)
    assert (ended, "XAC, urban has no population" in said) == (status, True)


def test_a_what_if_starts_from_the_last_whole_totals(world):
    name = survey_id("XAA", 2016)
    world.set_cpi(name, "0.89x")
    run(world)
    tried = Workspace(world.root).what_if(withhold=name, years=2016)
    # XAA's rate goes from 25% to 50%, and it has a quarter of the weight among NTH's five million.
    assert {each.new - each.old for each in tried.totals} == {312_500}
    assert "last whole totals" in refusal(world, "what-if", "--withhold", name)[1]
    for words in (["diff"], ["diff", "current", "current"], ["what-if", "--method", "pip-2024"]):
        said = refusal(world, *words)[1]
        assert f"Totals are not compared. They wait for {name}" in said
        assert "No figure changed" not in said
        assert "builds them" not in said


def test_a_candidate_without_totals_is_not_said_to_change_nothing(world, tmp_path):
    (tmp_path / "new").mkdir()
    text = (world.root / "auxiliary" / "gdp.csv").read_text()
    (tmp_path / "new" / "gdp.csv").write_text(text.replace("XAB", "XAB*"))
    said = refusal(world, "what-if", "--auxiliary", tmp_path / "new")[1]
    assert ("Totals are not compared" in said, "No figure changed" in said) == (True, False)


def test_totals_that_wait_for_a_new_survey_are_not_said_to_stay(world):
    world.corrupt_survey(world.add_even_survey("XAC", 2012, 5))
    run(world)
    for words in (["diff"], ["what-if", "--method", "pip-2022"]):
        said = refusal(world, *words)[1]
        assert ("They wait for XAC_2012" in said, "No figure changed" in said) == (True, False)


def test_a_comparison_refuses_a_year_that_has_no_total(world):
    world.set_config("lineup.years", "2010-2018")
    run(world)
    status, said = refusal(world, "what-if", "--method", "pip-2024", "--years", 2018)
    assert (status, "no total or survey in 2018" in said) == (2, True)
    said = refusal(world, "what-if", "--method", "pip-2022", "--years", "2016,2018")[1]
    assert ("not compared in 2018" in said, "No figure changed" in said) == (True, False)
