"""What the page says, read in Chromium."""

import re

import pytest

from pip_assets_tests.report.story import FROZEN, survey
from pip_assets_tests.support.command import command


def shown(page, selector):
    return page.locator(f"{selector}:visible").all_inner_texts()


def test_it_leads_with_the_verdict_and_every_gate_that_blocks(page, story):
    blocking = [f for f in command(story.root, "release", "check", "--json").json["findings"] if f["blocks"]]
    assert {f["gate"] for f in blocking} >= {"current", "complete", "admissible", "continuity"}
    assert shown(page, "h2") == [
        *("This release cannot go yet", "Coverage", "The last run"),
        *("Findings", "Trends", "Changes since the last release"),
    ]
    verdict = page.inner_text("#verdict")
    assert f"blocked by {len(blocking)} findings" in verdict
    assert all(finding["subject"] in verdict for finding in blocking)
    assert survey("XAE_2019") in verdict
    assert "Given by Release manager" in verdict


def test_the_frozen_release_holds_its_own_report(page, story):
    page.goto((story.root / "releases" / FROZEN / "public" / "report.html").as_uri())
    assert shown(page, "h2")[0] == "This release can go"
    assert "6 of 6" in page.inner_text(".totals")
    assert "There is no earlier release" in page.inner_text("#changes")


def test_the_grid_has_each_survey_under_its_year(page):
    cells = page.evaluate("""() => [...document.querySelectorAll('.grid td[class]')].map((cell) => [
        `${cell.parentNode.dataset.in} ${cell.closest('table').rows[0].cells[cell.cellIndex].textContent}`,
        cell.className])""")
    assert dict(cells) == {
        **{"XAA 2010": "in", "XAA 2012": "changed", "XAA 2014": "in", "XAA 2016": "in"},
        **{"XAA 2018": "missing", "XAA 2020": "excused", "XAB 2015": "changed", "XAD 2019": "new"},
        **{"XAE 2019": "withheld", "XAF 2019": "failed", "XTU 2024": "new"},
    }


def test_the_last_run_shows_its_failure_and_the_control_that_it_lowered(page):
    assert survey("XAF_2019") in page.inner_text("#run")
    assert "Below" in page.inner_text("#run tr:has-text('corrupt-files')")
    assert "Partial" in page.inner_text("#run tr:has-text('Validate')")


def test_findings_are_filtered_by_source_severity_and_words(page):
    page.select_option("#source", "validation")
    page.select_option("#severity", "error")
    assert shown(page, "#findings .id") == [survey("XAE_2019")]
    assert "welfare is missing in 10 of 20 rows" in page.inner_text("#findings")
    page.select_option("#source", "")
    page.select_option("#severity", "")
    page.fill("#search", "xaa_2018 EXPECTED")
    assert shown(page, "#findings .id") == ["XAA_2018_HBS"]
    page.fill("#search", "no such thing")
    assert shown(page, "#findings .group") == []
    assert page.inner_text("#found") == "No finding matches."
    page.fill("#search", "")
    page.select_option("#source", "plausibility")
    assert "XAA_2012_HBS_CON_GPWG" in shown(page, "#findings .id")


def test_a_region_narrows_every_section_but_hides_no_blocker(page):
    page.select_option("#place", label="North")
    for part in (".grid tr", "#findings li", ".card", ".mover"):
        visible = page.locator(f"{part}[data-in]:visible").evaluate_all("all => all.map((e) => e.dataset.in)")
        assert set(visible) - {""} == {"XAA"}, part
    assert "XAC_2015_HBS_CON_GPWG" in page.inner_text("#verdict")


def test_a_trend_is_cut_where_comparability_changes(page, story):
    page.get_by_role("radio", name="Mean per day").check()
    chart = page.locator("#country-XAA figure:visible")
    lines = [line.get_attribute("points").split() for line in chart.locator("polyline").all()]
    assert [len(line) for line in lines] == [2, 2]
    end, start = (float(point.split(",")[0]) for point in (lines[0][-1], lines[1][0]))
    assert end < float(re.fullmatch(r"M([\d.]+) \S+", chart.locator(".break").get_attribute("d"))[1]) < start
    assert f"${story.expected_mean_ppp('XAA_2016_HBS_CON_GPWG'):.2f} in 2016" in chart.inner_text()


def test_a_change_is_drawn_by_cause(page, story):
    page.locator("#changes").get_by_role("radio", name="Mean").check()
    movers = page.locator(".mover:visible")
    assert shown(page, ".mover .total") == ["+60.0%", "\N{MINUS SIGN}50.0%"]
    assert f"${story.old_mean:.2f} → ${story.old_mean * 1.6:.2f}" in movers.first.inner_text()
    # Averaged over both orders: the CPI takes (20 + 40) / 2, and the PPP adds (100 + 80) / 2.
    cpi, ppp = (movers.first.locator(f"rect.{cause}").bounding_box() for cause in ("cpi", "ppp"))
    assert ppp["width"] / cpi["width"] == pytest.approx(3, rel=0.01)
    assert cpi["x"] + cpi["width"] == pytest.approx(ppp["x"], abs=1)
    assert {"XAC_2015_HBS_CON_GPWG", "XAD_2019_HBS_INC_GPWG"} <= set(shown(page, "#changes .rows .id"))


def test_the_keyboard_leads_from_the_grid_to_a_countrys_figures(page):
    page.focus(".frame")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    card = page.locator("#country-XAA")
    assert card.evaluate("card => card === document.activeElement")
    assert card.locator("figure:visible").count() == 3
    assert "Not comparable with the survey before" in card.locator("tr", has_text="2014").inner_text()
    assert "The source has no file of it" in card.locator("tr", has_text="2018").inner_text()


@pytest.mark.parametrize("width", [320, 800])
def test_nothing_sticks_out_of_a_narrow_screen(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_paper_gets_the_content_without_the_controls(page):
    page.emulate_media(media="print")
    assert shown(page, "nav") == []
    assert len(shown(page, "h2")) == 6
    assert page.evaluate("getComputedStyle(document.querySelector('.frame')).maxHeight") == "none"


def test_it_can_be_read_where_scripts_are_off(page, story):
    context = page.context.browser.new_context(java_script_enabled=False)
    plain = context.new_page()
    plain.goto(story.report.as_uri())
    assert shown(plain, "select") == []
    plain.get_by_role("radio", name="Gini").first.check()
    assert plain.inner_text("#country-XAA figure:visible").startswith("Gini")
    context.close()
