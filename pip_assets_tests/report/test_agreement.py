import hashlib
import re

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.model.errors import NotBuiltError
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.report.conftest import opened
from pip_assets_tests.support.their_tables import saved, survey_reply
from pip_assets_tests.support.world_builder import WorldBuilder, survey_id


def page_of(root, table, folder, name="theirs.csv"):
    Workspace(root).compare(saved(table, folder, name), out=folder / "page.html")
    return (folder / "page.html").read_text(encoding="utf-8")


def figures(page):
    """Ours and theirs, in each row that differs."""
    listing = page[page.index('id="differing"') :]
    return re.findall(r'<td class="n">([^<]*)</td><td class="n">([^<]*)</td>', listing)


def test_only_a_whole_agreement_is_green(world_once, tmp_path):
    table = survey_reply()
    page = page_of(world_once.root, table, tmp_path, "a&b.csv")
    assert 'class="verdict passed"' in page
    assert hashlib.sha256((tmp_path / "a&b.csv").read_bytes()).hexdigest() in page
    assert "a&amp;b.csv" in page
    assert str(tmp_path) not in page
    more = pd.concat([table, table[:1].assign(country_code="XAZ", survey_acronym="<B>")])
    page = page_of(world_once.root, more, tmp_path)
    assert 'class="verdict doubted"' in page
    assert "XAZ 2010 &lt;B&gt;" in page
    assert 'class="verdict"' in page_of(world_once.root, table.assign(gini=0.5), tmp_path)


def test_rows_without_a_result_are_not_green(world_once, tmp_path):
    table = survey_reply()[["country_code", "reporting_year", "cpi"]].assign(mean=[2, None, None, None])
    page = page_of(world_once.root, table, tmp_path)
    assert 'class="verdict doubted"' in page and "3 had no result to compare" in page


def test_the_largest_difference_comes_first(world_once, tmp_path):
    page = page_of(world_once.root, survey_reply().assign(cpi=[1.1, 3, 1.5, 2]), tmp_path)
    assert [theirs for _, theirs in figures(page)] == ["3", "2", "1.5", "1.1"]


def test_no_page_rests_on_a_survey_that_is_now_withheld(world_once, tmp_path):
    workspace, page = Workspace(world_once.copy(tmp_path / "world").root), tmp_path / "page.html"
    surveys = saved(survey_reply(), tmp_path)
    lined_up = saved(survey_reply().assign(is_interpolated=True), tmp_path, "lineup.csv")
    version = workspace.compare(surveys).against.split()[1]
    workspace.decide(survey_id("XAA", 2016), "withhold", reason="In doubt")
    for file, release in ((lined_up, None), (lined_up, version), (surveys, version)):
        assert workspace.compare(file, release=release).matched
        with pytest.raises(NotBuiltError, match="XAA_2016_HBS_CON_GPWG, in spite of a decision"):
            workspace.compare(file, release=release, out=page)
    assert not page.exists()
    assert workspace.compare(surveys, out=page).matched == 3
    workspace.run(workers=0)
    assert workspace.compare(lined_up, out=page).matched == 3


def test_no_household_shows_on_either_side(tmp_path):
    world = WorldBuilder(tmp_path / "world")
    world.set_config("estimates.min_households", 10)
    for code, rows in (("XAA", 101), ("XAB", 3)):
        world.add_economy(code, "NTH", 1e6)
        world.add_even_survey(code, 2012, 2 * 7.654321, rows=rows)
    Workspace(world.root).run()
    table = pd.DataFrame({"country_code": ["XAA", "XAB"], "year": 2012})
    hidden = ("not shown", "not shown")
    # The median is the 51st household's welfare, and a step of 0.1 is the first above 1% of it.
    assert figures(page_of(world.root, table.assign(median=7.912345), tmp_path)) == [("7.7", "7.9"), hidden]
    # The richest household adds 0.15 to the mean, and 0.01 is the first power of ten above 1% of that.
    assert figures(page_of(world.root, table.assign(mean=7.912345), tmp_path)) == [("7.65", "7.91"), hidden]
    gaps = table.assign(poverty_line=0.1, poverty_gap=0.012345)
    assert figures(page_of(world.root, gaps, tmp_path)) == [hidden, hidden]
    # A reply to `popshare` has a household's welfare for its line.
    page = page_of(world.root, table.assign(poverty_line=7.912345, headcount=0.5), tmp_path)
    assert figures(page) == [(f"{52 / 101:.4%}", "50.0000%"), hidden]
    assert re.findall(r"(XA.) 2012[^<]*<span[^>]*>at&nbsp;([^<]*)", page) == [("XAA", "$7.90")]
    assert "7.912" not in page
    for other in (
        table[1:].assign(poverty_line=7.91),
        table[:1].assign(poverty_line=7.912345, is_interpolated=True),
    ):
        assert "at&nbsp;" not in page_of(world.root, other.assign(headcount=0.5), tmp_path)
    lined_up = table[:1].assign(mean=7.912345, is_interpolated=True)
    assert figures(page_of(world.root, lined_up, tmp_path)) == [hidden]


@pytest.mark.parametrize("width", [360, 1280])
def test_it_fits_the_window_and_has_a_place_to_sign(browser_page, world_once, tmp_path, width):
    page_of(world_once.root, survey_reply().assign(cpi=2.0), tmp_path, f"{'long' * 20}.csv")
    for page in opened(browser_page, tmp_path / "page.html"):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.get_by_text("Approved by").is_visible()
        assert page.locator("#differing tbody tr").count() == 4


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["workspace_1", "workspace_2"])
def test_an_older_release_is_compared_and_shows_no_figure_of_welfare(tmp_path, name):
    workspace = Workspace(unpacked(name, tmp_path / name))
    rows = workspace.estimates(release="latest", preferred_only=True)
    rows = rows[~rows.pip_id.str.endswith(("GROUP", "BIN"))]
    table = rows[["country_code", "reporting_year", "reporting_level", "welfare_type"]].drop_duplicates()
    file = saved(table.assign(median=1234.5678, pg=1.0), tmp_path)
    found = workspace.compare(file, release="latest", out=tmp_path / "page.html")
    assert found.measures["median_ppp"].differing == len(table) > 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert set(figures(page)) == {("not shown", "not shown")}
