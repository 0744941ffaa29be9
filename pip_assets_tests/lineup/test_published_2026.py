"""The default method against PIP's release of March 2026, from distributions fitted to its statistics."""

import subprocess
import sys

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command_process

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.timeout(3600),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


@pytest.fixture(scope="module")
def workspace(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("world") / "workspace"
    tool = shared / "tools" / "make_world_2026.py"
    subprocess.run([sys.executable, tool, root], check=True, capture_output=True)
    assert command_process(root, "run").status == 0
    return Workspace(root)


def beside(shared, name, ours, keys):
    theirs = pd.read_csv(shared / "data" / "world-2026" / name).query("1990 <= year <= 2025")
    ours = ours.rename(columns={"reporting_year": "year", "group": "region_code"})
    return theirs.merge(ours, "outer", keys, suffixes=("", "_ours"))


def test_every_lined_up_and_modelled_mean(workspace, shared):
    keys = ["country_code", "reporting_level", "year"]
    rows = beside(shared, "lineup.csv.gz", workspace.lineup(years="1990-2025"), keys)
    is_modelled = rows.distribution_type == "CMD distribution"
    assert is_modelled.equals(rows.estimation_type == "modelled")
    modelled, surveyed = rows[is_modelled], rows[~is_modelled & (rows.distribution_type != "synthetic")]
    assert (len(modelled), len(surveyed)) == (1695, 6189)
    assert modelled.mean_ppp.tolist() == pytest.approx(modelled["mean"].tolist(), rel=1e-6)
    assert modelled.headcount_ours.tolist() == pytest.approx(modelled.headcount.tolist(), abs=1e-9)
    assert surveyed.mean_ppp.tolist() == pytest.approx(surveyed["mean"].tolist(), rel=1e-3)
    assert rows.population_ours.tolist() == pytest.approx(rows.population.tolist(), rel=1e-6)
    for name in ("estimate_type", "welfare_type"):
        assert rows[f"{name}_ours"].tolist() == rows[name].tolist()


def test_every_total(workspace, shared):
    rows = beside(shared, "totals.csv", workspace.totals(years="1990-2025"), ["region_code", "year"])
    rows = rows.set_index(["region_code", "year"])
    points = 100 * (rows.headcount - rows.headcount_ours).abs()
    assert len(points.dropna()) == len(rows) == 288
    assert points["WLD"].max() <= 0.04 and points.max() <= 0.15
    assert rows.poor["WLD", 2024] == pytest.approx(846.76e6, abs=0.1e6)
    unlike = rows.index[rows.estimate_type != rows.estimate_type_ours]
    assert list(unlike) == [("MEA", 2002), ("MEA", 2020), ("MEA", 2021)]
