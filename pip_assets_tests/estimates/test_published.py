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


def test_every_grouped_headcount_that_pip_has_published(shared, curves):
    means, poverty = (pd.read_csv(shared / f"data/world/survey_{name}.csv") for name in ("means", "poverty"))
    table = means.merge(poverty, on=["country_code", "reporting_year", "reporting_level", "welfare_type"])
    differences = []
    for key, rows in table.dropna(subset="headcount").groupby(["cache_id", "reporting_level"]):
        if key in curves:
            found = Groups(*curves[key]).poverty((rows.poverty_line / rows.survey_mean_ppp).tolist())
            differences.extend(abs(rows.headcount - [each["headcount"] for each in found]))
    assert len(differences) == 1695
    # PIP stops its search for a beta curve's headcount at a step of 1e-4.
    assert np.max(differences) < 2e-4


@pytest.mark.parametrize(
    ("survey", "lines", "falls"),
    [
        ("ARE_2019_HIES_D1_INC_GROUP", (0.1, 0.3), True),  # A valid curve takes over.
        ("BWA_1993_HIES_D1_CON_GROUP", (1.45, 1.55), False),  # An invalid one does.
        ("NGA_1985_NCS_D1_CON_GROUP", (0.02, 0.5), True),  # The beta curve's slope falls at first.
    ],
)
def test_only_a_valid_curve_lowers_the_headcount_and_never_in_the_line_up(curves, survey, lines, falls):
    groups, lines = Groups(*curves[survey, "national"]), np.linspace(*lines, 200)
    assert (np.diff([each["headcount"] for each in groups.poverty(lines)]) < 0).any() == falls
    assert (np.diff(groups.below(lines, np.zeros(len(lines)))[:, 0]) >= 0).all()


@pytest.mark.parametrize("every", [40, pytest.param(1, marks=pytest.mark.thorough)])
def test_no_real_curve_steps_back_in_the_line_up(curves, every):
    lines = np.geomspace(0.02, 30, 800)
    for points in list(curves.values())[::every]:
        headcounts = Groups(*points).below(lines, np.zeros(len(lines)))[:, 0].tolist()
        assert headcounts == sorted(headcounts)
