import json

import numpy as np
import pytest

from pip_assets_tests.api.asking import DATT_MEANS, DATT_PEOPLE, body, frame, points, refusal


def test_the_statistics_that_datt_published():
    [row] = frame(None, f"grouped-stats?{points()}&requested_mean=109.9&povline=89").itertuples()
    found = row.headcount, row.poverty_gap, row.poverty_severity, row.gini
    assert found == pytest.approx((0.4506, 0.1247, 0.04752, 0.289), abs=6e-5)
    reply = json.loads(body(None, f"grouped-stats?{points()}&requested_mean=109.9&popshare=0.4506"))
    assert reply["poverty_line"] == [pytest.approx(89, abs=0.01)] and reply["headcount"] == [0.4506]
    assert len(reply["deciles"]) == 10 and sum(reply["deciles"]) == pytest.approx(1, abs=1e-3)


def test_an_even_spread_has_a_polarization_of_a_third():
    even = points([1] * 10, np.arange(10) + 0.5)
    [row] = frame(None, f"grouped-stats?{even}&requested_mean=5&povline=2").itertuples()
    assert (row.median, row.headcount, row.polarization) == pytest.approx((5, 0.2, 1 / 3), abs=1e-4)


def test_the_regressions():
    rows = frame(None, f"regression-params?{points()}").set_index("lorenz")
    assert rows.loc["lq", ["A", "B", "C"]].tolist() == pytest.approx([0.8877, -1.4514, 0.2026], abs=1e-3)
    assert rows.validity.all() and rows.normality.all() and set(rows.selected_for_dist) == {"lq"}
    p, held = np.cumsum(DATT_PEOPLE), np.cumsum(np.multiply(DATT_PEOPLE, DATT_MEANS))
    p, held = p[:-1] / p[-1], held[:-1] / held[-1]
    x, y = np.c_[np.ones(12), np.log(p), np.log(1 - p)], np.log(p - held)
    sse = np.linalg.lstsq(x, y)[1][0]
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * sse / 9)
    found = rows.loc["lb", ["r2", "se_A", "se_B", "se_C"]].tolist()
    assert found == pytest.approx([1 - sse / 12 / y.var(), *errors])


@pytest.mark.parametrize("curve", ["lq", "LB", ""])
def test_a_curve_passes_by_its_points(curve):
    rows = frame(None, f"lorenz-curve?{points()}&n_bins=201&lorenz={curve}")
    p, held = np.cumsum(DATT_PEOPLE), np.cumsum(np.multiply(DATT_PEOPLE, DATT_MEANS))
    assert len(rows) == 201
    assert np.interp(p / p[-1], rows.weight, rows.welfare) == pytest.approx(held / held[-1], abs=0.005)


def test_the_ends_of_a_curve_may_be_given_or_not():
    whole, inner = (
        frame(
            None,
            f"regression-params?cum_population={form % '.2,.4,.6,.8'}&cum_welfare={form % '.07,.18,.33,.55'}",
        )
        for form in ("0,%s,1", "%s")
    )
    assert len(whole) == 2 and whole.equals(inner)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("cum_population=.5,1&cum_welfare=1", "has 1 values"),
        ("", "has 0 values"),
        (points([1] * 101, range(1, 102)), "up to 100"),
        ("cum_population=.25,.25,.25,.25&cum_welfare=.1,.2,.3,.4", "must rise"),
        ("cum_population=.1,.3,.6,1&cum_welfare=.25,.5,.75,1", "never above"),
        ("cum_population=25,50,75,100&cum_welfare=10,30,60,100", "from 0 to 1"),
        ("cum_population=.5,1&cum_welfare=.2,1", "at least four"),
        (f"{points()}&povline=2", "requested_mean is missing"),
        (f"{points()}&requested_mean=2", "Give povline or popshare"),
        (f"{points()}&requested_mean=2&popshare=1", "between 0 and 1"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_points_are_refused_with_their_cause(query, words):
    assert words in str(refusal(None, f"grouped-stats?{query}"))
