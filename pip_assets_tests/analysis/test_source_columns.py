"""Standard errors and lines that need columns which cleaning left behind."""

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.pipeline import files_in
from pip_assets_tests.support.sampling import clustered, standard_error
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SURVEY = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG"


@pytest.fixture
def survey(tmp_path):
    table = clustered(SURVEY).assign(Threshold=lambda t: 15_000.0 + 9_000.0 * t.urban)
    table.loc[[3, 77, 200], "welfare"] = [-5, np.nan, -1]
    WorkspaceBuilder(tmp_path).add_survey(SURVEY, table.rename(columns={"psu": "PSU"}))
    Workspace(tmp_path).run()
    return table


def test_a_gmd_files_design_is_used_without_rebuilding_anything(survey, tmp_path):
    before, kept = files_in(tmp_path / "store"), survey[survey.welfare >= 0]
    rows = command(tmp_path, "estimates", "--line-lcu", 20_000, "--by", "area", "--se", "--json").json
    poor = (kept.welfare < 20_000).astype(float)
    domains = {"rural": kept.urban == 0, "urban": kept.urban == 1, "Total": True}
    assert [row["group"] for row in rows] == list(domains)
    for row, domain in zip(rows, domains.values(), strict=True):
        assert row["headcount_se"] == pytest.approx(standard_error(kept, poor, domain=domain))
        assert row["mean_lcu_se"] == pytest.approx(standard_error(kept, kept.welfare / 365, domain=domain))
        assert row["weighted_poor"] == pytest.approx((kept.weight * poor * domain).sum())
        assert row["share_of_poor"] == pytest.approx(row["weighted_poor"] / (kept.weight * poor).sum())
        assert row["design"] == "40 sampling units in 4 strata."
    assert files_in(tmp_path / "store") == before


def test_a_line_comes_from_any_column_of_the_file(survey, tmp_path):
    kept = survey[survey.welfare >= 0]
    row = Workspace(tmp_path).estimates(line_columns="threshold").iloc[0]
    assert row.headcount == pytest.approx(np.average(kept.welfare < kept.Threshold, weights=kept.weight))
    assert row.poverty_line == pytest.approx(np.average(kept.Threshold, weights=kept.weight))
    absent = command(tmp_path, "estimates", "--line-column", "z")
    assert (absent.status, absent.err.strip()) == (2, "XAA_2018_HBS_CON_GPWG has no column z.")
    assert "not a number above zero in 2" in command(tmp_path, "estimates", "--line-column", "urban").err


def test_dropped_negatives_are_shown_beside_the_rate(survey, tmp_path):
    share = survey.weight[survey.welfare < 0].sum() / survey.weight.sum()
    assert (
        f"negative in 2 rows, with {share:.2%} of the weight: dropped" in command(tmp_path, "estimates").out
    )
    [row] = command(tmp_path, "estimates", "--json").json
    assert (row["negative_rows"], row["negative_share"]) == (2, pytest.approx(share))


def test_a_frozen_release_gets_its_design_from_the_store(survey, tmp_path):
    workspace = Workspace(tmp_path)
    workspace.freeze_release()
    frozen, current = (workspace.estimates(se=True, release=name) for name in ("20220909_2017_TEST", None))
    assert frozen.design[0] == "40 sampling units in 4 strata."
    assert (frozen.gini_se[0], frozen.negative_rows[0]) == (pytest.approx(current.gini_se[0]), 2)
