import openpyxl
import pytest

from pip_assets_tests.disclosure.outsider import text_of
from pip_assets_tests.release.notes.two_releases import AUTHOR, NAME, NEW, NOTE, OLD, REASON
from pip_assets_tests.support.command import command
from pip_assets_tests.support.libreoffice import converted, needs_libreoffice


@pytest.fixture
def notes(two_releases_once):
    return lambda *options: command(two_releases_once.root, "release", "notes", OLD, NEW, *options)


def rows_of(sheet):
    headings, *rows = sheet.iter_rows(min_row=4, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def test_the_workbook(notes, tmp_path):
    notes("--out", path := tmp_path / "new folder/Notes.XLSX")
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Summary", "Regions in 2016", "Every year", "Country-years", "Figures"]
    world = rows_of(book["Regions in 2016"])[-1]
    assert [world[f"{cause}, people"] for cause in ("Survey data", "CPI", "Decision", "Change")] == [
        *(-100_000, 187_500, 312_500, 400_000)
    ]
    assert (world["Old poor, millions"], world["New poor, millions"]) == (1.2625, 1.6625)
    assert world["Change, points"] == pytest.approx(40 / 7)
    assert len(rows_of(book["Every year"])) == 3 * 7
    rate, mean = rows_of(book["Figures"])
    assert [rate[name] for name in ("Country", "Old", "New", "CPI")] == pytest.approx([NAME, 0.2, 0.25, 5])
    assert (mean["Measure"], mean["Change"], mean["CPI"]) == ("Mean", -1, -1)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}


def test_the_screen_leads_with_the_headline_year(notes):
    shown = " ".join(notes().out.split())
    assert (
        "1.66 million people lived on less than $2.00 a day in 2016, 0.40 million more than before." in shown
    )
    assert "STH (actual, was projection) 10.00% 5.00% -5.00 0.20 0.10 -0.10" in shown
    assert "World -100,000 +187,500 +312,500 +400,000" in shown


def test_the_teams_words_and_folders_stay_inside(notes, two_releases_once, tmp_path):
    paths = [tmp_path / "notes.html", tmp_path / "notes.xlsx"]
    answers = [notes("--out", path, "--json") for path in paths]
    assert {"totals", "surveys", "figures"} <= answers[0].json.keys()
    assert REASON in command(two_releases_once.root, "diff", OLD, NEW, "--json").out
    for text in (*map(text_of, paths), answers[0].out, " ".join(notes().out.split())):
        assert "is expected" in text
        assert not [each for each in (REASON, AUTHOR, str(tmp_path.parent)) if each in text]


@pytest.mark.parametrize(
    ("out", "why"),
    [("notes.pdf", "ends in .xlsx or .html"), (f"releases/{OLD}_2017_TEST/public/report.html", "releases")],
)
def test_a_bad_place_is_refused(notes, two_releases_once, out, why):
    ended = notes("--out", two_releases_once.root / out)
    assert ended.status == 2 and why in " ".join(ended.err.split())


def test_the_page_in_a_browser(notes, browser_page, tmp_path):
    page, complaints = browser_page, []
    notes("--out", path := tmp_path / "notes.html")
    for event in ("console", "pageerror"):
        page.on(event, lambda complaint: complaints.append(str(complaint)))
    page.goto(path.as_uri())
    world = page.locator("#regions .levels").first.locator("tbody tr").last.locator("th, td")
    assert world.all_inner_texts() == ["World", "18.04%", "23.75%", "+5.71", "1.26", "1.66", "+0.40"]
    text = page.locator("#surveys").inner_text()
    assert NAME in text and NOTE in text and not page.locator("main img, main b").count()
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert complaints == []


@needs_libreoffice
def test_users_text_stays_text_in_libreoffice(notes, tmp_path):
    notes("--out", path := tmp_path / "notes.xlsx")
    [saved] = converted([path], "xlsx", tmp_path / "saved")
    revised = rows_of(openpyxl.load_workbook(saved, data_only=True)["Country-years"])[-1]
    assert revised["Country"] == NAME
