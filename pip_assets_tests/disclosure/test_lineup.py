"""The public line-up stays near the exact one, also where bins describe a survey badly."""

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.world_builder import small_world

SURVEY = "XAA_2010_HBS_V01_M_V01_A_GMD_GPWG"


@pytest.mark.parametrize("poorest, richest", [(1e-3, 1), (1, 40), (1, 400)])
def test_outliers_inside_a_bin_do_not_move_the_public_gaps(tmp_path, poorest, richest):
    builder = small_world(tmp_path)
    builder.set_config("estimates.min_households", 10)
    records = pd.read_stata(path := tmp_path / "surveys" / f"{SURVEY}.dta")
    factors = np.r_[[poorest] * 4, np.ones(len(records) - 5), richest]
    records = records.sort_values("welfare")
    records.assign(welfare=records.welfare * factors).to_stata(path, write_index=False)
    workspace = Workspace(tmp_path)
    workspace.run(workers=0)
    blockers = [finding.code for finding in workspace.check_release().blocking]
    assert blockers == ["dominant_household"] * (richest == 400)
    if blockers:
        workspace.waive("admissible", reason="The amount is right", who="A tester")
    folder = workspace.freeze_release().path
    public, exact = (
        pd.read_parquet(folder / name).query("country_code == 'XAA'")
        for name in ("public/lineup.parquet", "microdata/_internal/lineup.pq")
    )
    # Each of the 100 households is 1% of the people.
    for name, most in (("headcount", 0), ("poverty_gap", 5e-4), ("watts", 5e-4), ("prosperity_gap", 5e-3)):
        assert public[name].to_numpy() == pytest.approx(exact[name].to_numpy(), abs=most)
