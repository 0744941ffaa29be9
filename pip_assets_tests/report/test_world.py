"""The world's section, on a small world whose figures are worked out by hand.

In 2016 XAA has 250,000 poor and XAB 600,000. Their region has a quarter more people than the two, and so
1,062,500. The other region has 200,000.
"""

import re
from types import SimpleNamespace

import pytest

from pip_assets import Workspace
from pip_assets.analysis.diff.changes import TotalChange
from pip_assets.report.waterfall import moves_of, waterfall
from pip_assets_tests.report.conftest import opened
from pip_assets_tests.report.story import MARKUP
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import small_world, survey_id

MINUS = "\N{MINUS SIGN}"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """With two years of nowcasts, just after a release without any, and after a revision."""
    folder = tmp_path_factory.mktemp("world")
    world = small_world(folder / "workspace")
    world.set_config("workers", 0)
    world.set_config("lineup.projected_from", 2015)
    world.add_economy("XAE", MARKUP, 700_000, income_group="HIC")
    Workspace(world.root).run()
    first = Workspace(world.root).report(folder / "first.html")
    world.set_config("lineup.projected_from", 2017)
    Workspace(world.root).run()
    frozen = command(world.root, "release", "freeze")
    assert frozen.status == 0, frozen
    world.set_config("release", "20230328")
    same = Workspace(world.root).report(folder / "same.html")
    world.set_cpi(survey_id("XAB", 2014), 1.25)
    world.set_cpi(survey_id("XAA", 2010), 2.0)
    Workspace(world.root).run()
    return {"first": first, "same": same, "revised": Workspace(world.root).report()}


@pytest.fixture
def first(browser_page, reports):
    yield from opened(browser_page, reports["first"])


@pytest.fixture
def same(browser_page, reports):
    yield from opened(browser_page, reports["same"])


@pytest.fixture
def revised(browser_page, reports):
    yield from opened(browser_page, reports["revised"])


def cells(page, selector):
    return page.locator(selector).evaluate_all(
        "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()).filter(Boolean))"
    )


def blocks(page, year):
    """The tip and the box of each part of a year's bar."""
    found = page.locator(".plot rect", has_text=f", {year}:").all()
    return {
        each.text_content(): each.evaluate("e => (({y, height}) => ({y, height}))(e.getBBox())")
        for each in found
    }


def test_a_workspace_without_a_line_up_has_no_such_section(page):
    assert page.locator("#world, [href='#world']").count() == 0


def test_the_headline_is_the_last_actual_year(first):
    # XAA has a third of its people poor in 2014, and the region without a survey adds a tenth.
    assert (
        first.inner_text(".headline").strip() == "1.5 million people lived on less than $2.00 a day in 2014."
    )
    assert "19.5% of the world" in first.inner_text("#world")
    assert "a nowcast if it rests on forecast growth" in first.inner_text("#world")
    assert "quoted" not in first.text_content("#world")
    assert first.locator("#world-change").count() == 0
    assert "withheld" not in first.text_content("#world").lower()


def test_regions_are_stacked_in_proportion_up_to_the_world(first):
    bar = blocks(first, 2016)
    assert list(bar) == [
        "NTH, 2016: 1.1 million, nowcast",
        "STH, 2016: 200,000, nowcast",
        "Regions without data, 2016: 126,250, nowcast",
    ]
    north, south, rest = bar.values()
    height = first.locator(".plot svg").bounding_box()["height"]
    assert first.locator(".plot .levels").all_text_contents()[-1] == "2 m"
    assert north["y"] + north["height"] == pytest.approx(height, abs=0.1)
    assert south["y"] + south["height"] == pytest.approx(north["y"], abs=0.1)
    assert rest["y"] == pytest.approx(height * (1 - 1_388_750 / 2e6), abs=0.1)


def test_projections_and_nowcasts_are_hatched_and_marked_in_the_tables(first):
    marked = first.locator(".plot rect", has_text=re.compile("projection|nowcast")).count()
    assert 0 < marked == first.locator(".plot .hatched").count()
    assert first.locator(".plot .dagger").count() == 1  # Only in 2010 is less than half of the world covered.
    poor, coverage = cells(first, "#world > .data tbody tr"), cells(first, "#world-coverage tbody tr")
    assert poor[0] == ["2016 nowcast", "1.39", "1.06", "0.20", "n/a", "0.13"]
    assert poor[-1][:2] == ["2010", "†1.73"]
    assert coverage[0] == ["2016 nowcast", "51.9", "80.0", "0.0", "0.0", "57.1"]


def test_a_regions_name_stays_text(first):
    assert MARKUP.lower() in first.inner_text("#world-trend .legend").lower()
    assert first.locator("img").count() == 0


def test_an_unmoved_world_says_so_and_stays_out_of_the_verdict(same):
    assert "has not moved" in same.inner_text("#world-change")
    assert "The world has" not in same.inner_text("#verdict")


def test_the_waterfall_leads_from_the_old_number_to_the_new(revised):
    # XAB's rate goes from 20% to 25%: 150,000 people, and a quarter more in its region. XAE adds a tenth.
    by_country = [["Land of XAB", "+187,500"], ["Land of XAE", "+18,750"]]
    for table, steps in enumerate(([["CPI", "+206,250"]], by_country), 1):
        assert cells(revised, f".waterfall:visible .steps:nth-child({table}) tr") == [
            ["Last release", "1,388,750"],
            *steps,
            ["This release", "1,595,000"],
        ]
    assert "CPI XAB HBS 2014" in revised.inner_text("#world-change .group")


def test_the_verdict_names_a_large_move_and_leads_to_it(revised):
    assert "206,250 more people below $2.00 in 2016" in revised.inner_text(".verdict")
    revised.get_by_role("link", name="See why").click()
    assert revised.evaluate("document.activeElement.id") == "world-change"


def test_the_keyboard_reaches_the_year_that_moved_most_and_the_tables(revised):
    revised.focus("[name=world-year]:checked")
    revised.keyboard.press("ArrowRight")
    assert "in 2011" in revised.inner_text(".waterfall:visible")
    rows = cells(revised, ".waterfall:visible .steps:nth-child(2) tr")
    old, *steps, new = (int(row[-1].replace(",", "").replace(MINUS, "-")) for row in rows)
    assert (len(steps), old + sum(steps)) == (3, new)
    revised.focus("#world-coverage summary")
    revised.keyboard.press("Enter")
    revised.keyboard.press("Tab")
    assert revised.evaluate("document.activeElement.querySelector('table').checkVisibility()")


def test_paper_has_both_waterfalls(revised):
    revised.emulate_media(media="print")
    assert revised.locator(".waterfall:visible").count() == 2


def test_a_phone_needs_no_sideways_scrolling(revised):
    revised.set_viewport_size({"width": 390, "height": 800})
    revised.evaluate("document.querySelectorAll('#world details').forEach((each) => each.open = true)")
    assert revised.evaluate("document.documentElement.scrollWidth") == 390
    assert all(text.bounding_box()["x"] >= 0 for text in revised.locator("#world text").all())


def test_text_and_hatching_follow_forced_colours(first):
    first.emulate_media(forced_colors="active")
    style = "(e, name) => getComputedStyle(e)[name]"
    assert first.locator(".plot text").first.evaluate(style, "fill") == first.locator("body").evaluate(
        style, "color"
    )
    assert "#hatch" in first.locator(".plot .hatched").first.evaluate(style, "fill")


def change_of(causes, countries, year=2019):
    return TotalChange(
        group="WLD",
        reporting_year=year,
        poverty_line=2.15,
        old=10_000,
        new=10_000 + sum(causes.values()),
        causes=causes,
        countries=countries,
        old_poverty_line=2.15,
        old_headcount=0.1,
        new_headcount=0.1,
        was_withheld=False,
        withheld=False,
    )


def test_steps_that_pull_both_ways_share_one_scale():
    fall = waterfall(
        change_of({"cpi": -300, "ppp": 100}, {"XAA": -400, "XAB": 200}), {"XAA": "A", "XAB": "B"}
    )
    assert fall.by_cause == [("CPI", -300, 100, 25), ("PPP", 100, 25, 50)]
    assert fall.by_country == [("A", -400, 100, 0), ("B", 200, 0, 50)]


def test_the_smaller_countries_are_one_step():
    countries = {f"X{at:02}": 12 - at for at in range(12)}
    fall = waterfall(change_of({"cpi": 78}, countries), {code: code for code in countries})
    assert fall.by_country[-1][:2] == ("4 other countries", 4 + 3 + 2 + 1)
    assert sum(step.people for step in fall.by_country) == 78


@pytest.mark.parametrize(("people", "is_large"), [(99, False), (100, True), (-100, True)])
def test_a_move_is_large_from_one_per_cent(people, is_large):
    assert waterfall(change_of({"cpi": people}, {"XAA": people}), {}).is_large is is_large


@pytest.mark.parametrize(("latest", "years"), [(5, [2010, 2019]), (200, [2019, 2010]), (900, [2019])])
def test_the_year_shown_first_is_the_latest_unless_only_another_moved_much(latest, years):
    totals = [change_of({"cpi": n}, {"XAA": n}, year) for n, year in ((-500, 2010), (latest, 2019))]
    lead = SimpleNamespace(total=totals[1])
    diff = SimpleNamespace(world=lead, totals=totals, findings=[])
    world = SimpleNamespace(economies={}, terms=SimpleNamespace(years=range(2010, 2020)))
    assert [fall.total.reporting_year for fall in moves_of(diff, world, world).falls] == years
