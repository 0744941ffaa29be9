"""The world's workspace, run with pip-2022, against PIP's release of September 2022."""

import subprocess
import sys

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command_process

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(3600)]

LINES = [2.15, 3.65, 6.85]


@pytest.fixture(scope="module")
def workspace(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("world") / "workspace"
    subprocess.run(
        [sys.executable, shared / "tools" / "make_world.py", root], check=True, capture_output=True
    )
    with (root / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write("lineup: {method: pip-2022, years: 1981-2019}\n")
    assert command_process(root, "run").status == 0
    return Workspace(root)


@pytest.fixture(scope="module")
def totals(workspace):
    return workspace.totals(lines=LINES).set_index(["group", "reporting_year", "poverty_line"]).sort_index()


@pytest.fixture
def published(shared):
    return lambda name: pd.read_csv(shared / "data" / "world" / f"{name}.csv", float_precision="round_trip")


def test_every_lined_up_mean(workspace, published):
    means = published("lineup_means")
    means["pip_id"] = means.cache_id.str.replace(r"_D\d_", "_", regex=True)
    means = means.set_index(["pip_id", "reporting_level", "reporting_year"]).predicted_mean_ppp
    found = {
        (each["pip_id"], row.reporting_level, row.reporting_year): each["predicted_mean_ppp"]
        for row in workspace.lineup(lines=2.15).itertuples()
        for each in row.surveys
    }
    assert len(means) == 8746
    assert found == pytest.approx(means.to_dict(), rel=1e-6)


def test_every_coverage_figure(totals, published):
    rows = totals.xs(2.15, level="poverty_line")
    found = rows.coverage.to_dict()
    for year, regions in rows.drop(["WLD", "OHI"]).groupby("reporting_year"):
        found["TOT", year] = (regions.coverage * regions.population).sum() / regions.population.sum()
    found |= {("LIC/LMIC", year): share for year, share in rows.low_income_coverage["WLD"].items()}

    regional = published("region_coverage").set_index(["pcn_region_code", "reporting_year"]).coverage
    poorer = published("incgrp_coverage").set_index(["incgroup_historical", "reporting_year"]).coverage
    expected = regional.to_dict() | poorer.to_dict()
    assert len(expected) == 390
    assert found == pytest.approx(expected, abs=0.00501)


def test_the_rows_that_were_left_out_are_the_withheld_ones(totals, published):
    rates = published("regional_poverty").query("poverty_line == 2.15")
    rows = totals.xs(2.15, level="poverty_line").query("reporting_year >= @rates.reporting_year.min()")
    left_out = set(rows.index) - set(zip(rates.region_code, rates.reporting_year, strict=True))
    assert left_out == {("MNA", 2002), ("MNA", 2019), *(("SAS", year) for year in range(1997, 2002))}
    assert set(rows.index[rows.withheld]) == left_out


@pytest.mark.parametrize(
    ("line", "world_points", "region_points"), [(2.15, 0.01, 0.05), (3.65, 0.01, 0.05), (6.85, 0.03, 0.15)]
)
def test_every_regional_and_world_rate(totals, published, line, world_points, region_points):
    rates = published("regional_poverty").query("poverty_line == @line")
    rates = rates.set_index(["region_code", "reporting_year"]).headcount
    points = 100 * (totals.xs(line, level="poverty_line").headcount[rates.index] - rates).abs()
    assert len(points.dropna()) == 8 * 30 - 7
    assert points["WLD"].max() <= world_points
    assert points.max() <= region_points


def test_648_million_were_poor_in_2019(totals):
    assert totals.poor["WLD", 2019, 2.15] == pytest.approx(648.1e6, abs=0.1e6)
