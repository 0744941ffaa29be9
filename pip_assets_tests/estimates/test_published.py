"""Against figures that others have published."""

import numpy as np
import pandas as pd
import pytest

from pip_assets.estimates.grouped import Groups
from pip_assets.estimates.query import DECILES
from pip_assets_tests.estimates.samples import curve, figures, records


@pytest.fixture(scope="module")
def answer(shared):
    table = pd.read_csv(shared / "data/surveys/published_answers.csv")
    return table.set_index(["subset", "variable", "statistic"]).published.to_dict()


@pytest.fixture(scope="module")
def curves(shared):
    points = pd.read_csv(shared / "data/surveys/grouped_lorenz.csv").fillna({"area": "national"})
    return {
        key: (g.weight.to_numpy(), g.welfare.to_numpy()) for key, g in points.groupby(["cache_id", "area"])
    }


def test_burkina_faso_headcounts(shared, answer):
    table = pd.read_stata(shared / "data/surveys/bkf94I.dta")
    weight = table.weight.astype(float) * table["size"]
    for variable in ("exppc", "expeq"):
        [row] = figures(records(table[variable].astype(float) / 365, weight), lines_lcu=[41099])
        assert round(row.headcount, 6) == answer["all", variable, "headcount"]
    zones = records(table.exppc.astype(float) / 365, weight, groups=table.zone)
    assert {row.group: round(row.headcount, 6) for row in figures(zones, lines_lcu=[41099], by="zone")} == {
        zone: answer[f"zone={zone}", "exppc", "headcount"] for zone in ("Rural", "Urban")
    } | {"Total": answer["all", "exppc", "headcount"]}


def test_ilocos_theil_indices(shared, answer):
    table = pd.read_csv(shared / "data/surveys/ilocos.csv")
    theil = {
        row.group: row.theil for row in figures(records(table.income, groups=table.province), by="province")
    }
    for province in ("Pangasinan", "La Union"):
        assert round(theil[province], 7) == answer[f"province={province}", "income", "theil_t"]


def test_rural_india_of_datt(shared, answer):
    table = pd.read_stata(shared / "data/surveys/pip_datt.dta").astype(float)
    held = (table.W * table.X).cumsum()
    p = table.W.cumsum() / table.W.sum()
    [row] = figures(curve(p, held / held.iloc[-1], answer["all", "X", "mean"]), 89)
    for name, digits in (("headcount", 4), ("poverty_gap", 4), ("poverty_severity", 5), ("gini", 3)):
        assert round(getattr(row, name), digits) == answer["all", "X", name]


def test_every_grouped_distribution_that_pip_has_published(shared, curves):
    table = pd.read_csv(shared / "data/published/dist_stats.csv").set_index(["cache_id", "reporting_level"])
    blank = 0
    for key, points in curves.items():
        published = table.loc[key]
        [row] = figures(curve(*points, published["mean"]))
        if np.isnan(published.gini):
            blank += 1
            assert (row.gini, row.median_ppp, row.decile1, row.mld) == (None,) * 4
            continue
        assert row.gini == pytest.approx(published.gini, abs=1e-4)
        assert row.median_ppp == pytest.approx(published.survey_median_ppp, rel=1e-9)
        for name in ("mld", *DECILES):
            assert getattr(row, name) == pytest.approx(published[name], abs=1e-9)
    assert (len(curves) - blank, blank) == (183, 6)


@pytest.mark.parametrize("every", [40, pytest.param(1, marks=pytest.mark.thorough)])
def test_no_real_curve_steps_back_where_the_better_fit_changes(curves, every):
    for points in list(curves.values())[::every]:
        headcounts = [found["headcount"] for found in Groups(*points).poverty(np.geomspace(0.02, 8, 800))]
        assert headcounts == sorted(headcounts)
