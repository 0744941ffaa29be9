import math
import shutil

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.release.frozen.contract import run_contract
from pip_assets_tests.release.frozen_workspace import reseal, rewrite
from pip_assets_tests.support.world_builder import WorldBuilder, even_records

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


def test_the_public_societal_line_follows_from_the_public_median(public):
    rows = public("estimates").query("reporting_level == 'national'").dropna(subset="societal_line")
    np.testing.assert_allclose(rows.societal_line, np.maximum(2.15, 1.15 + rows.median_ppp / 2))


def frozen_with_zeros(root, floor):
    """A twelfth of 6,000 households have nothing. Ten light ones are above $6.85."""
    site, rng = WorldBuilder(root, "pip-2025"), np.random.default_rng(0)
    site.set_config("estimates", {"lines": [2.15, 6.85], "min_households": 10, "floor": floor})
    site.add_economy("XAA", "NTH", 1_000_000)
    name = site.add_even_survey("XAA", 2010, 4)
    dollars = np.r_[np.zeros(500), np.linspace(0.5, 5, 5490), np.linspace(7, 9, 10)]
    weight = np.r_[rng.uniform(900, 1100, 5990), np.full(10, 500)]
    site.replace_survey(name, even_records(name, 1, 6000).assign(welfare=dollars * 365, weight=weight))
    workspace = Workspace(root)
    workspace.run(workers=0)
    for gate in {finding.gate for finding in workspace.check_release().blocking}:
        workspace.waive(gate, reason="The survey is made up", who="A tester")
    return workspace.freeze_release().path / "public"


def test_a_heap_at_the_floor_stays_there_and_few_others_leave_watts_blank(tmp_path):
    folder = frozen_with_zeros(tmp_path, floor=True)
    percentiles, rows = (pd.read_parquet(folder / f"{name}.parquet") for name in ("percentiles", "estimates"))
    np.testing.assert_allclose(percentiles.avg_welfare[:7], 0.25, atol=0.01)
    assert rows.poverty_gap.notna().all() and rows.watts.isna().tolist() == [False, True]


def test_bins_with_a_floor_give_no_percentiles_beside_deciles_without_one(tmp_path):
    assert pd.read_parquet(frozen_with_zeros(tmp_path, floor=False) / "percentiles.parquet").empty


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
