"""The reference data's small designs, whose right values are from R's survey and mitools."""

import pandas as pd
import pytest
import yaml

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.designs import built, estimated
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

UNITS = {"psu": "unit", "strata": "stratum"}


def dataset(shared, root, case, **changed):
    folder = shared / "data/cases" / case
    return built(
        root, pd.read_csv(folder / "data.csv"), **yaml.safe_load((folder / "d.yml").read_text()) | changed
    )


def survey(shared, root, case, **framework):
    (path,) = (shared / "data/cases" / case).iterdir()
    builder = WorkspaceBuilder(root)
    builder.add_survey(path.stem, pd.read_stata(path, convert_dates=False))
    builder.set_pfw(path.stem, **framework)
    Workspace(root).run()
    return root


def test_imputed_draws(shared, tmp_path):
    (row,) = estimated(dataset(shared, tmp_path, "imputed-draws"), "--line-lcu", 1450)
    assert (row["weighted_poor"], row["headcount_se"]) == pytest.approx((100, 0.1104), abs=5e-5)


@pytest.mark.parametrize(
    ("case", "line", "key", "design", "error"),
    [
        (
            "replicate-weights",
            1005,
            "replicates",
            {"replicates": {"columns": "wt[0-9]+", "method": "jk1"}},
            0.0993,
        ),
        ("fpc-and-certainty", 650, "fpc", UNITS | {"fpc": "units_in_frame"}, 0.0348),
        ("fpc-and-certainty", 650, "lone_units", UNITS | {"fpc": "none", "lone_units": "certainty"}, 0.0493),
    ],
)
def test_a_design_is_asked_for_and_then_right(shared, tmp_path, case, line, key, design, error):
    stopped = command(dataset(shared, tmp_path, case), "estimates", "--line-lcu", line, "--se")
    assert stopped.status == 2 and f"design.{key}" in stopped.err
    (row,) = estimated(dataset(shared, tmp_path, case, design=design), "--line-lcu", line)
    assert row["headcount_se"] == pytest.approx(error, abs=5e-5)


def test_small_domains(shared, tmp_path):
    root = survey(shared, tmp_path, "small-domains", use_imputed=0)
    rows = {row["group"]: row for row in estimated(root, "--line-lcu", 250_000, "--by", "subnatid1")}
    assert [rows[group]["degrees_of_freedom"] for group in ("Total", "North", "Côte")] == [160, 79, 2]
    assert (rows["Côte"]["headcount_se"], rows["Isle"]["headcount_low"]) == (pytest.approx(0.2460389), None)


@pytest.mark.parametrize("use_imputed", [1, 0])
def test_an_imputed_interval_whatever_the_price_framework_says(shared, tmp_path, use_imputed):
    (row,) = estimated(
        survey(shared, tmp_path, "imputed-interval", use_imputed=use_imputed), "--line-lcu", 250_000
    )
    assert (row["headcount_low"], row["headcount_high"]) == pytest.approx((0.0770, 0.7796), abs=5e-5)
    assert row["degrees_of_freedom"] == pytest.approx(2.689, abs=5e-4)
