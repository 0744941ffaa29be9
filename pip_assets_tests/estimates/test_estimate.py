import math

import pytest

from pip_assets.estimates.query import make_query
from pip_assets.model.errors import UsageError
from pip_assets_tests.estimates.samples import figures, records

PEOPLE = {"national": 101, "urban": 25, "rural": 75}


def test_two_areas_give_three_rows_with_the_tables_populations():
    sample = records([1, 3, 2, 6], [37.5, 37.5, 12.5, 12.5], areas=["rural", "rural", "urban", "urban"])
    rows = figures(sample, 2.5, populations=PEOPLE, by_area=True)
    assert [(r.reporting_level, r.population, r.mean_ppp, r.median_ppp, r.headcount) for r in rows] == [
        ("national", 101, 2.5, 2.5, 0.5),
        ("rural", 75, 2, 2, 0.5),
        ("urban", 25, 4, 4, 0.5),
    ]


def test_one_area_gives_no_national_row():
    [row] = figures(records([1, 3], areas=["urban"] * 2), populations=PEOPLE, by_area=True)
    assert (row.reporting_level, row.population) == ("urban", 25)


def test_an_imputed_survey_averages_each_statistic_over_its_draws():
    [row] = figures(records([1, 1, 1, 5, 5, 11], draws="aaabbb"), 2)
    assert (row.observations, row.mean_ppp, row.median_ppp, row.headcount) == pytest.approx((3, 4, 3, 0.5))
    assert row.gini == pytest.approx((0 + 24 / (2 * 9 * 7)) / 2)


def test_a_local_line_is_annual_and_a_record_on_it_is_not_poor():
    sample = records([41098 / 365, 41099 / 365, 50000 / 365])._replace(
        welfare_ppp=records([1, 2, 3]).welfare_ppp
    )
    dollars, local = figures(sample, 2.5, lines_lcu=[41099])
    assert (dollars.line_unit, dollars.headcount) == ("ppp_per_day", pytest.approx(2 / 3))
    assert (local.line_unit, local.poverty_line) == ("lcu_per_year", 41099)
    assert local.headcount == pytest.approx(1 / 3)


def test_the_floor_is_off_unless_asked_for():
    sample = records([0, 0.1, 1], price=10)
    assert figures(sample)[0].mean_ppp == pytest.approx(1.1 / 3)
    [floored] = figures(sample, floor=True)
    assert (floored.mean_ppp, floored.mean_lcu) == pytest.approx((0.5, 11 / 3))


def test_a_breakdown_shares_out_the_population():
    sample = records([1, 3, 9], [1, 2, 1], groups="ffm")
    many, one, total = figures(sample, populations={"national": 100}, by="gender")
    assert (many.group, many.population, many.mean_ppp) == ("f", 75, pytest.approx(7 / 3))
    assert (one.group, one.observations, one.population, one.mean_ppp) == ("m", 1, 25, 9)
    assert (total.group, total.is_total, total.population, total.mean_ppp) == ("Total", True, 100, 4)


@pytest.mark.parametrize(("year", "line"), [(2011, 1.9), (2017, 2.15), (2021, 3.0)])
def test_the_default_line_follows_the_ppp_year(year, line):
    assert [each.amount for each in make_query(year).lines] == [line]


@pytest.mark.parametrize("lines", [[0], [-1], [math.nan], [math.inf], ["2.15"], [True], range(1, 102)])
def test_bad_lines_are_refused(lines):
    with pytest.raises(UsageError, match="line"):
        make_query(2017, lines)


def test_an_unknown_ppp_year_needs_a_line_and_has_no_floor():
    with pytest.raises(UsageError, match="Give one with --line"):
        make_query(2024)
    with pytest.raises(UsageError, match="No floor"):
        make_query(2024, [3], floor=True)
