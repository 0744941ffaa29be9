"""Dagster's pages for the whole corpus, in Chromium. `pytest -s` prints how long each took to load."""

import re
import time

import pandas as pd
import pytest

from pip_assets_tests.defs.served import LOCATION, served_ui
from pip_assets_tests.support.chromium import chromium_page, find_chromium
from pip_assets_tests.support.command import command
from pip_assets_tests.support.corpus import make_corpus

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(1800)]


def test_the_asset_and_partition_pages_of_2070_surveys(shared, tmp_path):
    find_chromium()
    root = make_corpus(shared, tmp_path / "corpus")
    assert command(root, "run").status == 0
    assert command(root, "rebuild-dagster").status == 0
    cpi = pd.read_csv(root / "auxiliary" / "cpi.csv", dtype=str, keep_default_na=False)
    cpi.loc[0, "cpi2017"] = "1.2345"
    cpi.to_csv(root / "auxiliary" / "cpi.csv", index=False)
    (survey,) = {node["survey_id"] for node in command(root, "plan", "--json").json["nodes"]}
    pages = {
        "graph": (f"/locations/{LOCATION}/asset-groups/surveys/lineage", "validated"),
        "asset": ("/assets/estimates", "_GMD_"),
        "partitions": ("/assets/estimates?view=partitions", r"Materialized \(2,?070\)"),
        "partition": (f"/assets/deflated?view=partitions&partition={survey}", "Unsynced"),
        "stale": ("/assets/stale_surveys", "Out of date: 1 survey"),
    }
    with served_ui(root) as api, chromium_page() as page:
        page.set_default_timeout(90_000)
        for name, (address, shown) in pages.items():
            started = time.perf_counter()
            page.goto(api.url + address)
            try:
                page.get_by_text(re.compile(shown)).first.wait_for()
                print(f"{name}: {time.perf_counter() - started:.1f} s")
            finally:
                page.screenshot(path=tmp_path / f"{name}.png")
        assert {key for _, key in api.stale()} == {survey}
