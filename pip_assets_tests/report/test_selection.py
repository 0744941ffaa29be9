"""A search or a choice of place finds exactly what belongs to it, and a report knows how far it holds."""

import shutil

import pandas as pd
import pytest
from msgspec.structs import replace

from pip_assets import Workspace
from pip_assets.model.release_check import GateFinding
from pip_assets.release.review import review_release
from pip_assets.report import Report
from pip_assets.steps import open_project
from pip_assets_tests.report.conftest import opened
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import survey_table
from pip_assets_tests.support.world_builder import small_world, survey_id

LEFT, ADMITTED, EMBARGOED = (survey_id("XAB", year) for year in (2001, 2002, 2003))


def name_regions(world):
    path, names = (
        world.root / "auxiliary" / "country_list.csv",
        {"NTH": "Northern Lands", "STH": "Southern Seas"},
    )
    table = pd.read_csv(path)
    table.assign(pcn_region=table.pcn_region_code.map(names)).to_csv(path, index=False)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Three surveys are invalid, XAV and XAC each lack a population, and a mean has hardly moved."""
    world = small_world(tmp_path_factory.mktemp("selection") / "workspace")
    world.set_config("workers", 0)
    name_regions(world)
    workspace = Workspace(world.root)
    workspace.run()
    workspace.freeze_release()
    world.set_config("release", "20230328")
    for name in (LEFT, ADMITTED, EMBARGOED):
        table = survey_table(name)
        table.loc[:9, "welfare"] = None
        world.add_survey(name, table)
    world.set_ppp("XAB", 1.0)
    world.set_pop("XAC", 2013, None)
    world.add_economy("XAV", "STH", 100)
    world.set_pop("XAV", 2015, None)
    name_regions(world)
    world.set_cpi(survey_id("XAA", 2010), 1.00001)
    workspace.run()
    workspace.decide(ADMITTED, "admit", reason="The gaps are random", author="ana")
    workspace.decide(EMBARGOED, "withhold", reason="Embargo", author="ana")
    workspace.decide(survey_id("XAB", 2014), "use", reason="The next version is invalid", author="ana")
    workspace.run()
    world.report = workspace.report()
    return world


@pytest.fixture
def report(browser_page, world):
    yield from opened(browser_page, world.report)


def subjects(page, within="#findings"):
    return set(page.locator(f"{within} li:not([hidden]) .id").all_text_contents())


@pytest.mark.parametrize(
    ("word", "surveys"),
    [("invalid", {LEFT, ADMITTED, EMBARGOED}), ("withheld", {LEFT, EMBARGOED}), ("Admitted", {ADMITTED})],
)
def test_a_status_finds_exactly_the_surveys_that_have_it(report, word, surveys):
    report.fill("#search", word)
    assert surveys <= subjects(report)
    assert {name[:8] for name in subjects(report)} == {name[:8] for name in surveys}


def test_a_warning_of_the_line_up_belongs_to_its_country(report):
    report.fill("#search", "Land of XAV")
    assert subjects(report) == {"XAV"}
    report.fill("#search", "")
    for place, is_shown in (("Land of XAA", False), ("Land of XAV", True), ("Southern Seas", True)):
        report.select_option("#place", label=place)
        assert ["XAV" in subjects(report, part) for part in ("#findings", "#world")] == [is_shown] * 2


def test_a_total_that_is_not_given_is_neither_drawn_nor_a_projection(report, world):
    drawn = " ".join(report.locator(".plot title").all_text_contents())
    assert ("2012" in drawn, "2013" in drawn) == (True, False)
    assert "†" not in report.text_content("#world-coverage tr:has(th:text-is('2013'))")
    for words in (("totals", "--years", 2013), ("explain", "WLD", "--year", 2013)):
        shown = command(world.root, *words)
        assert "no total in 2013" in shown.err and "projection" not in shown.out


def test_regions_go_by_their_names(report):
    assert report.locator("#place [data-codes]").all_text_contents() == ["Northern Lands", "Southern Seas"]
    assert "Northern Lands" in report.inner_text("#coverage")


def test_a_change_that_cannot_be_seen_is_only_counted(report):
    assert "was $" not in report.text_content("#country-XAA")
    assert report.locator("#changes [data-in=XAA]").count() == 0
    assert "too small to show" in report.inner_text("#changes")


def test_the_probe_does_not_apply_to_a_trial(report):
    assert report.locator(".gates li", has_text="Probe.").locator(".tag").inner_text() == "Does not apply"


def test_a_new_warning_comes_first_and_one_of_a_region_belongs_to_it(report, world, tmp_path):
    project = open_project(world.root)
    review = review_release(project)
    findings = [
        GateFinding("warning", "odd", "Odd.", gate="continuity", subject=subject, in_last_release=is_known)
        for subject, is_known in (("NTH", True), ("STH", False))
    ]
    page = Report(project, replace(review.check, findings=findings), review.snapshot, review.previous).page()
    (tmp_path / "new.html").write_text(page, "utf-8")
    report.goto((tmp_path / "new.html").as_uri())

    group = report.locator("#findings .group[data-severity=warning]").first
    assert group.locator("li b").all_text_contents() == ["Southern Seas", "Northern Lands"]
    assert group.locator(".tag.new").all_text_contents() == ["1 new", "New"]
    report.locator(".verdict").get_by_role("link", name="1 warning").last.click()
    assert subjects(report) == {"STH"}
    report.fill("#search", "odd")
    report.select_option("#place", "XAA")
    assert subjects(report) == {"NTH"}


def test_a_report_before_the_run_is_out_of_date_and_offers_only_the_run(report, world, tmp_path):
    root = shutil.copytree(world.root, tmp_path / "copy")
    (root / "auxiliary" / "cpi.csv").write_text(
        (root / "auxiliary" / "cpi.csv").read_text().replace("1.00001", "2.5")
    )
    assert "out of date" in command(root, "report").out
    report.goto((root / "report.html").as_uri())

    assert report.inner_text("h2") == "This report is out of date"
    assert set(report.locator(".command code").all_text_contents()) == {"pip-assets run", "pip-assets report"}
    assert "Out of date" in report.inner_text("#changes")
    assert "Out of date" in report.inner_text("#world-change")
    text = report.text_content("main")
    assert [
        words for words in ("figure has changed", "has not moved", "release waive") if words in text
    ] == []
