"""The charts of a profile, saved from its page and opened elsewhere."""

import base64
import re
import struct
import zipfile
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest

from pip_assets_tests.report.conftest import opened
from pip_assets_tests.support.libreoffice import converted, needs_libreoffice, picture
from pip_assets_tests.support.office import LINE, add_dataset, office_rows
from pip_assets_tests.support.own_survey import OwnSurvey

TITLES = ["Poverty rate by label", "Distribution of consumption", "Lorenz curve", "Growth incidence"]
PIXELS = """async (data) => {
  const image = new Image();
  image.src = `data:image/png;base64,${data}`;
  await image.decode();
  const context = new OffscreenCanvas(480, 360).getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, 480, 360);
  return context.getImageData(0, 0, 480, 360).data.join();
}"""


@pytest.fixture(scope="module")
def saved(office, browser_page, tmp_path_factory):
    """Each chart as the page shows it, and its two files."""
    folder, charts = tmp_path_factory.mktemp("saved"), []
    profile = office.workspace.profile("new", line_lcu=LINE, by="label", price_ratio=2, out=folder)
    for page in opened(browser_page, profile.page):
        for figure in page.locator("figure").all():
            charts.append({"page": figure.locator("svg").screenshot()})
            for format in ("svg", "png"):
                with page.expect_download() as download:
                    figure.get_by_role("button", name=f"Save as {format.upper()}").click()
                download.value.save_as(path := folder / download.value.suggested_filename)
                charts[-1][format] = path
    return charts


def unlike(page, one, other):
    """The share of two pictures in which their colours are plainly different."""
    texts = (page.evaluate(PIXELS, base64.b64encode(each).decode()) for each in (one, other))
    # Squares of five pixels blur how letters are smoothed.
    first, second = (np.array(t.split(","), int).reshape(72, 5, 96, 5, 4).mean(axis=(1, 3)) for t in texts)
    # An edge may fall in the next square.
    near = [np.roll(second, shift, (0, 1)) for shift in product((-1, 0, 1), repeat=2)]
    return (np.abs(first - near).max(axis=3).min(axis=0) > 60).mean()


def test_each_chart_is_saved_under_its_title_with_its_source(saved):
    assert [chart["svg"].name for chart in saved] == [
        f"XTU-2024-{each.replace(' ', '-')}.svg" for each in TITLES
    ]
    for chart, title in zip(saved, TITLES, strict=True):
        texts = [each.text for each in ElementTree.parse(chart["svg"]).iterfind(".//{*}text")]
        assert (texts[0], texts[-1]) == (title, "Source: XTU, BUDGET survey of 2024.")
        assert struct.unpack(">I", chart["png"].read_bytes()[16:20]) == (1920,)
    labels = ElementTree.parse(saved[0]["svg"])
    assert labels.find(".//{*}script") is None
    assert "<script>alert(1)</script>" in "".join(labels.getroot().itertext())


def test_a_saved_png_looks_like_the_chart_on_the_page(saved, browser_page):
    for chart in saved:
        assert unlike(browser_page, chart["page"], chart["png"].read_bytes()) < 0.005


@needs_libreoffice
def test_a_saved_svg_looks_the_same_in_libreoffice(saved, browser_page, tmp_path):
    # A chart that had relied on the page's styles would be like this one.
    bare = tmp_path / "bare.svg"
    bare.write_text(re.sub(r'(<path [^>]*) fill="[^"]*"', r"\1", saved[1]["svg"].read_text("utf-8")), "utf-8")
    *pictures, unstyled = map(picture, converted([*(chart["svg"] for chart in saved), bare], "pdf", tmp_path))
    for chart, shown in zip(saved, pictures, strict=True):
        assert unlike(browser_page, chart["png"].read_bytes(), shown) < 0.005, chart["svg"].name
    assert unlike(browser_page, saved[1]["png"].read_bytes(), unstyled) > 0.03


@needs_libreoffice
def test_libreoffice_opens_the_workbook_with_its_charts_and_their_figures(office, tmp_path):
    profile = office.workspace.profile("new", line_lcu=LINE, by="area", price_ratio=2, out=tmp_path)
    with zipfile.ZipFile(converted([profile.workbook], "ods", tmp_path)[0]) as book:
        names = sorted(name for name in book.namelist() if re.fullmatch(r"Object \d+/content.xml", name))
        charts = [ElementTree.fromstring(book.read(name)) for name in names]
    titles = ["".join(chart.find(".//{*}title").itertext()).strip() for chart in charts]
    assert titles == ["Poverty by area of residence", *TITLES[1:]]
    rates = [row[1].findtext("{*}p") for row in charts[0].iterfind(".//{*}table-rows/{*}table-row")]
    assert list(map(float, rates)) == pytest.approx([30 / 140, 10 / 60, 0.2])
    assert charts[0].find(".//{*}error-indicator") is not None


def test_long_names_and_many_groups_stay_inside_charts_that_fit_a_page(browser_page, tmp_path):
    names = ["WWW MMM " * 30, "x" * 300, *(f"Provincia de Santo Domingo {n}" for n in range(38))]
    rows = [
        row | {"hhid": n, "place": names[n % 40], "income": 97 * n}
        for n, row in enumerate(office_rows() * 2, 1)
    ]
    add_dataset(office := OwnSurvey(tmp_path), "new", 2024, rows)
    office.workspace.run()
    for page in opened(browser_page, office.workspace.profile(line_lcu=LINE, by="place").page):
        assert page.locator(".bar-mark").count() == 41
        assert page.evaluate(
            """[...document.querySelectorAll("svg text")].every((text) => {
              const [inner, outer] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
              return inner.left >= outer.left && inner.right <= outer.right && inner.bottom <= outer.bottom;
            })"""
        )
        page.emulate_media(media="print")
        assert not page.locator("button").first.is_visible()
        text_height_of_a4 = 265 / 25.4 * 96
        assert max(each.bounding_box()["height"] for each in page.locator("figure").all()) < text_height_of_a4
