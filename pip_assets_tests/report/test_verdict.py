"""The report never reassures wrongly, and says what to do."""

import re
import shlex
import shutil

import pytest

from pip_assets import Workspace
from pip_assets.model.release_check import GATES, GateSummary
from pip_assets_tests.report.mishaps import MISSING, WRONG
from pip_assets_tests.report.story import survey
from pip_assets_tests.support.command import command


@pytest.fixture(scope="module")
def check(mishaps):
    return command(mishaps.root, "release", "check", "--json").json


@pytest.fixture(scope="module")
def rates(mishaps):
    """The wrong output's poverty rate in the last release and now."""
    changed = command(mishaps.root, "diff", "20220909_2017_TEST", "current", "--json").json["changed"]
    change = next(c for c in changed if (c["pip_id"], c["measure"]) == (WRONG, "headcount"))
    return f"{change['old']:.1%}", f"{change['new']:.1%}"


def test_a_gate_that_found_something_says_what_and_links_to_it(alarming, check):
    for gate in check["gates"]:
        line = alarming.locator(".gates li", has_text=f"{gate['gate'].capitalize()}.")
        total = gate["blocking"] + gate["waived"] + gate["warnings"]
        assert (gate["claim"].replace("`", "") in line.inner_text()) == (gate["applies"] and not total)
        assert sum(map(int, re.findall(r"\((\d+)\)", line.inner_text()))) == total
    alarming.locator(".gates").get_by_role("link", name="Duplicate data").click()
    assert alarming.locator("#findings li:visible", has_text="the same welfare data").count() >= 2


def test_a_gates_statement_is_its_claim_only_when_it_found_nothing():
    claim = GATES["plausibility"]
    assert GateSummary("plausibility", claim, True, 0, 0, 0).statement == claim
    assert GateSummary("plausibility", claim, True, 0, 1, 55).statement == (
        "It found 1 waived blocker, 55 warnings."
    )


def test_a_unit_error_is_in_the_verdict_first_of_the_findings_and_beside_its_figure(alarming, rates):
    assert f"Thailand 2019: {rates[0]} → {rates[1]} poor" in alarming.inner_text("div.verdict")
    assert "unit error" in alarming.locator("#findings summary").first.inner_text()
    card = alarming.locator("#country-THA")
    assert {each.get_attribute("data-in") for each in alarming.locator(".card").all()[:2]} == {"THA", "XAD"}
    assert re.search(f"{rates[1]} in 2019.*unit error", card.locator("figcaption").first.inner_text())
    assert "unit error" in alarming.locator(".mover:visible", has_text="Thailand").inner_text()
    card.locator("summary").click()
    assert "monthly amounts" in card.locator("tr", has_text=rates[1]).inner_text()


def test_every_warning_of_a_gate_about_an_output_is_in_that_outputs_row(alarming, check):
    about = [f for f in check["findings"] if f["subject"] in check["included"] and f["severity"] != "note"]
    assert {f["code"] for f in about} >= {"duplicate_data", "few_households", "mean_off_by_12"}
    for subject in {finding["subject"] for finding in about}:
        row = alarming.locator(f"#country-{subject[:3]} tr:has(td:text-is('{subject[4:8]}'))")
        assert row.locator("p .tag").count() >= sum(f["subject"] == subject for f in about)


def test_a_release_that_goes_with_a_waived_unit_error_says_so(alarming, mishaps, rates, tmp_path):
    workspace = Workspace(shutil.copytree(mishaps.root, tmp_path / "copy"))
    for gate in ("complete", "continuity", "plausibility"):
        workspace.waive(gate, reason="In a hurry", who="ana")
    alarming.goto(workspace.report().as_uri())
    assert alarming.inner_text("h2") == "This release can go, but with 4 figures that look wrong"
    assert rates[1] in alarming.inner_text("div.verdict")
    assert GATES["plausibility"] not in alarming.inner_text("#verdict")


def test_a_blockers_commands_are_copied_and_settle_it(alarming, mishaps, check, tmp_path):
    [finding] = [f for f in check["findings"] if f["subject"] == WRONG and f["blocks"]]
    row = alarming.locator("#verdict li", has_text=WRONG)
    assert row.locator(".command code").all_inner_texts() == finding["remedies"]
    row.get_by_role("button", name="Copy").last.click()
    row.get_by_role("button", name="Copied").wait_for()
    alarming.press("#search", "ControlOrMeta+V")
    root = shutil.copytree(mishaps.root, tmp_path / "copy")
    for text in (alarming.input_value("#search"), alarming.inner_text("li:has-text('To waive all') code")):
        assert command(root, *shlex.split(text.replace("...", "Checked"))[1:]).status == 0
    left = {finding.subject for finding in Workspace(root).check_release().blocking}
    assert left == {f"{name}_HBS_CON_GPWG" for name in ("SOM_2017", "THA_2015", "XAD_2015", "XAD_2016")}


def test_decisions_are_shown_and_a_withheld_survey_is_marked(alarming):
    decisions = alarming.locator("#decisions li")
    assert re.search(
        r"In force Withheld by ana on \S+: Agreed. New since",
        decisions.filter(has_text=survey("XAW_2018")).inner_text(),
    )
    assert "Pinned by ana" in decisions.filter(has_text=survey("XAW_2015")).inner_text()
    assert "2018: Withheld" in alarming.inner_text("#country-XAW")
    assert alarming.locator("#changes li", has_text="XAW_2018").locator(".tag").inner_text() == "Withheld"


def test_an_urban_survey_is_marked_wherever_its_figure_is(alarming):
    assert "Urban only" in alarming.inner_text("#country-ARG figcaption")
    assert "Urban only" in alarming.inner_text(".mover[data-in=ARG]:visible")
    assert "Urban only" in alarming.text_content("#every-change [data-in=ARG]")
    assert "only" not in alarming.inner_text("#country-XAR figcaption")


def test_no_figure_of_too_few_households_is_there_old_new_or_in_a_message(alarming, mishaps):
    html = mishaps.report.read_text("utf-8").replace(",", "")
    dollars = [float(text) for text in re.findall(r"\$(\d+\.\d+|\d{3,})", html)]
    for mean in mishaps.small_means:
        assert [value for value in dollars if value == pytest.approx(mean, rel=0.002)] == []
    assert "weights add up" not in " ".join(alarming.locator("li:has-text('THA_2015')").all_text_contents())
    assert alarming.locator("#changes [data-in=XAG]").count() == 0
    assert "fewer than 4 households" in alarming.text_content("#country-THA tr:has(td:text-is('2015'))")


def test_counts_agree_and_nothing_is_listed_twice(alarming, check):
    assert sum(f["code"] == "missing" for f in check["findings"]) == len(MISSING)
    assert sum(each["status"] == "missing" for each in check["expected"]) == len(MISSING) + 1
    assert f"Missing ({len(MISSING)})" in alarming.inner_text("#coverage .legend")
    rows = alarming.locator("#findings li, #run li").all_text_contents()
    assert len(rows) == len(set(rows)) == int(alarming.inner_text(".totals a[href='#findings'] b"))


def test_a_column_with_too_many_missing_values_is_one_finding(page):
    rows = page.locator("#findings [data-source=validation] li", has_text=survey("XAE_2019"))
    assert rows.filter(has_text="welfare is missing").count() == 1


def test_people_are_whole(alarming):
    totals = alarming.locator("[data-view=people] .total").all_inner_texts()
    assert alarming.is_visible("[data-view=people] [data-in=XAT]")
    assert [text for text in totals if not re.fullmatch(r"\W[\d,]+|\W[\d.]+ (m|bn)", text)] == []
