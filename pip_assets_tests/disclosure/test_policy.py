import pytest

from pip_assets.disclosure.policy import FINE, Policy, rounded

POLICY = Policy(10)


@pytest.mark.parametrize(
    ("part", "step", "fine"), [(0.01, 1e-4, 1e-4), (0.011, 1e-3, 2e-4), (0.3, 0.01, 0.005), (700, 10, 10)]
)
def test_a_step_is_the_first_that_hides_one_per_cent_of_the_largest_part(part, step, fine):
    assert (POLICY.step(part), POLICY.step(part, FINE)) == (step, fine)


def test_a_rounded_figure_has_no_stray_digits():
    assert [rounded(0.29999, 0.1), rounded(1234.5, 100), rounded(-2.6849, 0.005)] == [0.3, 1200, -2.685]


def test_a_quantile_keeps_three_digits_only_if_enough_households_share_them():
    assert [POLICY.quantile(2.6598, sharing) for sharing in (9, 10)] == [2.65, 2.66]


def test_a_minimum_of_one_leaves_everything_exact():
    policy = Policy(1)
    assert (policy.step(0.3), policy.quantile(2.6598), policy.is_dominant(1.0)) == (0, 2.6598, False)


def test_a_further_blank_in_one_table_spreads_to_those_that_share_the_cell():
    sums = [("all", "abc"), ("b", "xy")]
    assert POLICY.further_blanks("a", sums, lambda cells: False) == {"b", "x"}


def test_blanks_are_added_until_they_are_safe_together():
    sizes = {"a": 1, "b": 2, "c": 30, "d": 40}
    assert POLICY.further_blanks("ab", [("all", "abcd")], lambda own: sum(map(sizes.get, own)) < 10) == {"c"}
