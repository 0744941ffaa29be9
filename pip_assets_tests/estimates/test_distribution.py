import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.estimates.query import DECILES, INEQUALITY, MEASURES
from pip_assets_tests.estimates.samples import figures, records

AMOUNTS = st.one_of(st.just(0.0), st.integers(1, 6).map(float), st.floats(0.01, 1e4))
WEIGHTS = st.one_of(st.just(1.0), st.floats(0.01, 1e4))
PEOPLE = st.lists(st.tuples(AMOUNTS, WEIGHTS), min_size=1, max_size=40)
LINES = st.one_of(st.integers(1, 6).map(float), st.floats(0.01, 1e4))


def of(people, *lines):
    return figures(records(*zip(*people, strict=True)), *lines)


def values(row, names):
    return {name: getattr(row, name) for name in names if getattr(row, name) is not None}


def test_four_records_by_hand():
    [row] = figures(records([8, 1, 4, 2], [1, 4, 2, 3]), 4)
    assert (row.mean_ppp, row.median_ppp, row.observations) == (pytest.approx(2.6), 2, 4)
    assert (row.headcount, row.poverty_gap, row.poverty_severity) == pytest.approx((0.7, 0.45, 0.3))
    assert row.mld == pytest.approx(math.log(2.6) - math.log(2))
    assert row.theil == pytest.approx(46 * math.log(2) / 26 - math.log(2.6))
    assert [getattr(row, name) * 26 for name in DECILES] == pytest.approx([1, 1, 1, 1, 2, 2, 2, 4, 4, 8])


@given(PEOPLE)
def test_the_gini_is_half_the_relative_mean_difference(people):
    welfare, weight = np.array([*people, (1.0, 1.0)]).T
    differences = np.abs(welfare[:, None] - welfare) * np.outer(weight, weight)
    expected = differences.sum() / (2 * weight.sum() * (welfare * weight).sum())
    assert figures(records(welfare, weight))[0].gini == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("weight", [1, 0.1, 1 / 3])
def test_the_median_lies_midway_when_half_the_weight_ends_with_a_record(weight):
    assert figures(records(range(1, 11), [weight] * 10))[0].median_ppp == 5.5


def test_the_mld_counts_zero_welfare_as_one_and_keeps_the_mean_as_wbpip_does():
    [row] = figures(records([0, 2, 10]))
    assert row.mld == pytest.approx((math.log(4 / 1) + math.log(4 / 2) + math.log(4 / 10)) / 3)


def test_zero_welfare_counts_everywhere():
    [row] = figures(records([0, 0, 1, 4]), 1)
    assert (row.mean_ppp, row.headcount, row.poverty_gap) == (1.25, 0.5, 0.5)
    assert row.theil == pytest.approx((0.8 * math.log(0.8) + 3.2 * math.log(3.2)) / 4)


def test_inequality_is_blank_when_nobody_has_anything():
    [row] = figures(records([0, 0]))
    assert (row.mean_ppp, row.headcount, row.gini, row.theil, row.decile1) == (0, 1, None, None, None)


@given(PEOPLE, st.floats(1e-3, 1e6))
def test_scaling_welfare_leaves_inequality_unchanged(people, factor):
    scaled = [(welfare * factor, weight) for welfare, weight in people]
    names = [name for name in INEQUALITY if name != "mld" or all(welfare for welfare, _ in people)]
    assert values(of(scaled)[0], names) == pytest.approx(values(of(people)[0], names), abs=1e-9)


@given(PEOPLE, LINES, st.floats(0.01, 0.99))
def test_splitting_a_weight_changes_nothing(people, line, part):
    (welfare, weight), *others = people
    split = [(welfare, weight * part), *others, (welfare, weight * (1 - part))]
    expected = values(of(people, line)[0], MEASURES)
    assert values(of(split, line)[0], MEASURES) == pytest.approx(expected, rel=1e-9, abs=1e-9)


@given(PEOPLE, st.lists(LINES, min_size=2, max_size=8))
def test_a_higher_line_never_lowers_the_headcount(people, lines):
    rows = of(people, *sorted(lines))
    assert [row.headcount for row in rows] == sorted(row.headcount for row in rows)
    assert all(0 <= row.poverty_severity <= row.poverty_gap <= row.headcount + 1e-12 for row in rows)
