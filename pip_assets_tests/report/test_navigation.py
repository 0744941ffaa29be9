"""Choosing, searching, linking and printing, on any screen."""

import shutil
import subprocess

import pytest

from pip_assets_tests.report.mishaps import MISSING

BLOCKERS = "#findings [data-severity=blocks] li"


def countries(page, selector):
    return set(page.locator(f"{selector}:visible").evaluate_all("all => all.map((e) => e.dataset.in)"))


def test_the_link_to_more_blockers_shows_them_whatever_was_chosen(alarming):
    alarming.select_option("#place", "ARG")
    alarming.fill("#search", "no such thing")
    alarming.get_by_role("link", name="more under Findings").click()
    assert countries(alarming, BLOCKERS) >= {name[:3] for name in MISSING}


def test_a_selection_says_how_many_blockers_it_hides(alarming):
    total = alarming.locator(BLOCKERS).count()
    alarming.select_option("#place", "SOM")
    assert f"hides {total - 1} blockers" in alarming.inner_text("#findings")
    alarming.get_by_role("link", name="Show every blocker").click()
    assert alarming.locator(f"{BLOCKERS}:visible").count() == total


def test_a_country_whose_mean_alone_moved_shows_the_old_value_and_the_cause(alarming, mishaps):
    alarming.select_option("#place", "XAR")
    text = alarming.inner_text("#changes")
    assert f"Mean: ${mishaps.rich_mean:.1f}0 → ${mishaps.rich_mean / 1.25:.1f}0 (CPI)" in text
    assert "Nothing here" not in text
    assert countries(alarming, ".mover") == {"XAR"}


def test_paper_has_every_blocker_and_says_what_it_lacks(alarming):
    alarming.select_option("#place", "ARG")
    alarming.evaluate("document.querySelectorAll('#findings details').forEach((each) => each.open = false)")
    alarming.emulate_media(media="print")
    alarming.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (
        alarming.locator(f"{BLOCKERS}:visible").count() == alarming.locator(BLOCKERS).count() > len(MISSING)
    )
    assert "Left out are" in alarming.inner_text("header")
    assert "narrowed to: Argentina" in alarming.inner_text("header")
    assert not alarming.is_visible("#found")


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("implausible unit", {"THA"}),
        ("duplicates cote", {"XAD"}),
        ("THA", {"THA"}),
        ("tha", {"THA"}),
        ("Somalia", {"SOM"}),
        ("dropped horn", {"SOM"}),
    ],
)
def test_search_knows_an_economists_words(alarming, words, found):
    alarming.fill("#search", words)
    assert countries(alarming, "#findings li") == found


def test_a_dropped_country_keeps_its_name_and_region(alarming):
    alarming.select_option("#place", label="Horn")
    assert "Somalia" in alarming.inner_text("#findings")


def test_the_address_holds_the_selection(alarming, mishaps):
    alarming.select_option("#place", label="East")
    alarming.fill("#search", "unit & error")
    address = alarming.evaluate("location.href")
    alarming.goto("about:blank")
    alarming.goto(address)
    assert (countries(alarming, ".card"), alarming.input_value("#search")) == ({"THA"}, "unit & error")
    alarming.get_by_role("link", name="Trends", exact=True).click()
    alarming.reload()
    assert countries(alarming, ".card") == {"THA"}

    last = MISSING[-1][:3]
    alarming.goto("about:blank")
    alarming.goto(f"{mishaps.report.as_uri()}#country-{last}")
    assert alarming.input_value("#place") == last
    assert alarming.is_visible(f"#country-{last} table")
    alarming.goto(f"{mishaps.report.as_uri()}#country-ZZZ&severity=none")
    assert len(countries(alarming, ".card")) > 1


def test_back_undoes_a_visit_to_a_country(alarming):
    alarming.locator(".grid").get_by_role("link", name="Argentina").click()
    assert countries(alarming, ".card") == {"ARG"}
    alarming.go_back()
    alarming.wait_for_selector("#country-THA")
    assert alarming.input_value("#place") == ""


def test_a_phone_shows_the_year_with_its_figures_and_warnings(alarming):
    alarming.set_viewport_size({"width": 390, "height": 800})
    alarming.select_option("#place", "THA")
    boxes = [cell.bounding_box() for cell in alarming.locator("#country-THA td:visible").all()]
    assert boxes
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes)


def test_the_grid_is_one_stop_and_the_country_in_focus_is_never_covered(alarming):
    alarming.set_viewport_size({"width": 390, "height": 500})
    alarming.focus(".frame")
    alarming.keyboard.press("Tab")
    seen = set()
    for key in ["End", *["ArrowUp"] * (alarming.locator(".grid a").count() - 1)]:
        alarming.keyboard.press(key)
        seen.add(
            alarming.evaluate("""() => {
                const link = document.activeElement, box = link.getBoundingClientRect();
                return document.elementFromPoint(box.x + 3, box.y + box.height / 2) === link && link.hash;
            }""")
        )
    assert False not in seen
    assert len(seen) == alarming.locator(".grid a").count()
    alarming.keyboard.press("Tab")
    assert not alarming.evaluate("document.activeElement.closest('.grid')")


def test_each_kind_of_cell_has_its_own_sign_in_forced_colours(page):
    page.emulate_media(forced_colors="active")
    cells = page.locator(".grid td").evaluate_all("all => all.map((e) => [e.className, e.innerText])")
    assert len(dict(cells)) == len(set(dict(cells).values())) == 8


@pytest.mark.thorough
def test_firefox_runs_the_script(mishaps, tmp_path):
    """Only the script can make the two addresses look different."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("Firefox is not on PATH")

    def picture(name):
        profile, address = tmp_path / name, f"{mishaps.report.as_uri()}#place={name}"
        profile.mkdir()
        options = ["--headless", "--profile", profile, "--screenshot", profile / "page.png"]
        subprocess.run([firefox, *options, address], check=True, capture_output=True, timeout=120)
        return (profile / "page.png").read_bytes()

    assert picture("THA") != picture("ARG")
