import re
import zipfile

import openpyxl
import pytest
from pytest import approx

from pip_assets_tests.report.conftest import opened
from pip_assets_tests.support.command import command
from pip_assets_tests.support.office import LABELS, LINE

ASKED = ("profile", "new", "--line-lcu", LINE, "--by", "label", "--by", "district", "--price-ratio", 2)
SHOWN = {label.replace("\x07", "\\x07") for label in LABELS}


@pytest.fixture(scope="module")
def root(office):
    root = office.root
    assert command(root, *ASKED, "--out", root / "p.html").status == 0
    return root


@pytest.fixture
def profile_page(browser_page, root):
    yield from opened(browser_page, root / "p.html")


def test_the_command_prints_the_rate_and_both_paths(root):
    said, stem = command(root, *ASKED).out, root / "profile-XTU_2024_BUDGET_CON_GPWG"
    assert "Poverty rate 0.200000, standard error 0.000000" in said  # Every cluster has two poor households.
    assert f"{stem}.xlsx" in said
    assert f"{stem}.html" in said
    document = command(root, *ASKED, "--out", root / "p.xlsx", "--json").json
    assert (document["headline"]["poor"]["value"], document["page"]) == (800, str(root / "p.html"))


def test_the_workbook_has_numbers_charts_and_no_formula(root):
    book = openpyxl.load_workbook(root / "p.xlsx")
    charted = ["By label", "By district", "Distribution", "Lorenz curve", "Growth incidence"]
    assert book.sheetnames == ["Headline", *charted, "Notes"]
    rate = book["Headline"]["B5"]
    assert (rate.value, rate.number_format) == (approx(0.2), "0.00%")
    assert {cell.value for cell in book["By label"]["A"][4:-1]} == SHOWN
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    (tiny,) = (row for row in book["By district"].values if row[0] == "1 small group")
    assert set(tiny[1:-1]) == {None}
    with zipfile.ZipFile(root / "p.xlsx") as parts:
        charts = [parts.read(name).decode() for name in parts.namelist() if name.startswith("xl/charts/")]
    assert [re.search("<f>'(.*?)'!", chart)[1] for chart in charts] == charted


def test_neither_file_has_a_households_welfare(root):
    welfare = {100 * n + 7 for n in range(1, 201)}
    cells = [
        value for sheet in openpyxl.load_workbook(root / "p.xlsx") for row in sheet.values for value in row
    ]
    assert not welfare & {round(value) for value in cells if isinstance(value, int | float)}
    page = (root / "p.html").read_text(encoding="utf-8")
    assert not {f"{each:,}" for each in welfare if each > 1000} & set(re.findall(r"\d[\d,]+\d", page))


@pytest.mark.parametrize(
    ("out", "said"),
    [("p.pdf", ".xlsx or .html"), ("store/p.xlsx", "is in the store"), ("mine.html", "not a profile")],
)
def test_a_users_files_are_not_replaced(root, out, said):
    openpyxl.Workbook().save(root / "mine.xlsx")
    before = (root / "mine.xlsx").read_bytes()
    ended = command(root, *ASKED, "--out", root / out)
    assert (ended.status, said in ended.err) == (2, True)
    assert not (root / out).exists()
    assert (root / "mine.xlsx").read_bytes() == before


def test_the_page_in_a_browser(profile_page):
    page = profile_page
    assert page.inner_text("#headline h2") == "20.0% of people are poor"
    assert set(page.locator(".breakdown").first.locator("tbody th").all_inner_texts()) == {*SHOWN, "Total"}
    assert page.locator("main script").count() == 0
    last_poor, line = (
        page.locator(f"#distribution {part}").last.bounding_box() for part in (".poor", ".guide")
    )
    assert last_poor["x"] + last_poor["width"] == approx(line["x"] + line["width"] / 2, abs=3)
    assert page.locator("#growth circle").count() == 20
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(
        "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )
