import math
import shutil

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.their_tables import causes, survey_reply
from pip_assets_tests.support.world_builder import WorldBuilder, even_records, survey_id


def places(rows):
    return [(each.country_code, each.reporting_year) for each in rows]


def test_rows_are_compared_at_their_own_lines(compare):
    table = pd.concat([survey_reply(2.0), survey_reply(1.6), survey_reply(3.2)[:1]]).sample(
        frac=1, random_state=1
    )
    found = compare(table)
    assert (found.matched, found.differing, found.only_ours, found.only_theirs) == (9, [], [], [])


def test_the_measures_that_a_release_adds_are_compared_too(compare):
    dollars = [(n + 0.5) * 0.08 for n in range(100)]  # Their median is 4, and the poorer half's mean is 2.
    theirs = {
        "watts": sum(math.log(2 / each) for each in dollars if each < 2) / 100,
        "polarization": 2 * (4 * (1 - 0.3333) - 2) / 4,
        "spl": 1.15 + 4 / 2,
        "spr": 0.39,
        "pg": sum(25 / max(each, 0.25) for each in dollars) / 100,
    }
    assert compare(survey_reply()[1:2].assign(**theirs)).matched == 1
    found = compare(survey_reply()[1:2].assign(**{name: value + 0.01 for name, value in theirs.items()}))
    assert len(found.differing) == 5


def test_what_only_one_side_has(compare):
    table = survey_reply()
    found = compare(pd.concat([table[:1], table[2:3], table[3:].assign(welfare_type="income")]))
    assert found.matched == 2
    assert places(found.only_theirs) == [("XAD", 2011)]
    assert places(found.only_ours) == [("XAA", 2016), ("XAD", 2011)]
    assert found.verdict() == "All 2 paired rows match, and we lack 1 row of the table"
    some = compare(table[:1])
    assert (places(some.lacking_there()), some.not_covered()) == ([("XAA", 2016)], ["XAB", "XAD"])


def test_an_acronym_decides_only_between_two_surveys(compare):
    table = survey_reply()
    assert compare(table.assign(survey_acronym="RENAMED")).matched == 4
    found = compare(pd.concat([table[:1].assign(survey_acronym="LFS", mean=7.0), table]))
    assert (found.matched, [each.survey_acronym for each in found.only_theirs]) == (4, ["LFS"])


def test_the_tolerance_is_relative_for_amounts_and_absolute_for_rates(compare):
    table = survey_reply()
    table = table.assign(mean=table["mean"] * 1.0099, headcount=table.headcount + 0.0099)
    assert compare(table, tolerance=0.01).matched == 4
    assert len(compare(table, tolerance=0.009).differing) == 8


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        (
            {"cpi": 1.25, "mean": 1.6, "headcount": 0.62},
            {"cpi": "cpi", "mean_ppp": "cpi", "headcount": "cpi"},
        ),
        ({"ppp": 1.25, "mean": 1.6, "gini": 0.4}, {"ppp": "ppp", "mean_ppp": "ppp", "gini": None}),
        ({"cpi": 1.25, "mean": 1.6, "headcount": 0.4}, {"cpi": "cpi", "mean_ppp": "cpi", "headcount": None}),
        ({"cpi": 1.01, "ppp": 2.0, "mean": 2 / 2.02}, {"cpi": "cpi", "ppp": "ppp", "mean_ppp": "ppp"}),
        ({"cpi": 1.01, "mean": 3.0}, {"cpi": "cpi", "mean_ppp": "survey"}),
        ({"survey_mean_lcu": 3.0, "mean": 3.0}, {"mean_lcu": "survey", "mean_ppp": "survey"}),
        ({"survey_mean_lcu": 2.0, "mean": 3.0}, {"mean_ppp": None}),
        ({"survey_mean_lcu": 2.0, "cpi": 1.25, "mean": 3.0}, {"cpi": "cpi", "mean_ppp": None}),
        ({"cpi": None, "mean": 3.0}, {"mean_ppp": None}),
        ({"headcount": 0.6}, {"headcount": None}),
        (
            {"cpi": 1.00001, "mean": None, "headcount": 0.6, "median": 1.0},
            {"cpi": "cpi", "headcount": None, "median_ppp": None},
        ),
        ({"cpi": 1.00001, "mean": None, "poverty_gap": 0.26}, {"cpi": "cpi", "poverty_gap": None}),
        ({"cpi": 1.00001, "mean": None, "headcount": 0.51}, {"cpi": "cpi", "headcount": "cpi"}),
        (
            {"cpi": 1.25, "mean": None, "median": 1.6, "spl": 1.15},
            {"cpi": "cpi", "median_ppp": "cpi", "societal_line": None},
        ),
        ({"cpi": 1.25, "mean": None, "median": 1.99}, {"cpi": "cpi", "median_ppp": None}),
        ({"cpi": 0.8, "mean": None, "spl": 2.4}, {"cpi": "cpi", "societal_line": "cpi"}),
        ({"reporting_pop": 2e6, "pop_in_poverty": 1e6}, {"population": "population", "poor": "population"}),
        ({"reporting_pop": 2e6, "pop_in_poverty": 3e5}, {"population": "population", "poor": None}),
    ],
)
def test_a_cause_is_named_only_if_it_accounts_for_the_difference(compare, theirs, expected):
    found = compare(survey_reply()[:1].assign(**theirs))
    assert {each.measure: each.likely_cause for each in found.differing} == expected


def test_another_ppp_round_is_said(compare):
    table = survey_reply()[["country_code", "reporting_year", "mean", "cpi", "ppp"]]
    table = table.assign(cpi=0.5, ppp=1.6, mean=table["mean"] / 0.8)
    found = compare(table)
    assert {(d.measure, d.likely_cause) for d in found.differing} == {
        ("mean_ppp", "ppp"),
        ("ppp", "ppp"),
        ("cpi", "cpi"),
    }
    for each in (found, compare(table.drop(columns=["cpi", "ppp"]))):
        assert "another PPP round than our 2017" in each.findings[0].message


def test_one_country_with_other_prices_is_no_other_round(compare):
    table = survey_reply()[:2][["country_code", "reporting_year", "mean"]]
    found = compare(table.assign(cpi=1.2, ppp=1.01, mean=table["mean"] / 1.212))
    assert (found.causes(), found.findings) == ([("cpi", 2)], [])


def test_a_row_without_a_result_is_no_match(compare):
    table = survey_reply()[["country_code", "reporting_year", "mean", "cpi"]]
    table.loc[1:, "mean"] = None
    table.loc[3, "cpi"] = None
    found = compare(table)
    assert (found.matched, found.verdict()) == (1, "1 of 4 rows matches; 3 had no result to compare")
    assert [each.code for each in found.findings] == ["no_result"]
    assert compare(table.drop(columns="mean")[:3]).matched == 3
    with pytest.raises(UsageError, match="not blank"):
        compare(table[1:])


def lineup_reply():
    """XAB has one survey and no growth."""
    years = pd.DataFrame({"year": range(2010, 2017)})
    figures = {"poverty_line": 1.0, "headcount": 0.1, "mean": 5.0, "ppp": 1.0, "gdp": 1000.0}
    return years.assign(country_code="XAB", is_interpolated=years.year != 2014, **figures)


def test_lined_up_years(compare):
    table = lineup_reply()
    found = compare(table)
    assert (found.kind, found.matched, found.not_covered()) == ("lineup", 7, ["XAA", "XAD"])
    table.loc[0, ["mean", "gdp"]] = 4.5, 900.0
    table.loc[1, ["mean", "ppp"]] = 2.5, 2.0
    table.loc[2, "mean"] = 4.0
    assert causes(compare(table)) == {
        ("XAB", 2010, "mean_ppp"): "national_accounts",
        ("XAB", 2011, "mean_ppp"): "ppp",
        ("XAB", 2011, "ppp"): "ppp",
        ("XAB", 2012, "mean_ppp"): None,
    }
    assert compare(lineup_reply()[4:5].assign(estimate_type="actual")).kind == "lineup"


def test_the_level_of_national_accounts_explains_nothing(compare):
    found = compare(lineup_reply().assign(gdp=1100.0, mean=4.975))
    assert found.causes() == [(None, 7)]


def test_totals(compare):
    # In 2010, XAA is 50% poor, XAB 20% and XAD 10%. XAC takes its region's 27.5%.
    table = pd.DataFrame(
        {
            "region_code": ["NTH", "STH", "WLD", "ELSE"],
            "reporting_year": 2010,
            "poverty_line": 2.0,
            "reporting_pop": [5e6, 2e6, 7e6, 1e6],
            "headcount": [0.275, 0.1, 0.225, 0.5],
            "pop_in_poverty": [1_375_000, 200_000, 1_575_000, 500_000],
        }
    )
    found = compare(table)
    assert (found.kind, found.matched, places(found.only_theirs)) == ("totals", 3, [("ELSE", 2010)])
    table.loc[1, ["reporting_pop", "pop_in_poverty"]] = 3e6, 300_000
    table.loc[0, "headcount"] = 0.3
    assert causes(compare(table)) == {
        ("NTH", 2010, "headcount"): None,
        ("STH", 2010, "population"): "population",
        ("STH", 2010, "poor"): "population",
    }


@pytest.fixture(scope="module")
def by_area(tmp_path_factory):
    """A million rural people at a mean of $2, and three million urban ones at $6. It has a floor of $0.25."""
    world = WorldBuilder(tmp_path_factory.mktemp("areas"), "pip-2025")
    for code in ("XAA", "XAB"):
        world.add_economy(code, "NTH", 4e6)
    world.set_config("lineup.years", "2012-2012")
    name = survey_id("XAA", 2012)
    areas = [even_records(name, 2).assign(urban=urban) for urban in (0, 1)]
    areas = [
        own.assign(welfare=(own.welfare + 365) * k, hhid=own.hhid + str(k))
        for own, k in zip(areas, (1, 3), strict=True)
    ]
    world.add_survey(name, pd.concat(areas), urban_rural=True)
    for level, people in (("rural", 1e6), ("urban", 3e6)):
        world.set_cpi(name, 1.0, level=level)
        world.set_ppp("XAA", 1.0, level=level)
        world.set_pop("XAA", 2012, people, level=level)
    world.add_even_survey("XAB", 2012, 1)
    Workspace(world.root).run()
    return world.root


@pytest.mark.parametrize(
    ("mean", "cpi", "people", "cause"),
    [
        ([5, 2, 6], [9, 1, 1], [4, 1, 3], "matches"),
        ([4.75, 1, 6], [9, 2, 1], [4, 1, 3], "cpi"),
        ([4, 2, 6], [9, 1, 1], [4, 2, 2], "population"),
        ([9, 2, 6], [9, 1, 1], [4, 2, 2], None),
    ],
)
def test_a_nation_takes_its_cause_from_its_areas(compare, by_area, mean, cpi, people, cause):
    levels = {"reporting_level": ["national", "rural", "urban"], "country_code": "XAA", "year": 2012}
    found = compare(
        pd.DataFrame(levels | {"mean": mean, "cpi": cpi, "pop": [n * 1e6 for n in people]}), by_area
    )
    national = [each.likely_cause for each in found.differing if each.reporting_level == "national"]
    assert national == ([] if cause == "matches" else [cause])


def test_a_small_move_in_an_area_does_not_explain_a_nations_median(compare, by_area):
    levels = {"reporting_level": ["national", "rural", "urban"], "country_code": "XAA", "year": 2012}
    figures = {"mean": [4.9995, 1.998, 6], "cpi": [9, 1.001, 1], "median": [1, None, None]}
    national = compare(pd.DataFrame(levels | figures), by_area).by_row()[0]
    assert [(d.measure, d.likely_cause) for d in national] == [("mean_ppp", "cpi"), ("median_ppp", None)]


@pytest.mark.parametrize(
    ("mean", "cause"), [(5.35, "national_accounts"), (5.5, "national_accounts"), (5.05, None), (7, None)]
)
def test_growth_explains_a_mean_that_follows_an_index(compare, tmp_path, mean, cause):
    """Of a growth of 10%, 7% reaches consumption."""
    world = WorldBuilder(tmp_path / "world", "pip-2025")
    world.add_economy("XAB", "NTH", 1e6)
    world.add_even_survey("XAB", 2014, 10)
    Workspace(world.root).run(workers=0)
    table = lineup_reply()[4:6].assign(gdp=[500, 550], mean=[5, mean])[
        ["country_code", "year", "is_interpolated", "gdp", "mean"]
    ]
    assert causes(compare(table, world.root, tolerance=0.002)) == {("XAB", 2015, "mean_ppp"): cause}


def test_a_mean_without_the_floor_is_put_down_to_the_method(compare, by_area):
    table = pd.DataFrame({"country_code": ["XAB"], "reporting_year": 2012, "survey_mean_ppp": 0.5})
    (only,) = compare(table, by_area).differing
    assert (only.ours, only.likely_cause) == (pytest.approx(0.5 + 0.25 * 0.125), "method")


def test_a_workspace_that_is_out_of_date_says_so(compare, world_once, tmp_path):
    world = world_once.copy(tmp_path / "world")
    assert [
        each.code for each in compare(survey_reply(), world.root).findings if each.severity != "note"
    ] == []
    world.set_cpi(survey_id("XAB", 2014), 2.0)
    found = compare(survey_reply(), world.root)
    assert (found.matched, found.findings[0].code) == (4, "out_of_date")
    assert survey_id("XAB", 2014) in found.findings[0].message


def test_a_release_keeps_its_figures_and_a_withheld_survey_is_left_out(compare, world_once, tmp_path):
    world = world_once.copy(tmp_path / "world")
    workspace = Workspace(world.root)
    workspace.freeze_release()
    world.set_cpi(survey_id("XAB", 2014), 2.0)
    workspace.decide(survey_id("XAA", 2010), "withhold", reason="In doubt")
    workspace.run()
    now = compare(survey_reply(), world.root)
    assert (now.matched, places(now.only_theirs)) == (2, [("XAA", 2010)])
    assert causes(now)["XAB", 2014, "mean_ppp"] == "cpi"
    assert "surveys_withheld" in [each.code for each in now.findings]
    (name,) = (path.name for path in (world.root / "releases").glob("2*"))
    for table in (survey_reply(), survey_reply(1.6), lineup_reply()):
        assert compare(table, world.root, release=name, tolerance=1e-9).matched == len(table)

    shutil.rmtree(world.root / "releases" / name / "microdata")
    public = compare(survey_reply(), world.root, release=name)
    assert (public.matched, public.findings[0].code) == (4, "rounded_release")
