import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.estimates.grouped import Groups
from pip_assets.estimates.lorenz import Beta, Quadratic
from pip_assets.estimates.query import INEQUALITY
from pip_assets_tests.estimates.samples import curve, figures

NORMAL = NormalDist()
SHARES = st.lists(st.floats(0.05, 1), min_size=5, max_size=12)


def lognormal(sigma, mean, groups=20):
    p = np.arange(1, groups) / groups
    return curve([*p, 1], [*(NORMAL.cdf(NORMAL.inv_cdf(rank) - sigma) for rank in p), 1], mean)


def from_steps(steps, mean):
    means = np.cumsum(np.cumsum(steps))
    return curve(np.arange(1, len(steps) + 1) / len(steps), np.cumsum(means) / means.sum(), mean)


def test_groups_of_a_lognormal_give_its_known_figures():
    sigma, mean, line = 0.6, 4, 2.15
    [row] = figures(lognormal(sigma, mean), line)
    z = math.log(line / mean) / sigma + sigma / 2
    assert row.gini == pytest.approx(2 * NORMAL.cdf(sigma / 2**0.5) - 1, abs=1e-3)
    assert row.median_ppp == pytest.approx(mean * math.exp(-(sigma**2) / 2), rel=0.01)
    assert (row.mld, row.theil) == pytest.approx((sigma**2 / 2,) * 2, abs=0.01)
    assert row.headcount == pytest.approx(NORMAL.cdf(z), abs=0.01)
    assert row.poverty_gap == pytest.approx(NORMAL.cdf(z) - mean / line * NORMAL.cdf(z - sigma), abs=3e-3)


def test_lines_far_outside_the_curve_give_nobody_and_everybody():
    low, high = figures(lognormal(0.5, 50), 0.001, 1e9)
    assert (low.headcount, low.poverty_gap) == pytest.approx((0, 0), abs=1e-4)
    assert (high.headcount, high.poverty_gap, high.poverty_severity) == pytest.approx((1, 1, 1), abs=1e-4)


@pytest.mark.parametrize("points", [([0.5, 1], [0.3, 1]), ([1], [1]), (np.arange(1, 7) / 6,) * 2])
def test_groups_that_determine_no_curve_keep_their_mean_and_say_so(points):
    [row] = figures(curve(*points, 5))
    assert (row.mean_ppp, row.gini, row.median_ppp, row.headcount) == (pytest.approx(5), None, None, None)
    assert "Neither Lorenz curve is valid" in row.note


@given(SHARES, st.floats(0.01, 100))
def test_scaling_welfare_leaves_inequality_unchanged(steps, mean):
    one, other = (figures(from_steps(steps, level))[0] for level in (1, mean))
    assert [getattr(one, name) for name in INEQUALITY] == [getattr(other, name) for name in INEQUALITY]


@given(SHARES)
def test_a_higher_line_never_lowers_the_headcount_of_the_line_up(steps):
    held, lines = np.cumsum(np.cumsum(np.cumsum(steps))), np.linspace(0.02, 3, 100)
    groups = Groups(np.arange(1, len(steps) + 1) / len(steps), held / held[-1])
    assert (np.diff(groups.below(lines, np.zeros(len(lines)))[:, 0]) >= 0).all()


@pytest.mark.parametrize(
    ("fitted", "ranks"),
    [
        (Beta(0.6, 0.95, 0.55), (0.0001, 0.9999)),
        (Beta(0.7, 0.95, 0.3), (0.0001, 1.95 / 2.25)),
        (Beta(0.3, 0.4, 0.6), (0.0001, 0.2)),
        (Quadratic(0.59, -0.505, 0.237), (0, 1)),  # Invalid only because it ends far below (1, 1).
        (Quadratic(1.172, -0.848, -0.06), None),
    ],
)
def test_the_headcounts_that_a_curve_is_usable_for(fitted, ranks):
    assert fitted.usable_ranks() == pytest.approx(ranks)


@given(SHARES)
def test_the_severity_gap_and_headcount_are_in_order(steps):
    rows = figures(from_steps(steps, 1), *np.linspace(0.02, 3, 100))
    assert all(0 <= row.poverty_severity <= row.poverty_gap <= row.headcount <= 1 for row in rows)


def test_a_curve_whose_slope_falls_at_first_gives_no_negative_watts_index():
    lorenz = np.array([0.030, 0.071, 0.117, 0.172, 0.231, 0.300, 0.392, 0.511, 0.706, 1])
    lines = np.linspace(0.2, 0.6, 200)
    assert (Groups(np.arange(1, 11) / 10, lorenz).below(lines, np.zeros(200))[:, 3] >= 0).all()
