"""Each rule of the line-up, on numbers small enough to check by hand."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.distributions import Quantiles
from pip_assets.lineup.inputs import CountryInputs, Economy
from pip_assets.lineup.means import line_up, predicted_means
from pip_assets.lineup.methods import method_named
from pip_assets.lineup.poverty import measured
from pip_assets.lineup.results import LinedUp, Poverty, Terms
from pip_assets.lineup.surveys import choose, covers, taking_part
from pip_assets.lineup.totals import totals

OLD, NEW = method_named("pip-2022", 2017), method_named("pip-2024", 2017)
GDP = {2010: 100.0, 2011: 110.0, 2012: 121.0, 2013: 133.1}
PCE = {2010: 50.0, 2011: 60.0, 2012: 72.0, 2013: 86.4}


def survey(year, kind="CON", mean=10.0, level="national", module="GPWG"):
    return SurveyMean(
        pip_id=f"XAA_{int(year)}_HBS_{kind}_{module}",
        level=level,
        welfare_type="income" if kind == "INC" else "consumption",
        survey_year=year,
        mean=mean,
    )


def terms(method, first=2010, last=2013):
    return Terms(method=method, ppp_year=2017, lines=(2.0,), first_year=first, last_year=last)


def lined_up(method, surveys, gdp=GDP, pce=PCE, groups=None, region="NTH"):
    country = CountryInputs(
        code="XAA",
        surveys=surveys,
        gdp={"national": gdp},
        pce={"national": pce},
        pop={level: dict.fromkeys(GDP, 100.0) for level in ("national", "urban", "rural")},
        region=region,
        income_groups={2010: "LIC"} if groups is None else groups,
    )
    return line_up(country, terms(method))


def means(*arguments, **options):
    return {row.year: row.mean_ppp for row in lined_up(*arguments, **options)[0]}


def without(series, year):
    return {each: value for each, value in series.items() if each != year}


@pytest.mark.parametrize(
    ("surveys", "expected"),
    [
        ([(2010, "CON"), (2012, "CON"), (2012, "INC")], [(2012, "CON", 1)]),
        ([(2010, "CON"), (2012, "INC"), (2014, "CON")], [(2012, "INC", 1)]),
        ([(2009, "CON"), (2011, "INC"), (2013, "CON")], [(2009, "CON", 0.25), (2013, "CON", 0.75)]),
        ([(2008, "INC"), (2011, "CON"), (2013, "INC")], [(2008, "INC", 0.2), (2013, "INC", 0.8)]),
        ([(2011.5, "CON"), (2012.5, "CON")], [(2011.5, "CON", 0.5), (2012.5, "CON", 0.5)]),
        ([(2009, "CON"), (2013, "INC")], [(2013, "INC", 1)]),
        ([(2011.83, "INC"), (2012.17, "CON")], [(2012.17, "CON", 1)]),
    ],
)
def test_the_surveys_that_stand_for_2012(surveys, expected):
    chosen = choose([survey(*each) for each in surveys], 2012)
    assert chosen == [(survey(year, kind), pytest.approx(weight)) for year, kind, weight in expected]


def test_only_the_preferred_module_takes_part():
    assert taking_part([survey(2010, module="GROUP"), survey(2010)], OLD) == {"national": [survey(2010)]}


def test_a_survey_of_one_area_takes_part_only_where_none_is_national():
    urban = survey(2010, level="urban")
    assert taking_part([urban], OLD) == {"urban": [urban]}
    assert taking_part([urban, survey(2013)], OLD) == {"national": [survey(2013)]}


def test_only_pip_2024_drops_income_from_a_year_that_has_consumption():
    surveys = [survey(2010), survey(2010, "INC"), survey(2012, "INC")]
    assert taking_part(surveys, OLD) == {"national": surveys}
    assert taking_part(surveys, NEW) == {"national": [surveys[0], surveys[2]]}


def test_a_country_with_national_and_area_surveys_is_counted_once_a_year():
    rows, _ = lined_up(OLD, [survey(2010, level="urban"), survey(2010, level="rural"), survey(2013)])
    counted = {year: {row.level for row in rows if row.year == year and row.in_totals} for year in GDP}
    areas = {"urban", "rural"}
    assert counted == {2010: areas, 2011: areas, 2012: {"national"}, 2013: {"national"}}


@pytest.mark.parametrize(
    ("survey_means", "at_year", "expected"),
    [
        ([4, 10], 150, [7, 7]),
        ([10, 4], 150, [15, 3]),  # The means fall while the accounts rise.
        ([4, 10], 250, [10, 12.5]),
        ([4, 10], 200, [8, 10]),  # Not strictly between.
    ],
)
def test_two_surveys_at_accounts_of_100_and_200(survey_means, at_year, expected):
    assert predicted_means(survey_means, [100, 200], at_year) == pytest.approx(expected)


def test_accounts_are_linear_between_calendar_years():
    assert means(OLD, [survey(2010.25)])[2012] == pytest.approx(10 * 72 / 52.5)


def test_pip_2022_follows_pce_in_the_years_that_have_it_and_gdp_in_the_others():
    found = means(OLD, [survey(2010)], pce=without(PCE, 2012))
    assert found == pytest.approx({2010: 10, 2011: 12, 2012: 12.1, 2013: 17.28})


def test_pip_2022_follows_gdp_in_the_regions_that_it_names():
    assert means(OLD, [survey(2010)], region="SSA")[2011] == pytest.approx(11)
    assert means(replace(OLD, gdp_only_regions=()), [survey(2010)], region="SSA")[2011] == pytest.approx(12)


@pytest.mark.parametrize(("kind", "expected"), [("INC", 10 * 1.1 * 1.2), ("CON", 10 * 1.07 * 1.14)])
def test_pip_2024_takes_each_years_growth_by_that_years_income_group(kind, expected):
    found = means(NEW, [survey(2010, kind)], groups={2010: "HIC", 2011: "LMIC", 2012: "UMIC"})
    assert found[2012] == pytest.approx(expected)


def test_years_outside_the_table_of_income_groups_take_its_nearest():
    assert means(NEW, [survey(2010, "INC")], groups={2012: "LIC"})[2013] == pytest.approx(13.31)


def test_a_country_without_an_income_group_follows_pce_and_is_named():
    rows, [finding] = lined_up(NEW, [survey(2010, "INC")], groups={})
    assert rows[1].mean_ppp == pytest.approx(12)
    assert (finding.code, finding.key) == ("missing_income_group", "XAA")


def test_either_series_stands_in_for_the_other():
    surveys = [survey(2010, "INC")]
    assert means(NEW, surveys, gdp=without(GDP, 2013))[2013] == pytest.approx(12.1 * 1.2)
    assert means(NEW, surveys, pce=without(PCE, 2013), groups={2010: "HIC"})[2013] == pytest.approx(
        14.4 * 1.1
    )


@pytest.mark.parametrize("method", [OLD, NEW], ids=lambda method: method.name)
def test_a_hole_that_the_other_series_fills_is_still_named(method):
    rows, [finding] = lined_up(method, [survey(2010)], gdp=without(GDP, 2012))
    assert (len(rows), finding.code) == (4, "hole_in_national_accounts")
    assert "XAA lacks 2012 in gdp" in finding.message


def test_no_mean_is_carried_across_a_break_in_the_chain():
    gdp, pce = {2010: 100.0, 2011: 110.0}, {2012: 72.0, 2013: 86.4}
    rows, [finding] = lined_up(NEW, [survey(2010, "INC")], gdp=gdp, pce=pce)
    assert {row.year: row.mean_ppp for row in rows} == pytest.approx({2010: 10, 2011: 11})
    assert finding.code == "missing_national_accounts"
    assert "XAA is not lined up in 2012-2013" in finding.message


@pytest.mark.parametrize(
    ("survey_year", "year", "by_old", "by_new"),
    [
        (2010, 2013, True, True),
        (2009.99, 2013, False, False),
        (2019, 2020, True, False),
        (2020, 2022, True, True),
    ],
)
def test_the_years_that_a_survey_covers(survey_year, year, by_old, by_new):
    assert (covers(survey_year, year, OLD), covers(survey_year, year, NEW)) == (by_old, by_new)


def measured_in_2011(method, welfare):
    """Four equal groups of people, whose income has doubled since 2010."""
    only = survey(2010, "INC", mean=sum(welfare) / 4)
    rows, _ = lined_up(method, [only], gdp={2010: 1.0, 2011: 2.0}, pce={})
    distributions = {(only.pip_id, "national"): Quantiles(np.array(welfare), np.full(4, 0.25))}
    return measured(rows, distributions, terms(method))[1]


def test_pip_2022_has_no_floor_and_its_watts_leaves_out_zeros():
    [poverty] = measured_in_2011(OLD, [0, 0.5, 1, 5]).poverty
    assert poverty == pytest.approx((0.5, (1 + 0.5) / 4, (1 + 0.25) / 4, math.log(2) / 4))


def test_the_floor_of_pip_2024_applies_after_scaling():
    row = measured_in_2011(NEW, [0, 0.5, 1, 5])
    expected = (0.5, (0.875 + 0.5) / 4, (0.875**2 + 0.25) / 4, (math.log(8) + math.log(2)) / 4)
    assert row.poverty[0] == pytest.approx(expected)
    assert row.prosperity_gap == pytest.approx((100 + 25 + 12.5 + 2.5) / 4)


@pytest.mark.parametrize(
    ("welfare", "line", "rate"), [([2, 4, 4, 9], 1.15 + 8 / 2, 0.25), ([0.5, 0.5, 0.5, 9], 2.15, 0.75)]
)
def test_the_societal_line_follows_the_median_down_to_the_international_line(welfare, line, rate):
    row = measured_in_2011(NEW, welfare)
    assert (row.societal_line, row.societal_headcount) == pytest.approx((line, rate))


def added_up(*countries):
    """Each is a region, an income group, a population, and None or the fields of its row."""
    economies, rows = [], {}
    for code, (region, group, people, own) in zip("ABCD", countries, strict=False):
        economies.append(
            Economy(
                code=code,
                groups={"pcn_region_code": region},
                population={2010: people},
                income_groups={2010: group},
            )
        )
        if own:
            fields = {"level": "national", "population": people, "covered": True} | own
            poverty = (Poverty(fields.pop("rate"), 0, 0, 0),)
            same = {"welfare_type": "income", "estimation_type": "survey", "surveys": (), "mean_ppp": 1}
            rows[code] = [LinedUp(year=2010, poverty=poverty, **same, **fields)]
    return {each.group: each for each in totals(economies, rows, terms(OLD, 2010, 2010))}


def test_an_urban_row_weighs_and_covers_as_its_urban_population():
    urban = {"rate": 0.1, "level": "urban", "population": 100}
    region = added_up(("N", "LIC", 400, urban), ("N", "LIC", 100, {"rate": 0.5}))["N"]
    assert (region.poor(0), region.coverage, region.withheld) == (150, 40, True)


def test_the_world_counts_a_withheld_region_and_half_is_enough_coverage():
    found = added_up(("N", "LIC", 100, {"rate": 0.1}), ("S", "LIC", 100, {"rate": 0.5, "covered": False}))
    assert (found["S"].withheld, found["WLD"].withheld, found["WLD"].poor(0)) == (True, False, 60)


def test_the_world_is_withheld_when_its_poorer_countries_are_not_covered():
    world = added_up(("N", "HIC", 900, {"rate": 0.1}), ("N", "LMIC", 100, None))["WLD"]
    assert (world.coverage, world.low_income_coverage, world.withheld) == (90, 0, True)
