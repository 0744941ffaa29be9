"""Against the tables that PIP published, in workspaces built from its own inputs."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command_process

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(3600)]


def built(shared, root, tool, settings=""):
    subprocess.run([sys.executable, shared / "tools" / tool, root], check=True, capture_output=True)
    with (root / "pip-assets.yml").open("a", encoding="utf-8") as file:
        file.write(settings)
    assert command_process(root, "run").status == 0
    return root


@pytest.fixture(scope="module")
def of_2022(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("2022") / "workspace"
    return built(shared, root, "make_world.py", "lineup: {method: pip-2022, years: 1981-2019}\n")


@pytest.fixture(scope="module")
def of_2026(shared, tmp_path_factory):
    return built(shared, tmp_path_factory.mktemp("2026") / "workspace", "make_world_2026.py")


@pytest.mark.parametrize(
    ("name", "matched", "only_ours"),
    [("world/survey_means", 2209, 0), ("published/survey_means", 2194, 15), ("world/lineup_means", 8746, 0)],
)
def test_every_mean_of_2022_matches(shared, of_2022, name, matched, only_ours):
    ended = command_process(of_2022, "compare", shared / "data" / f"{name}.csv", "--json")
    found = ended.json
    assert (ended.status, found["matched"], found["differing"], found["only_theirs"]) == (0, matched, [], [])
    assert len(found["only_ours"]) == only_ours


@pytest.mark.parametrize(
    ("name", "rows"), [("api/pip-20220909.csv.gz", 2205), ("world/regional_poverty.csv", 2097)]
)
def test_every_row_of_a_reply_pairs_and_has_its_mean(shared, of_2022, name, rows):
    """The distributions here are PIP's bins, so the other measures are only close."""
    found = Workspace(of_2022).compare(shared / "data" / name)
    assert (found.measures["mean_ppp"].compared, found.measures["mean_ppp"].differing) == (rows, 0)
    assert found.measures["headcount"].largest < 0.01
    assert {each.likely_cause for each in found.differing} == {None}


def scale(path, rows, column, factor):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    chosen = table.eval(rows)
    assert chosen.sum() == 1
    table.loc[chosen, column] = repr(float(table.loc[chosen, column].iloc[0]) * factor)
    table.to_csv(path, index=False)


def set_populations(root, rows):
    """`spop` takes the place of `pop` for these."""
    path = root / "auxiliary" / "spop.csv"
    names = {"country_code": "country_code", "reporting_level": "data_level", "reporting_year": "year"}
    rows.rename(columns=names | {"reporting_pop": "value"})[[*names.values(), "value"]].to_csv(
        path, index=False
    )


def test_a_changed_cpi_ppp_and_population_name_exactly_their_rows(shared, of_2022, tmp_path):
    root = shutil.copytree(of_2022, tmp_path / "workspace")
    file = shared / "data" / "world" / "survey_means.csv"
    scale(
        root / "auxiliary" / "cpi.csv",
        "code == 'CHN' and ref_year == '2016' and cpi_data_level == '0'",
        "cpi2017",
        1.03,
    )
    scale(root / "auxiliary" / "ppp.csv", "code == 'GHA'", "ppp_2017_v1_v2", 0.98)
    means = pd.read_csv(file)
    # The table's own populations stand in for those that spop had.
    people = means.drop_duplicates(["country_code", "reporting_year", "reporting_level"]).copy()
    people.loc[
        people.eval("country_code == 'IND' and reporting_year == 2011 and reporting_level == 'urban'"),
        "reporting_pop",
    ] += 1e6
    set_populations(root, people)
    command_process(root, "run")

    found = Workspace(root).compare(file)
    ghana = means[means.country_code == "GHA"].reporting_year
    expected = {
        *(("GHA", year, "national", measure, "ppp") for year in ghana for measure in ("mean_ppp", "ppp")),
        ("CHN", 2016, "rural", "cpi", "cpi"),
        ("CHN", 2016, "rural", "mean_ppp", "cpi"),
        ("CHN", 2016, "national", "mean_ppp", "cpi"),
        ("IND", 2011, "urban", "population", "population"),
        ("IND", 2011, "national", "mean_ppp", "population"),
        ("IND", 2011, "national", "mean_lcu", "population"),
    }
    assert {
        (each.country_code, each.reporting_year, each.reporting_level, each.measure, each.likely_cause)
        for each in found.differing
    } == expected
    assert found.matched == 2209 - len(ghana) - 4


def test_the_means_of_2026_match_but_for_the_populations_that_pool_them(shared, of_2026, tmp_path):
    """PIP's survey rows have other populations than its line-up, from which the workspace has them."""
    file = shared / "data" / "world-2026" / "surveys.csv.gz"
    published = pd.read_csv(file)
    pooled = published[published.distribution_type == "synthetic"]
    found = Workspace(of_2026).compare(file)
    means = [each for each in found.differing if each.measure == "mean_ppp"]
    assert (found.measures["mean_ppp"].compared, found.only_ours, found.only_theirs) == (2584, [], [])
    assert [(each.row - 2, each.likely_cause) for each in means] == [
        (at, "population") for at in pooled.index
    ]

    root = shutil.copytree(of_2026, tmp_path / "workspace")
    set_populations(root, published.drop_duplicates(["country_code", "reporting_year", "reporting_level"]))
    command_process(root, "run")
    tallies = Workspace(root).compare(file).measures
    assert (tallies["mean_ppp"].compared, tallies["mean_ppp"].differing) == (2584, 0)
    assert [tallies[name].differing for name in ("cpi", "ppp", "population")] == [0, 0, 0]
