"""The rules that pip-2025 adds, on a small world that can be worked out by hand."""

import math
import shutil

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.demo.layouts import write_csv
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.inputs import CountryInputs
from pip_assets.lineup.means import line_up
from pip_assets.lineup.methods import method_named
from pip_assets.lineup.results import Terms
from pip_assets.lineup.surveys import covers
from pip_assets.model.errors import TableError
from pip_assets.release.contents.guide import RECIPE
from pip_assets.steps import open_project
from pip_assets.steps.lineup import terms_of
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import YEARS, small_world

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# A median of $4 and a slope of a half: the odds of being below z are (z / 4) ** 2, so 20% are below $2.
MODELS = {("XAC", year): (math.log(4), 0.5) for year in YEARS}
DOLLARS = (np.arange(100) + 0.5) / 100 * 4  # Of XAA in 2010. Six households have under $0.25.


@pytest.fixture
def world(tmp_path):
    world = small_world(tmp_path / "world", "pip-2025")
    world.write_models(MODELS)
    assert world.run().outcome == "success"
    return world


def row(table, **where):
    [found] = table[(table[list(where)] == pd.Series(where)).all(axis=1)].itertuples()
    return found


def total(world, group="NTH", year=2010, **options):
    return row(Workspace(world.root).totals(**options), group=group, reporting_year=year)


def test_an_economy_without_a_survey_is_modelled_and_covers_nothing(world):
    found = row(Workspace(world.root).lineup("XAC"), reporting_year=2010)
    assert (found.estimation_type, found.surveys, found.covered) == ("modelled", [], False)
    assert (found.estimate_type, found.headcount) == ("projection", pytest.approx(0.2))
    assert found.median_ppp == pytest.approx(4)
    assert found.mean_ppp == pytest.approx(4 * math.pi / 2, rel=0.01)  # The tail beyond the ranks is cut.
    region = total(world)
    assert (region.poor, region.modelled_poor) == (500_000 + 600_000 + 200_000, 200_000)
    assert total(world, lines=8).modelled_poor == 800_000


def test_without_a_row_the_regions_rate_stands_in_and_that_is_reported(world):
    world.write_models({key: pair for key, pair in MODELS.items() if key[1] != 2010})
    world.run()
    assert "get their region's rate: XAC (2010)" in command(world.root, "totals").err
    assert total(world).poor == 1_100_000 / 4 * 5


def test_one_coefficient_rebuilds_one_country_and_is_a_cause_of_its_own(world, tmp_path):
    world.run()
    (candidate := tmp_path / "candidate").mkdir()
    world.write_models(edited := MODELS | {("XAC", 2012): (math.log(2), 0.5)}, candidate)
    tried = Workspace(world.root).what_if(candidate)
    assert {(c.group, c.reporting_year) for c in tried.totals} == {("WLD", 2012), ("NTH", 2012)}
    assert all((c.causes, c.countries) == ({"modelled": 300_000}, {"XAC": 300_000}) for c in tried.totals)
    assert [each.input for each in tried.world.countries[0].inputs] == [
        "missing_countries XAC 2012, t1_comp1"
    ]

    world.write_models(edited)
    plan = Workspace(world.root).plan().nodes
    assert [(node.stage, node.entity_id) for node in plan] == [("lineup", "XAC"), ("totals", "world")]
    world.run()
    assert Workspace(world.root).diff("previous", "current").totals == tried.totals


def test_a_modelled_economy_can_be_chosen_and_goes_with_its_rows(world):
    world.write_models(dict.fromkeys(MODELS, (math.log(2), 0.5)))
    assert world.run(countries=["XAC"]).outcome == "success"
    assert total(world).modelled_poor == 500_000
    (world.root / "auxiliary" / "missing_countries.csv").unlink()
    world.run()
    assert "XAC" not in set(Workspace(world.root).lineup().country_code)


def test_a_run_of_one_country_gives_no_world_without_its_modelled_economies(tmp_path):
    world = small_world(tmp_path, "pip-2025")
    world.run()
    world.write_models(MODELS)
    assert world.run(countries=["XAD"]).outcome == "success"
    assert total(world).modelled_poor == 200_000


def test_an_explanation_names_the_coefficients_cells(world):
    story = Workspace(world.root).explain_total("XAC", year=2011)
    intercept, slope, people = story.levels[0].values
    assert story.subject.is_modelled and (slope.value, people.value) == (0.5, 1e6)
    assert (intercept.source.row, intercept.source.column) == (3, "t1_comp1")


@pytest.mark.parametrize("method", ["pip-2024", "pip-2025"])
def test_a_surveys_own_year_has_one_gap(tmp_path, method):
    (world := small_world(tmp_path, method)).run()
    workspace = Workspace(world.root)
    survey = row(workspace.estimates(), country_code="XAA", reporting_year=2010)
    lined_up = row(workspace.lineup("XAA"), reporting_year=2010)
    floored = np.maximum(DOLLARS, 0.25)
    assert survey.poverty_gap == pytest.approx(np.maximum(1 - floored / 2, 0).mean())
    assert lined_up.poverty_gap == pytest.approx(survey.poverty_gap)
    assert (survey.mean_ppp, survey.mean_lcu) == pytest.approx((floored.mean(), DOLLARS.mean()))
    assert lined_up.mean_ppp == pytest.approx(floored.mean() if method == "pip-2025" else DOLLARS.mean())
    local = row(workspace.estimates(lines_lcu=730), country_code="XAA", reporting_year=2010)
    assert local.poverty_gap == pytest.approx(0.25)


def test_grouped_data_have_one_gap_too(tmp_path):
    world = small_world(tmp_path, "pip-2025")
    world.add_survey(grouped := "XAC_2012_HIES_V01_M_V01_A_GMD_GROUP")
    world.set_config("lineup.floor", 1.5)
    world.set_config("estimates.lines", [6])
    world.run()
    workspace = Workspace(world.root)
    floored, bare = (workspace.estimates(grouped, floor=floor).poverty_gap[0] for floor in (None, False))
    assert row(workspace.lineup("XAC"), reporting_year=2012).poverty_gap == pytest.approx(floored)
    assert floored < bare


def test_without_a_line_up_there_is_no_floor(world):
    (world.root / "auxiliary" / "country_list.csv").unlink()
    world.run()
    survey = row(Workspace(world.root).estimates(), country_code="XAA", reporting_year=2010)
    assert survey.mean_ppp == pytest.approx(2)


@pytest.mark.parametrize("growth", [0.5, -0.5])
def test_the_floor_applies_before_and_after_scaling(tmp_path, growth):
    world = small_world(tmp_path, "pip-2025")
    world.add_economy("XAC", "NTH", 1_000_000, growth)
    world.add_even_survey("XAC", 2010, 4)
    world.run()
    expected = np.maximum(np.maximum(DOLLARS, 0.25) * (1 + 0.7 * growth), 0.25)
    found = row(Workspace(world.root).lineup("XAC"), reporting_year=2011)
    assert found.mean_ppp == pytest.approx(expected.mean())
    assert found.poverty_gap == pytest.approx(np.maximum(1 - expected / 2, 0).mean())


def test_a_change_of_method_adds_up_and_equals_the_diff_afterwards(world):
    world.set_config("lineup.method", "pip-2024")
    world.run()
    assert total(world).poor == 1_100_000 / 4 * 5
    tried = Workspace(world.root).what_if(method="pip-2025")
    [change] = (c for c in tried.totals if (c.group, c.reporting_year) == ("WLD", 2010))
    assert (change.causes, change.countries) == ({"modelled": -75_000}, {"XAC": -75_000})
    world.set_config("lineup.method", "pip-2025")
    world.run()
    assert Workspace(world.root).diff("previous", "current").totals == tried.totals


@pytest.mark.parametrize(("method", "people"), [("pip-2024", 60), ("pip-2025", 100)])
def test_an_urban_only_country_weighs_as_all_its_people(method, people):
    survey = SurveyMean(
        pip_id="XAA_2010_HBS_INC_GPWG", level="urban", welfare_type="income", survey_year=2010, mean=5
    )
    country = CountryInputs(code="XAA", surveys=[survey], pop={"national": {2010: 100}, "urban": {2010: 60}})
    terms = Terms(
        method=method_named(method, 2021), ppp_year=2021, lines=(3,), first_year=2010, last_year=2010
    )
    assert [(each.level, each.population) for each in line_up(country, terms)[0]] == [("urban", people)]


@pytest.mark.parametrize(
    ("survey_year", "year", "by_2024", "by_2025"),
    [
        (2019, 2020, False, False),
        (2021, 2019, True, False),
        (2019.75, 2021, False, True),
        (2016, 2019, True, True),
    ],
)
def test_coverage_breaks_both_ways(survey_year, year, by_2024, by_2025):
    found = [covers(survey_year, year, method_named(name, 2021)) for name in ("pip-2024", "pip-2025")]
    assert found == [by_2024, by_2025]


@pytest.mark.parametrize(("release", "first"), [("20160630", 2015), ("20160701", 2016)])
def test_last_years_growth_is_a_forecast_until_july(world, release, first):
    world.set_config("release", release)
    assert terms_of(open_project(world.root)).projected_from == first
    world.run()
    kinds = [total(world, "STH", year).estimate_type for year in (2014, 2015, 2016)]
    assert kinds == ["actual", "nowcast" if first == 2015 else "projection", "nowcast"]


@pytest.mark.parametrize(("method", "groups"), [("pip-2024", ["OLD", "WLD"]), ("pip-2025", ["NEW", "WLD"])])
def test_each_method_has_its_column_of_regions(world, method, groups):
    header = ["country_code", "region", "region_code", "regionpcn", "regionpcn_code"]
    rows = [[code, "New", "NEW", "Old", "OLD"] for code in world.regions]
    write_csv(world.root / "auxiliary" / "country_list.csv", [header, *rows])
    world.set_config("lineup.method", method)
    world.run()
    totals = Workspace(world.root).totals(years=2010)
    assert (totals.group.tolist(), totals.group_name[0]) == (groups, groups[0].title())
    assert set(Workspace(world.root).estimates().region_code) == {groups[0]}


def test_pips_newest_layouts_give_the_same_figures(world):
    before, folder = Workspace(world.root).totals(), world.root / "auxiliary"
    for name, values in (("gdp", world.tables.gdp), ("pop", world.tables.pop)):
        for old in folder.glob(f"{name}.*"):
            old.unlink()
        rows = [[code, level, year, value] for (code, year, level), value in values.items()]
        write_csv(folder / f"{name}.csv", [["country_code", "data_level", "year", "value"], *rows])
    rows = [[code, year + 2, year, "High income", "Low income"] for code in world.regions for year in YEARS]
    header = ["code", "year_fiscal", "year_data", "incgroup_current", "incgroup_historical"]
    write_csv(folder / "income_groups.csv", [header, *rows])
    assert world.run().outcome == "no_work"
    assert Workspace(world.root).totals().equals(before)


def test_a_region_that_no_economy_has_is_an_error(world):
    world.set_config("lineup", {"method": "pip-2022"})
    assert world.run().outcome == "success"
    world.set_pce("XAA", 2010, 500)
    done = command(world.root, "run", "--json")
    assert done.status == 3
    assert "the means of SSA follow GDP, but no economy of country_list.csv is in that region" in done.out


@pytest.mark.parametrize(
    ("pair", "words"),
    [((1.4, ""), "t1_qf is blank"), ((1.4, 35), "not between 0 and 1"), ((1400, 0.4), "not the logarithm")],
)
def test_a_faulty_coefficient_stops_the_run(world, pair, words):
    world.write_models(MODELS | {("XAC", 2012): pair})
    with pytest.raises(TableError, match=f"row 4: .*{words}"):
        world.run()


def test_a_mistyped_code_stops_the_totals(world):
    world.write_models({("XCA", year): pair for (_, year), pair in MODELS.items()})
    assert [each.error_type for each in world.run().failures] == ["mistyped_country"]


def test_a_release_keeps_its_contract_and_gives_another_line_from_its_public_part(world, monkeypatch):
    world.set_config("estimates.min_households", 10)
    world.run()
    assert command(world.root, "release", "freeze").status == 0
    [folder] = (world.root / "releases").glob("2*")
    assert Workspace(world.root).test_release().passed
    exact = total(world, "WLD", 2012, lines=3).headcount
    assert '"floor_adds":0.0' in (text := (folder / "public" / "world.json").read_text("utf-8"))
    assert text.count('"floor_adds"') == text.count('"floor_adds":0.0,')

    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700)
    shutil.rmtree(folder / "microdata")
    assert total(world, "WLD", 2012, lines=3, release=folder.name).headcount == pytest.approx(
        exact, abs=0.003
    )
    monkeypatch.chdir(folder / "public")
    exec(RECIPE.replace("2019", "2012"), found := {})
    assert found["world"] == pytest.approx(exact, abs=0.003)


def test_a_model_that_has_gone_blocks_the_next_release(world):
    for step in ("freeze", "promote"):
        assert command(world.root, "release", step).status == 0
    world.write_models({key: pair for key, pair in MODELS.items() if key[1] != 2012})
    world.set_config("release", "20230101")
    world.run()
    assert "model_gone" in [each.code for each in Workspace(world.root).check_release().blocking]
