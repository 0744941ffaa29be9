import math
import shutil

import numpy as np
import pandas as pd
import pytest

from pip_assets.release.frozen.contract import run_contract
from pip_assets_tests.release.frozen_workspace import reseal, rewrite

EVEN, AREAS = "XAA_2017_HBS_CON_GPWG", "XAB_2010_HBS_CON_GPWG"
TINY, SMALL = "XAC_2010_HBS_CON_GPWG", "XAC_2015_HBS_CON_GPWG"
RATES = ["societal_headcount", "half_median_headcount"]
SUMS = ["watts", "polarization", "societal_line", "prosperity_gap"]


def row_of(table, pip_id, level="national"):
    return table.set_index(["pip_id", "reporting_level", "poverty_line"]).loc[pip_id, level, 2.15]


@pytest.mark.parametrize(
    ("path", "error"), [("microdata/_internal/estimates.pq", 2e-3), ("public/estimates.parquet", 0.02)]
)
def test_the_further_measures_of_even_welfare(release, path, error):
    """It is even from 0 to 20, with a Gini of a third, and the floor is 0.25."""
    expected = {
        "watts": 2.15 / 20,
        "polarization": 2 * (10 * 2 / 3 - 5) / 10,
        "societal_line": 1.15 + 5,
        "societal_headcount": 6.15 / 20,
        "prosperity_gap": 25 / 20 * (1 + math.log(20 / 0.25)),
        "half_median_headcount": 0.25,
    }
    found = row_of(pd.read_parquet(release / path), EVEN)
    assert found[list(expected)].to_dict() == pytest.approx(expected, rel=error)
    assert found[RATES].tolist() == pytest.approx([0.3075, 0.25], abs=1e-12)


def test_areas_are_pooled_by_their_people_and_share_the_societal_line(release):
    """Rural welfare is even up to 4 and urban up to 12, so the share below z is 5 z / 24."""
    table = pd.read_parquet(release / "microdata/_internal/estimates.pq")
    found = [row_of(table, AREAS, level) for level in ("national", "rural", "urban")]
    line = 1.15 + 2.4 / 2
    assert [row.societal_line for row in found] == pytest.approx([line] * 3, abs=2e-3)
    assert [row.societal_headcount for row in found] == pytest.approx(
        [5 * line / 24, line / 4, line / 12], abs=1e-3
    )
    assert found[0].watts == pytest.approx(5 * 2.15 / 24, abs=1e-3)


def test_no_public_sum_is_the_exact_one_and_a_tiny_survey_has_none(release, public):
    exact, shown = pd.read_parquet(release / "microdata/_internal/estimates.pq"), public("estimates")
    assert (row_of(exact, AREAS)[SUMS] != row_of(shown, AREAS)[SUMS]).all()
    assert row_of(shown, TINY)[SUMS + RATES].isna().all() and row_of(exact, TINY)[SUMS + RATES].notna().all()


def test_each_level_has_bins_unless_it_is_tiny_or_pools_areas(public):
    def levels(name):
        return set(public(name)[["pip_id", "reporting_level"]].itertuples(False, None))

    pooled = {(pip_id, "national") for pip_id, level in levels("estimates") if level == "urban"}
    assert levels("estimates") - levels("distributions") == {(TINY, "national"), *pooled}
    assert levels("estimates") - levels("percentiles") == {(TINY, "national"), (SMALL, "national")}
    assert public("distributions").households.min() >= 10


def test_percentiles(public):
    table = public("percentiles").set_index(["pip_id", "reporting_level"]).sort_index()
    even, ranks = table.loc[EVEN, "national"], np.arange(1, 101)
    assert even.percentile.tolist() == ranks.tolist()
    np.testing.assert_allclose(even.avg_welfare, (ranks - 0.5) / 5, rtol=0.01)
    np.testing.assert_allclose(even["quantile"], ranks / 5, rtol=0.02)
    np.testing.assert_allclose(even.welfare_share, (2 * ranks - 1) / 10_000, rtol=0.01)
    pooled = table.loc[AREAS, "national"]["quantile"].to_numpy()
    assert pooled[[49, 94]] == pytest.approx([2.4, 9.6], rel=0.005)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("distributions", lambda t: t.assign(households=t.households.clip(upper=9)), "fewer than 10"),
        ("estimates", lambda t: t.assign(watts=t.watts * 1.1), "watts is not"),
        (
            "estimates",
            lambda t: t.assign(societal_headcount=t.societal_headcount + 1e-6),
            "societal_headcount",
        ),
    ],
)
def test_the_contract_checks_them(release, tmp_path, name, change, words):
    folder = shutil.copytree(release, tmp_path / release.name)
    rewrite(folder / "public" / f"{name}.parquet", change)
    reseal(folder)
    [error] = [each for each in run_contract(folder).findings if each.severity == "error"]
    assert error.code == "estimates" and words in error.message
