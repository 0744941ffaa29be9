"""The report of all of PIP's surveys, after its real revision of the auxiliary tables."""

import re
import shutil

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.corpus import make_corpus


@pytest.fixture
def revised(shared, tmp_path):
    root = make_corpus(shared, tmp_path / "corpus")
    assert command(root, "run").status == 0
    Workspace(root).waive("complete", reason="The corpus lacks it.", who="Release manager")
    assert command(root, "release", "freeze").status == 0
    for table in (shared / "data" / "auxiliary-2023").glob("*.csv"):
        shutil.copyfile(table, root / "auxiliary" / table.name)
    command(root, "run")
    return root


@pytest.mark.thorough
@pytest.mark.timeout(3600)
def test_the_full_corpus(revised, browser_page):
    page, asked, errors = browser_page, [], []
    report = Workspace(revised).report()
    html = report.read_text("utf-8")
    assert report.stat().st_size < 5_000_000
    assert str(revised) not in html

    # No household's value is there to the digits that would tell it from chance, or from a year.
    numbers = set(re.findall(r"\d+\.\d+", html.replace(",", "")))
    outputs = command(revised, "inventory", "pip", "--json").json
    for row in outputs:
        if row["module"] != "GROUP":
            values = pd.read_parquet(row["path_deflated"], columns=["welfare_lcu", "weight"]).stack()
            assert not numbers & {
                f"{value:.{digits}f}" for value in values[values > 2100] for digits in (2, 4)
            }

    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.as_uri())
    countries = {row["pip_id"][:3] for row in outputs}
    assert set(page.locator(".card").evaluate_all("all => all.map((card) => card.dataset.in)")) >= countries
    assert page.locator(".mover:visible").count() == 12
    last = page.locator(".grid tbody a").last
    last.click()
    assert page.locator(f"{last.get_attribute('href')} table").is_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (asked, errors) == ([report.as_uri()], [])
