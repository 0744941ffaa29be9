"""In 2016 the north is (250,000 + 600,000) / 4,000,000 poor, of 5,000,000, and the south has 200,000 poor."""

import shutil
import subprocess
import sys

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import even_records, survey_id

POOR = 1_062_500 + 200_000
LATEST = survey_id("XAA", 2016)


@pytest.fixture
def world(world_once, tmp_path):
    return world_once.copy(tmp_path / "world")


def in_2016(diff, group="WLD"):
    (total,) = (t for t in diff.totals if (t.group, t.reporting_year) == (group, 2016))
    return total


def confirmed(world, prediction):
    """The world in 2016, once a run has given what was predicted and every total adds up."""
    workspace = Workspace(world.root)
    workspace.run()
    real = workspace.diff()
    assert prediction.totals == real.totals
    assert_adds_up(real)
    return in_2016(real)


def assert_adds_up(diff):
    for total in diff.totals:
        assert sum(total.causes.values()) == sum(total.countries.values()) == total.new - total.old
        assert "code" not in total.causes


def after_tables(world):
    return confirmed(world, Workspace(world.root).what_if(world.root / "auxiliary"))


def test_a_withheld_survey_is_a_decision(world):
    workspace = Workspace(world.root)
    prediction = workspace.what_if(withhold=[LATEST])
    workspace.decide(LATEST, "withhold", reason="Embargo")
    total = confirmed(world, prediction)
    # XAA falls back on 2010, with 250,000 more poor, and passes a quarter as many on to XAC.
    assert (total.old, total.causes, total.countries) == (POOR, {"decision": 312_500}, {"XAA": 312_500})


def test_growth_is_national_accounts(world):
    world.set_gdp("XAB", 2016, 1250)
    prediction = Workspace(world.root).what_if(world.root / "auxiliary")
    total = confirmed(world, prediction)
    assert total.causes == {"national_accounts": -150_000}  # From 20% to 16% of 3,000,000, times 5/4.
    assert [(each.old, each.new) for each in prediction.world.countries[0].inputs] == [(1000, 1250)]
    assert {each.reporting_year for each in prediction.totals} == {2016}


def test_two_causes_in_one_country_share_their_interaction(world):
    world.set_gdp("XAB", 2016, 2000)
    world.set_cpi(survey_id("XAB", 2014), 2.5)
    # XAB's 20% becomes 10% by growth alone, 50% by prices alone and 25% by both. A point is 37,500 people.
    assert after_tables(world).causes == {"cpi": 22.5 * 37_500, "national_accounts": -17.5 * 37_500}


def test_the_population_of_a_country_without_data(world):
    world.set_pop("XAC", 2016, 2_000_000)
    total = after_tables(world)
    assert (total.causes, total.countries) == ({"population": 212_500}, {"XAC": 212_500})


def test_a_country_that_changes_region(world):
    world.regions["XAC"] = "STH"
    world.write_countries()
    total = after_tables(world)
    assert (total.causes, total.countries) == ({"classification": -112_500}, {"XAC": -112_500})


def test_a_candidate_survey_file(world, tmp_path):
    name = survey_id("XAD", 2011, version=2)
    even_records(name, 5).to_stata(file := tmp_path / f"{name}.dta", write_index=False, version=118)
    prediction = Workspace(world.root).what_if(surveys=file)
    shutil.copy(file, world.root / "surveys")
    total = confirmed(world, prediction)
    assert (total.causes, total.countries) == ({"survey": 600_000}, {"XAD": 600_000})  # From 10% to 40%.


def test_a_candidate_method(world):
    world.set_gdp("XAD", 2016, 2000)
    Workspace(world.root).run()
    prediction = Workspace(world.root).what_if(method="pip-2024")
    world.set_config("lineup.method", "pip-2024")
    # Consumption now grows by 70%, so that six of XAD's 100 households are poor, where five were.
    assert confirmed(world, prediction).causes == {"method": 20_000}


def test_the_screen_opens_with_the_world(world):
    shown = command(world.root, "what-if", "--withhold", LATEST, "--years", "2016").out
    assert shown.index("1,262,500 -> 1,575,000") < shown.index("XAA_2016_HBS_CON_GPWG")
    assert "Rests on   XAA_2010_HBS_CON_GPWG" in shown


@pytest.mark.thorough
@pytest.mark.timeout(1800)
def test_on_the_published_world(shared, tmp_path):
    subprocess.run([sys.executable, shared / "tools/make_world.py", tmp_path], check=True)
    with (tmp_path / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write("lineup: {method: pip-2022, years: 1981-2019}\n")
    workspace = Workspace(tmp_path)
    workspace.run()
    held = [file.stem for file in (tmp_path / "surveys").glob("IND_*_CPHS_*")]
    total = workspace.what_if(withhold=held, years=2019).world.total
    assert total.new - total.old == pytest.approx(-78e6, abs=1e6)
    assert (list(total.causes), list(total.countries)) == (["decision"], ["IND"])

    prediction = workspace.what_if(shared / "data/auxiliary-2023")
    for table in (shared / "data/auxiliary-2023").glob("*.csv"):
        shutil.copyfile(table, tmp_path / "auxiliary" / table.name)
    workspace.run(allow_retirements=True)
    real = workspace.diff()
    assert real.totals and (prediction.totals, prediction.world) == (real.totals, real.world)
    assert_adds_up(real)
