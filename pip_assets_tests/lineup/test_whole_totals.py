"""Totals are refused, or wait, while they would leave people out."""

import shutil

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets_tests.lineup.as_a_user import by_year, edit, run, totals, warnings_of
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import even_records, survey_id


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
    Workspace(world.root).forget_store()
    world.remove_cpi(survey_id("XAB", 2014))
    run(world)
    refused = command(world.root, "totals")
    assert (refused.status, survey_id("XAB", 2014) in refused.err) == (1, True)


def test_a_failed_file_that_would_take_no_part_holds_nothing_up(world):
    name = survey_id("XAB", 2012)
    (world.root / "surveys" / f"{name}.dta").write_bytes(b"Not a survey")
    world.set_gdp("XAD", 2010, 500)
    assert run(world).stages["totals"].counts["succeeded"] == 1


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


def test_a_line_up_without_national_accounts_fails_and_says_so_once(world):
    world.set_config("lineup.years", None)
    (world.root / "auxiliary" / "gdp.csv").unlink()
    ended = command(world.root, "run", "--workers", 1)
    assert (ended.status, ended.out.count("needs national accounts")) == (3, 1)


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
