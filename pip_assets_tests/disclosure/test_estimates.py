"""What the policy leaves of a table. test_no_household.py shows that this is enough."""

import numpy as np
import pytest

from pip_assets.disclosure.estimates import protected, published
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.query import ERROR_PARTS
from pip_assets_tests.estimates.samples import figures, records
from pip_assets_tests.estimates.test_design import with_errors

POLICY = Policy(10)


def households(welfare, weight=None, **labels):
    return records(welfare, weight, **labels)._replace(households=np.arange(len(welfare), dtype=np.int32))


def spread(count):
    """From $1 to $5, unevenly, so that no figure is round by chance."""
    return 1 + 4 * ((np.arange(count) + 0.37) / count) ** 1.1


def test_a_large_survey_loses_only_its_last_digits():
    random = np.random.default_rng(0)
    (exact,) = figures(households(random.lognormal(1, 0.7, 20_000), random.uniform(1, 3, 20_000)), 2.15)
    (shown,) = published([exact], POLICY)
    assert (shown.headcount, shown.note) == (exact.headcount, None)
    assert (shown.mean_ppp, shown.median_ppp) == (round(exact.mean_ppp, 4), round(exact.median_ppp, 2))
    assert (shown.gini, shown.poverty_gap) == (round(exact.gini, 5), round(exact.poverty_gap, 6))
    assert not shown.exposure


@pytest.mark.parametrize(("poor", "has_gap"), [(0, True), (1, False), (9, False), (10, True), (491, False)])
def test_a_gap_needs_enough_households_on_both_sides_and_the_rate_stays(poor, has_gap):
    welfare = spread(500)
    (row,) = published(figures(households(welfare), welfare[poor]), POLICY)
    assert row.headcount == pytest.approx(poor / 500)
    assert (row.poverty_gap is not None, row.poverty_severity is not None) == (has_gap, has_gap)


def test_the_gap_at_a_line_close_to_another_is_blank():
    welfare = spread(500)
    rows = protected(figures(households(welfare), *welfare[[100, 103, 200]]), POLICY)
    assert [row.poverty_gap is not None for row in rows] == [True, False, True]


@pytest.mark.parametrize(("count", "has_deciles"), [(10, False), (99, False), (100, True)])
def test_each_decile_needs_enough_households(count, has_deciles):
    (row,) = published(figures(households(spread(count)), 0.5), POLICY)
    assert (row.decile1 is not None, row.gini is not None) == (has_deciles, True)


def test_a_small_area_takes_the_other_with_it_and_leaves_the_nation():
    sample = households(spread(201), areas=["urban"] * 200 + ["rural"])
    rows = published(figures(sample, 2, by_area=True, populations={"rural": 7}), POLICY)
    assert {row.reporting_level: row.mean_ppp is not None for row in rows} == {
        "national": True,
        "rural": False,
        "urban": False,
    }
    assert (rows[0].weighted_poor, rows[1].headcount, rows[1].population) == (None, None, 7)


def test_rare_groups_share_a_row_and_only_the_smallest_other_goes_with_them():
    groups = np.random.default_rng(1).permutation(["a"] * 100 + ["b"] * 50 + ["Smith", "Jones"])
    exact = figures(households(spread(152), groups=groups.tolist()), 3, by="name")
    rows = {row.group: row for row in protected(exact, POLICY)}
    assert list(rows) == ["a", "b", "(2 rare values)", "Total"]
    assert [row.mean_ppp for row in rows.values()] == [
        round(exact[2].mean_ppp, 3),
        None,
        None,
        round(exact[-1].mean_ppp, 3),
    ]


@pytest.mark.parametrize(("welfare", "weight"), [(1000, 1), (3, 100)])
def test_one_household_with_most_of_the_welfare_or_people_leaves_only_the_rate(welfare, weight):
    (row,) = published(figures(households(np.r_[spread(50), welfare], [1] * 50 + [weight]), 2.9), POLICY)
    assert row.headcount == pytest.approx((spread(50) < 2.9).sum() / (50 + weight))
    assert {row.mean_ppp, row.mean_lcu, row.median_ppp, row.gini, row.theil, row.poverty_gap} == {None}


def test_a_breakdown_with_nothing_to_hide_keeps_its_means_and_gaps_exact():
    groups = np.random.default_rng(2).permutation(["a", "b"] * 100)
    exact = figures(households(spread(200), groups=groups.tolist()), 3, by="region")
    assert [(r.mean_ppp, r.poverty_gap) for r in protected(exact, POLICY)] == [
        (r.mean_ppp, r.poverty_gap) for r in exact
    ]


@pytest.mark.parametrize(
    ("in_a", "shown", "exact"),
    [
        (slice(0, None, 2), protected, ["mean_ppp_se", "gini_se", "poverty_gap_se"]),
        (slice(107, 160), protected, ["mean_ppp_se", "gini_se"]),  # It has so few poor that its gap is blank.
        (slice(0, 3), protected, []),
        (slice(0, None, 2), published, []),
    ],
)
def test_errors_are_exact_only_where_they_lead_to_nothing_hidden(in_a, shown, exact):
    groups = np.array(["b", "b", "c"] * 70)
    groups[in_a] = "a"
    rows = with_errors(households(spread(210), groups=groups.tolist()), lines=[3], by="region")
    names = ["mean_ppp_se", "gini_se", "poverty_gap_se", "gini_low", "gini_high"]
    before, after = rows[-1], shown(rows, POLICY)[-1]
    assert [name for name in names if getattr(before, name) == getattr(after, name)] == exact


def test_a_blank_row_keeps_no_error_interval_or_degrees_of_freedom():
    rows = with_errors(households(spread(210), groups=list("aaa" + "bc" * 103 + "b")), lines=[3], by="region")
    (rare,) = (row for row in protected(rows, POLICY) if "rare" in row.group)
    names = [name for name in rare.__struct_fields__ if name.endswith((*ERROR_PARTS, "_freedom"))]
    assert {getattr(rare, name) for name in names} == {None}


def test_binned_data_hold_no_household_and_stay_exact():
    exact = figures(records(spread(5)), 2)
    assert published(exact, POLICY) == exact
