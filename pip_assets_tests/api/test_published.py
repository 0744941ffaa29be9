"""Replies against PIP's own, column by column, within the tolerances that the manual states."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from pip_assets.api.catalog import Catalog
from pip_assets_tests.api.asking import frame
from pip_assets_tests.support.command import command_process

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(3600)]

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "api.md"
SURVEYS, LINEUP, TOTALS = range(3)
ROW = ["country_code", "reporting_year", "reporting_level", "welfare_type"]
GROUP = ["region_code", "reporting_year"]
GAPS = ("poverty_gap", "poverty_severity", "watts")
# Those files were saved through a client, which renames columns.
RENAMED = {
    "year": "reporting_year",
    "population": "reporting_pop",
    "gdp": "reporting_gdp",
    "hfce": "reporting_pce",
}


def frozen(shared, root, tool, settings=""):
    subprocess.run([sys.executable, shared / "tools" / tool, root], check=True, capture_output=True)
    with (root / "pip-assets.yml").open("a", encoding="utf-8") as file:
        file.write(settings)
    assert command_process(root, "run").status == command_process(root, "release", "freeze").status == 0
    return Catalog(root / "releases")


@pytest.fixture(scope="module")
def of_2022(shared, tmp_path_factory):
    settings = "lineup: {method: pip-2022, years: 1981-2019}\n"
    return frozen(shared, tmp_path_factory.mktemp("world") / "workspace", "make_world.py", settings)


@pytest.fixture(scope="module")
def of_2026(shared, tmp_path_factory):
    return frozen(shared, tmp_path_factory.mktemp("world") / "workspace", "make_world_2026.py")


def tolerances(kind):
    """By column, the two in its cell of the manual's table."""
    found = {}
    for line in MANUAL.read_text("utf-8").partition("## Agreement")[2].splitlines():
        if line.startswith("| `"):
            names, *cells = (cell.strip() for cell in line.split("|")[1:-1])
            names = re.findall(r"`(\w+)`", names) + [f"decile{k}" for k in range(2, 10) if "decile" in names]
            found |= dict.fromkeys(names, cells[kind].split(", "))
    return found


def unequal_texts(ours, theirs, key, kind):
    """Checks every number. For each other column, it gives the rows that differ, theirs beside ours."""
    assert set(theirs) <= set(ours)
    rows, unequal = (
        theirs.merge(ours, "left", key, suffixes=("", "_ours"), validate="1:1", indicator=True),
        {},
    )
    assert (rows._merge == "both").all()
    for name in (name for name in theirs if name not in key and theirs[name].notna().any()):
        known = rows[rows[name].notna()]
        true, found = known[name], known[f"{name}_ours"]
        if true.dtype.kind not in "fi":
            unequal[name] = list(zip(true[true != found], found[true != found], strict=True))
            continue
        assert found.isna().mean() < (0.4 if name in GAPS else 0.005), name
        for share, text in zip((0.99, 1), tolerances(kind)[name], strict=True):
            off = (found - true).abs() / (true.abs().clip(lower=1e-6) / 100 if text.endswith("%") else 1)
            assert off.quantile(share) <= float(text.rstrip("%").replace(",", "")), (name, share)
    return {name: pairs for name, pairs in unequal.items() if pairs}


def of_march(shared, name):
    rows = pd.read_csv(shared / "data" / "world-2026" / name, float_precision="round_trip").rename(
        columns=RENAMED
    )
    return rows if "survey_year" in rows else rows[rows.reporting_year.between(1990, 2025)]


def assert_only_the_rebuilt_inputs_differ(unequal):
    assert unequal.keys() <= {"distribution_type", "country_name"}
    assert {ours for _, ours in unequal["distribution_type"]} == {"micro"}
    names = {theirs for theirs, _ in unequal.get("country_name", ())}
    assert len(names) <= 3 and not any(map(str.isascii, names))


def test_the_surveys_of_2022(of_2022, shared):
    theirs, ours = pd.read_csv(shared / "data" / "api" / "pip-20220909.csv.gz"), frame(of_2022, "pip")
    assert (len(theirs), len(ours), list(ours)[:40]) == (2205, 2209, list(theirs))
    unequal = unequal_texts(ours, theirs, ROW, SURVEYS)
    assert list(unequal) == ["distribution_type"]
    assert set(unequal["distribution_type"]) == {("aggregate", "group"), ("aggregate", "synthetic")}


def test_the_totals_of_2022_at_lines_that_were_not_stored(of_2022, shared):
    theirs = pd.read_csv(shared / "data" / "world" / "regional_poverty.csv").query(
        "poverty_line in (1, 3.65)"
    )
    ours = frame(of_2022, "pip-grp?povline=1,3.65")
    assert len(theirs) > 300 and unequal_texts(ours, theirs, [*GROUP, "poverty_line"], TOTALS) == {}


def test_every_survey_of_2022_is_answered_at_a_new_line(of_2022):
    stored, beside = (frame(of_2022, f"pip?povline={line}").headcount for line in (2.15, 2.151))
    assert beside.notna().all() and (beside - stored).abs().max() < 0.01


def test_the_surveys_of_2026(of_2026, shared):
    theirs, ours = of_march(shared, "surveys.csv.gz"), frame(of_2026, "pip")
    assert (len(theirs), len(ours), list(ours)) == (2584, 2584, list(theirs))
    assert_only_the_rebuilt_inputs_differ(unequal_texts(ours, theirs, ROW, SURVEYS))


def test_the_line_up_of_2026(of_2026, shared):
    theirs, ours = (
        of_march(shared, "lineup.csv.gz").drop(columns="survey_time"),
        frame(of_2026, "pip?fill_gaps=true"),
    )
    assert len(theirs) == ours.reporting_year.between(1990, 2025).sum() == 7920
    assert_only_the_rebuilt_inputs_differ(unequal_texts(ours, theirs, ROW, LINEUP))


def test_the_totals_of_2026(of_2026, shared):
    theirs, ours = of_march(shared, "totals.csv"), frame(of_2026, "pip-grp")
    assert (len(theirs), set(ours)) == (288, set(theirs))
    unequal = unequal_texts(ours, theirs, GROUP, TOTALS)
    assert {name: len(pairs) for name, pairs in unequal.items()} == {"estimate_type": 3}
