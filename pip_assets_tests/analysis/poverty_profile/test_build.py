import math
import statistics
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from pip_assets import Workspace
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.office import LINE, add_dataset, office_rows, two_surveys
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

WELFARE = [100 * n + 7 for n in range(1, 201)]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return two_surveys(tmp_path_factory.mktemp("office")).workspace


def groups(office, column):
    (table,) = office.profile("new", line_lcu=LINE, by=column).breakdowns
    return {group.label: group for group in table.groups}


def poor_share(profile):
    return sum(each.share for each in profile.histogram.bins if each.is_poor)


def test_the_headline_figures(office):
    figures = office.profile("new", line_lcu=5050).headline
    gaps = [1 - each / 5050 for each in WELFARE[:50]]
    assert figures.poverty_gap.value == round(sum(gaps) / 200, 4)
    assert figures.poverty_severity.value == round(sum(gap**2 for gap in gaps) / 200, 4)
    assert figures.mean.value == approx(
        10_060
    )  # It is 10,057, of which the richest household adds just over 100.
    assert figures.gini.value == round(
        sum(abs(a - b) for a in WELFARE for b in WELFARE) / (2 * 200**2 * 10_057), 4
    )
    # Ten of the 20 clusters have three poor households of 20 people, and ten have two.
    error = math.sqrt(20 * statistics.variance([60] * 10 + [40] * 10))
    assert (figures.poor.value, figures.poor.se) == approx((1000, error))
    assert (figures.headcount.value, figures.headcount.se) == approx((0.25, error / 4000))
    assert figures.poor.high == approx(1000 + 2.093024 * error)  # Student's t with 19 degrees of freedom.


def test_with_equal_clusters_a_relative_lines_count_is_as_precise_as_its_rate(office):
    figures = office.profile("new", line_relative=0.5, of="mean").headline
    assert figures.poor.se == approx(4000 * figures.headcount.se)


def test_area_is_the_default_table(office):
    (table,) = office.profile("new", line_lcu=LINE).breakdowns
    found = {g.label: (g.headcount.value, g.population_share, g.share_of_poor, g.poor) for g in table.groups}
    assert found == {"rural": approx((30 / 140, 0.7, 0.75, 600)), "urban": approx((10 / 60, 0.3, 0.25, 200))}


@pytest.mark.parametrize(
    ("column", "shown"), [("district", {"North", "South"}), ("island", {"Far"}), ("label", None)]
)
def test_the_total_gives_no_small_group_away(office, column, shown):
    found = groups(office, column)
    assert {label for label, group in found.items() if not group.note} == (shown or set(found))
    for blank in (group for group in found.values() if group.note):
        figures = blank.headcount.value, blank.headcount.low, blank.population_share, blank.share_of_poor
        assert {*figures, blank.poor, blank.households} == {None}


def test_a_small_groups_label_is_not_shown_if_it_is_a_households_value(office):
    assert list(groups(office, "rooms")) == ["1", "2", "3", "(1 rare value)"]
    assert list(groups(office, "family")) == ["(40 rare values)"]


@pytest.mark.parametrize("moved", [1, 9, 10])
def test_one_tables_rows_less_anothers_give_no_few_households_away(tmp_path, moved):
    """Each region is two districts, but for some households of district 1, who are all poor."""
    rows = [row | {"ward": n % 8, "part": n % 8 // 2} for n, row in enumerate(office_rows())]
    for row in [row for row in rows if row["ward"] == 1][:moved]:
        row["part"] = 1
    add_dataset(office := OwnSurvey(tmp_path), "new", 2024, rows)
    office.workspace.run()

    def least_left_over(*tables):
        """Of the sums of some regions less some districts, the fewest households that one rests on."""
        members = [
            np.array([str(row[table.column]) == group.label for row in rows], int)
            for table in tables
            for group in table.groups
            if group.households
        ]
        signs = np.array(list(product((0, 1), repeat=len(members))))
        signs[:, len([g for g in tables[0].groups if g.households]) :] *= -1
        sums = signs @ members
        return min(filter(None, np.concatenate([np.count_nonzero(sums + all, axis=1) for all in (-1, 0, 1)])))

    def tables(by):
        return office.workspace.profile(line_lcu=10_050, by=by).breakdowns

    (regions,), (districts,) = tables("part"), tables("ward")
    assert least_left_over(regions, districts) == moved
    assert districts.groups[0].poor + districts.groups[1].poor - regions.groups[0].poor == approx(20 * moved)
    together = tables(["part", "ward"])
    assert least_left_over(*together) >= 10
    assert sum(bool(group.note) for table in together for group in table.groups) == (2 if moved < 10 else 0)


def test_each_bin_holds_its_people_and_at_least_ten_households(office):
    profile = office.profile("new", line_lcu=LINE)
    for each in profile.histogram.bins:
        inside = sum(each.low <= value < (each.high or math.inf) for value in WELFARE)
        assert inside >= 10
        assert each.share == approx(inside / 200)
        assert not each.high or each.height * (each.high - each.low) == approx(
            each.share * profile.histogram.width
        )
    assert (poor_share(profile), sum(each.share for each in profile.histogram.bins)) == approx((0.2, 1))


def test_the_lorenz_curve_has_a_point_for_each_ten_households(office):
    points = office.profile("new", line_lcu=LINE).lorenz
    assert [point.rank for point in points] == approx([k / 20 for k in range(21)])
    # The richest household has 1% of all welfare, and a hundredth of that is the step.
    assert [point.value for point in points] == [
        round(sum(WELFARE[: 10 * k]) / sum(WELFARE), 4) for k in range(21)
    ]


def test_one_poor_households_welfare_cannot_be_worked_out(office):
    profile = office.profile("new", line_lcu=150)
    assert profile.headline.headcount.value == approx(1 / 200)
    assert (profile.headline.poverty_gap.value, profile.headline.poverty_severity.value) == (None, None)
    assert profile.histogram.bins[0].share >= 10 / 200 - 1e-12


def test_lines_from_a_column_and_from_the_median(office, tmp_path):
    add_dataset(lined := OwnSurvey(tmp_path), "new", 2024, office_rows())
    with lined.file.with_stem("new").open("a") as file:
        file.write("poverty_line: {column: own_line, period: year, per: household}\n")
    lined.workspace.run()
    own = lined.workspace.profile(line_column="own_line")
    assert (own.headline.headcount.value, poor_share(own), own.poverty_line) == approx((0.2, 0.2, 4050))
    relative = office.profile("new", line_relative=0.6)
    assert (relative.headline.headcount.value, poor_share(relative)) == approx((0.3, 0.3))
    assert relative.poverty_line == 6000  # Not 6,034.2, which would give the median away.


def test_growth_without_prices_needs_their_ratio(office):
    nominal = office.profile("new", line_lcu=LINE)
    assert nominal.growth is None
    assert "--price-ratio" in nominal.left_out["growth"]
    growth = office.profile("new", line_lcu=LINE, price_ratio=2).growth
    assert [point.value for point in growth.points] == approx([0.1] * 10 + [0] * 10, abs=1e-9)
    before = sum(WELFARE[:100]) / 1.1**4 + sum(WELFARE[100:])
    assert growth.of_mean == approx((sum(WELFARE) / before) ** 0.25 - 1, abs=3e-5)


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        (None, {"line_lcu": 1}, "Name one of XTU_2020"),
        ("new", {}, "must be in local currency"),
        ("new", {"line_lcu": [1, 2]}, "one poverty line"),
        ("new", {"line_lcu": 1, "by": "nothing"}, "no column nothing"),
        ("new", {"line_lcu": 1, "price_ratio": 0}, "above 0"),
        ("old", {"line_lcu": 1, "price_ratio": 2}, "no earlier comparable"),
        ("old", {"line_lcu": 1, "against": "new"}, "not earlier"),
    ],
)
def test_what_cannot_be_done_is_explained(office, name, options, said):
    with pytest.raises(UsageError, match=said):
        office.profile(name, **options)


def test_a_scale_and_kept_losses(tmp_path):
    office = OwnSurvey(tmp_path)
    add_dataset(
        office, "new", 2024, office_rows(lambda n: -1 if n <= 20 else 1), scale="sqrt", negative="keep"
    )
    office.workspace.run()
    profile = office.workspace.profile(line_lcu=LINE)
    own = sorted(math.sqrt(2) * (-each if each < 2050 else each) for each in WELFARE)
    assert (profile.is_equivalised, profile.negative_rows, profile.histogram.bins[0].low) == (True, 20, None)
    assert (profile.headline.mean.value, poor_share(profile)) == approx((round(sum(own) / 200, -1), 28 / 200))
    assert profile.lorenz[2].value == round(sum(own[:20]) / sum(own), 4)


def test_growth_in_dollars_is_since_the_latest_comparable_survey(tmp_path):
    builder, names = WorkspaceBuilder(tmp_path), {}
    for year, acronym, cpi, nominal in (
        (2010, "A", 1, 1),
        (2014, "A", 1, 1),
        (2015, "B", 1, 1),
        (2016, "A", 2, 2.42),
    ):
        survey = f"COL_{year}_{acronym}HS_V01_M_V01_A_GMD_GPWG"
        table = survey_table(survey, seed=1, rows=80)
        (names[year],) = builder.add_survey(survey, table.assign(welfare=table.welfare * nominal))
        builder.set_cpi(survey, cpi)
        builder.set_pfw(survey, comparability=int(acronym == "A"))
    workspace = Workspace(tmp_path)
    workspace.run()
    profile = workspace.profile(names[2016])
    assert (profile.growth.against, profile.cautions) == (names[2014], [])
    assert [point.value for point in profile.growth.points] == approx([0.1] * len(profile.growth.points))
    assert [table.column for table in profile.breakdowns] == ["area", "subnatid1"]
    assert "not marked as comparable" in workspace.profile(names[2016], against=names[2015]).cautions[0]


def test_an_imputed_survey_is_averaged_over_its_draws(tmp_path):
    builder, survey = WorkspaceBuilder(tmp_path), "NGA_2018_LSS_V01_M_V01_A_GMD_GPWG"
    table = survey_table(survey, rows=80).assign(weight=1.0)
    draws = [np.arange(1.0, 81) * 100, np.arange(1.0, 81) ** 2]
    builder.add_survey(
        survey, pd.concat(table.assign(welfare=each, sim=n) for n, each in enumerate(draws, 1))
    )
    builder.set_pfw(survey, use_imputed=1)
    Workspace(tmp_path).run()
    profile = Workspace(tmp_path).profile(line_lcu=2550)
    assert profile.data == "imputed"
    assert (profile.headline.poor.value, poor_share(profile)) == approx((37.5, 37.5 / 80))
    assert profile.headline.poor.se > math.sqrt(1.5 * statistics.variance([25, 50]))  # The draws' part alone.
    (half,) = (point.value for point in profile.lorenz if point.rank == 0.5)
    assert half == approx(statistics.mean(each[:40].sum() / each.sum() for each in draws))


def test_grouped_data_have_curves_and_no_standard_errors(tmp_path):
    builder, survey = WorkspaceBuilder(tmp_path), "CHN_2016_HS_V01_M_V01_A_GMD_GROUP"
    means = [2000 * math.exp(0.6 * statistics.NormalDist().inv_cdf(k / 10 + 0.05)) for k in range(10)]
    builder.add_survey(survey, survey_table(survey).assign(welfare=means))
    Workspace(tmp_path).run()
    profile = Workspace(tmp_path).profile(line_relative=1)
    assert (profile.headline.headcount.value, poor_share(profile)) == approx((0.5, 0.5), abs=0.005)
    assert (profile.headline.headcount.se, profile.headline.poor.se) == (None, None)
    assert profile.lorenz[50].value == approx(sum(means[:5]) / sum(means), abs=0.003)
