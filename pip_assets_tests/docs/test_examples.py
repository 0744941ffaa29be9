"""Follows each page that has a `console` block."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.manual import PAGES, README, blocks, example, follow

TUTORIAL, OWN_SURVEY = "tutorial.md", "how-to/bring-in-your-own-survey.md"
NATIONAL = "how-to/reproduce-national-figures.md"
SECOND_RELEASE = ("how-to/adopt-a-revision.md", "how-to/prepare-a-release.md")
OTHERS = [
    page
    for page in PAGES
    if page not in (TUTORIAL, OWN_SURVEY, NATIONAL, *SECOND_RELEASE) and "console" in dict(blocks(page))
]


@pytest.fixture(scope="module")
def after_tutorial(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("tutorial"))
        follow(TUTORIAL)
        return Path.cwd()


@pytest.fixture
def demo(after_tutorial, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(after_tutorial, tmp_path / "demo"))


def test_the_readmes_tour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(None, "demo").status == 0
    follow(README)
    assert Path("releases/latest.txt").read_text() == "20260401_2021_TEST\n"


def test_the_tutorial_ends_in_a_promoted_release(demo):
    assert Path("releases/latest.txt").read_text() == "20260401_2021_TEST\n"
    _, file, _, _, column, _ = example(TUTORIAL, "stata").replace(",", "").split()
    records = pd.read_stata(file)
    assert round((records[column] * records.weight).sum() / records.weight.sum(), 2) == 4.65


def test_a_revision_leads_to_a_second_release(demo):
    for page in SECOND_RELEASE:
        follow(page)
    assert Path("exports/20260901_2021_TEST/public/estimates.csv").is_file()


@pytest.mark.parametrize("page", OTHERS)
def test_a_page_prints_what_it_shows(demo, page):
    follow(page)


def test_a_wrong_line_of_output_is_noticed(demo):
    Path("page.md").write_text("```console\n$ pip-assets plan\nEverything is stale.\n```\n")
    with pytest.raises(AssertionError, match="did not print"):
        follow(Path("page.md").resolve())


def test_a_survey_of_ones_own_gets_the_right_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(OWN_SURVEY)

    for step in ("explore", "scaffold", "ingest", "validate", "status"):
        assert any(f"$ pip-assets dataset {step}" in text for _, text in blocks(OWN_SURVEY))
    (row,) = command(None, "estimates", "--line-lcu", 850, "--json").json
    people = {n: 2 + n % 4 for n in range(1, 201)}
    annual_mean = sum(12 * (20 + n) * size for n, size in people.items()) / 700
    assert round(row["headcount"], 12) == 0.25
    assert round(row["mean_ppp"], 9) == round(annual_mean / 365 / 1.6 / 1.25, 9)
    assert 'licence: "CC BY 4.0"' in Path("datasets/budget24.yml").read_text(encoding="utf-8")


def test_one_file_and_five_commands_give_the_published_rate(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(shared / "data" / "surveys" / "bkf94I.dta", tmp_path)
    follow(NATIONAL)

    typed = "".join(text for kind, text in blocks(NATIONAL) if kind == "console")
    assert (typed.count("$ "), [kind for kind, _ in blocks(NATIONAL)].count("diff")) == (5, 1)
    headline = pd.read_excel("burkina.xlsx", header=3, index_col=0)
    assert round(headline.loc["Poverty rate", "Estimate"], 6) == 0.444565
    # R: svytotal(~I(1 * (exppc < 41099)), svydesign(~psu, strata = ~strata, weights = ~I(weight * size)))
    assert headline.loc["Number of poor"].iloc[:2].tolist() == pytest.approx([4171998.89, 182812.13])
    assert "Subsistence farmer" in Path("burkina.html").read_text(encoding="utf-8")
