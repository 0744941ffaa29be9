"""What the report says of a rename, a decision and a moved poverty rate."""

import re

import pytest

from pip_assets_tests.release.gates.released import OTHERS, OUTPUT, V1, V2


@pytest.fixture(scope="module")
def site(released_once, tmp_path_factory):
    site = released_once.copy(tmp_path_factory.mktemp("changes"))
    site.set_config("estimates.lines", 6.85)
    site.add_survey(V2, site.surveys[V1].assign(welfare=lambda table: table.welfare**1.5 / 120))
    site.release("20240101")
    site.workspace.decide(V1, "use", reason="The weights are wrong", author="ana")
    site.workspace.decide(OTHERS[0], "withhold", reason="Embargo", author="ana")
    site.add_survey(OTHERS[1].replace("HBS", "LSMS"), site.surveys[OTHERS[1]])
    site.remove_survey(OTHERS[1])
    site.remove_pfw(OTHERS[1])
    site.add_survey(V1.replace("2018", "2020"))
    site.workspace.run()
    site.report = site.workspace.report()
    return site


@pytest.fixture
def changes(browser_page, site):
    browser_page.goto(site.report.as_uri())
    return browser_page.locator("#changes")


def test_a_rename_is_listed_as_one(changes):
    renamed = changes.locator("details", has_text="Renamed").text_content()
    assert "XAA_2016_LSMS_CON_GPWG" in renamed and "It was XAA_2016_HBS_CON_GPWG." in renamed


def test_what_came_or_went_has_its_cause(changes):
    assert "Cause: Decision." in changes.locator("li", has_text="XAA_2014").text_content()
    assert "Cause: Survey data." in changes.locator("li", has_text="XAA_2020").text_content()


def test_a_moved_rate_has_its_decision_and_its_growth_and_redistribution(changes, site):
    moved = site.workspace.diff("latest", "current", measures="headcount").changed
    [change] = [each for each in moved if each.pip_id == OUTPUT]
    text = changes.locator(".ranking[data-view=headcount] .mover", has_text=OUTPUT).text_content()
    assert "pinned by ana" in text and "The weights are wrong" in text
    parts = re.search(r"Growth (\S+) pp, redistribution (\S+) pp", text.replace("\N{MINUS SIGN}", "-"))
    assert change.growth != change.redistribution
    assert [float(part) / 100 for part in parts.groups()] == pytest.approx(
        [change.growth, change.redistribution], rel=0.005
    )
