import numpy as np
import pytest

from pip_assets.estimates.design import Design
from pip_assets.estimates.estimate import estimate
from pip_assets.estimates.intervals import student_t
from pip_assets.estimates.query import make_query
from pip_assets_tests.estimates.samples import records


def codes(values):
    return None if values is None else np.array(values, np.int32)


def with_errors(sample, psu=None, strata=None, households=None, **options):
    design = Design(len(sample.weight), codes(psu), codes(strata), codes(households))
    query = make_query(2017, se=True, **options)
    return estimate(sample._replace(units=design.unit_of_row), query, {}, design=design)


@pytest.mark.parametrize(
    ("degrees", "value"), [(1, 12.706205), (2, 4.302653), (5, 2.570582), (30, 2.042272), (429, 1.965509)]
)
def test_critical_values_are_those_of_the_t_table(degrees, value):
    assert student_t(degrees) == pytest.approx(value, abs=1e-5)


def test_a_lone_unit_and_a_domain_that_misses_units_are_treated_as_in_r():
    """survey 4.1.1 with `survey.lonely.psu = "adjust"` and `nest = TRUE`: svymean, and of subset(g == 1)."""
    sample = records([1, 5, 2, 8, 3, 9, 4, 7, 6, 12], [1, 2, 1, 3, 2, 2, 1, 1, 4, 2], groups="1010001110")
    _, domain, total = with_errors(
        sample, [1, 1, 2, 2, 1, 2, 3, 3, 1, 1], [1] * 4 + [2] * 4 + [3] * 2, by="g"
    )
    assert (total.mean_ppp_se, domain.mean_ppp_se) == pytest.approx((0.89090799329, 0.664384113296), abs=1e-9)
    assert (
        total.design
        == "6 sampling units in 3 strata. In 1 stratum the only unit is centred on the grand mean."
    )


def test_without_a_design_the_household_is_the_unit_and_the_row_says_so():
    [row] = with_errors(records([1, 1, 3, 3, 8, 8]), households=[0, 0, 1, 1, 2, 2])
    assert row.mean_ppp_se == pytest.approx(np.std([1, 3, 8], ddof=1) / 3**0.5)
    assert row.design == "No sampling unit is named, so each of the 3 households is taken as one."


def test_rows_without_a_unit_are_not_lumped_together():
    [row] = with_errors(records([1, 1, 3, 8]), psu=[0, 0, -1, -1])
    assert row.degrees_of_freedom == 2
    assert "unit is missing in 2 rows" in row.design


def test_one_unit_gives_no_error_and_not_one_of_zero():
    [row] = with_errors(records([1, 2, 3]), psu=[0, 0, 0])
    assert (row.mean_ppp, row.mean_ppp_se, row.headcount_low) == (2, None, None)


def test_the_draws_of_an_imputed_survey_add_their_own_variance():
    [row] = with_errors(records([1, 2, 6, 2, 4, 9], draws="aaabbb"), households=[0, 1, 2] * 2)
    within, between = (7 / 3 + 13 / 3) / 2, 2
    assert row.mean_ppp_se == pytest.approx((within + 1.5 * between) ** 0.5)
