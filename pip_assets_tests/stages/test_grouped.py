from math import inf

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

from pip_assets_tests.stages.surveys import cleaned, column, deflated, findings, groups, refusal

# One distribution: 20%, 30% and 50% of people, with means of 1, 2 and 4. The overall mean is 2.8.
LAYOUTS = {"T01": ([20, 50, 100], [100 / 14, 200 / 7, 100]), "T02": ([2, 3, 5], [2, 6, 20])}
LAYOUTS["T05"] = ([20, 30, 50], [1, 2, 4])
TWO_AREAS = groups("T02", [1, 1, 1, 1], [1, 1, 3, 4], urban=[1, 0, 1, 0])


@pytest.mark.parametrize("gd_type", LAYOUTS)
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_each_type_gives_the_same_curve(gd_type, order):
    output = cleaned(groups(gd_type, *LAYOUTS[gd_type]).take(order), "GROUP")
    assert column(output, "weight") == approx([0.2, 0.5, 1])
    assert column(output, "welfare") == approx([1 / 14, 2 / 7, 1])
    assert (output.facts.gd_type, output.facts.distribution_type) == (gd_type, "group")
    assert (output.facts.areas, findings(output)) == (("national",), [])


def test_a_small_rich_group_stays_last_though_its_share_is_the_smallest():
    output = cleaned(groups("T02", [0.6, 0.35, 0.05], [0.3, 0.45, 0.25]), "GROUP")
    assert column(output, "weight") == approx([0.6, 0.95, 1])
    assert column(output, "welfare") == approx([0.3, 0.75, 1])


def test_each_area_has_its_own_curve():
    output = cleaned(TWO_AREAS, "GROUP", pop_data_level="area")
    assert column(output, "area") == ["rural", "rural", "urban", "urban"]
    assert column(output, "welfare") == approx([0.2, 1, 0.25, 1])
    assert output.facts.distribution_type == "aggregate"


@pytest.mark.parametrize("spelling", [" t05 ", "T5", "5", 5, 5.0])
def test_spellings_of_the_type(spelling):
    assert cleaned(groups(spelling, *LAYOUTS["T05"]), "GROUP").facts.gd_type == "T05"


@pytest.mark.parametrize("types", [["", " "], [None, None], ["T03", "T03"], ["T01", "T02"]])
def test_a_missing_unknown_or_mixed_type_is_refused(types):
    refusal(
        "gd_type_miss", cleaned, pa.table({"weight": [1, 2], "welfare": [1, 3], "gd_type": types}), "GROUP"
    )


def test_the_origin_of_a_curve_is_dropped():
    output = cleaned(groups("T01", [0, 0.5, 1], [0, 0.25, 1]), "GROUP")
    assert (column(output, "weight"), output.facts.dropped[0].rows) == ([0.5, 1], 1)


def test_rounding_between_groups_of_equal_means_is_allowed():
    assert cleaned(groups("T01", [0.25, 0.5, 1], [0.100001, 0.2, 1]), "GROUP").facts.rows == 3


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (groups("T05", [1, 1], [1, None]), "welfare is missing, negative or infinite in 1 row"),
        (groups("T05", [-1, inf], [1, 2]), "weight is missing, negative or infinite in 2 rows"),
        (groups("T05", [0, 0], [1, 2]), "has no welfare"),
        (groups("T01", [0.25, 0.5, 1], [0.2, 0.3, 1]), "its slope falls in 1 row"),
        (groups("T01", [0.5, 0.5], [0.2, 0.8]), "does not gain population"),
        (groups("T02", *LAYOUTS["T01"]), "holds cumulative shares"),
    ],
)
def test_what_is_no_lorenz_curve_is_refused(table, cause):
    assert cause in refusal("bad_lorenz", cleaned, table, "GROUP")


def test_curves_that_may_be_mislabelled_or_cut_short_are_reported():
    assert findings(cleaned(groups("T01", [0.4, 0.8], [0.1, 0.5]), "GROUP"))[0][0] == "rescaled_curve"
    assert findings(cleaned(groups("T05", [20, 50, 100], [1, 2, 4]), "GROUP"))[0][0] == "cumulative_weights"


def test_groups_without_an_area_are_refused():
    refusal("missing_area", cleaned, groups("T02", [1, 1], [1, 2], urban=[1, None]), "GROUP")
    refusal("missing_area", deflated, groups("T05", [1, 1], [1, 2], urban=[2, 2]), {}, "GROUP")


@pytest.mark.parametrize("gd_type", LAYOUTS)
def test_the_published_monthly_mean_sets_each_groups_daily_welfare(gd_type):
    values = {"gdm": {"national": 28 * 365 / 12}, "ppp": {"ppp_2017_01_01_national": 2.0}}
    output = deflated(groups(gd_type, *LAYOUTS[gd_type]), values, "GROUP")
    assert column(output, "welfare_lcu") == approx([10, 20, 40])
    assert column(output, "welfare_ppp_2017_01_01") == approx([5, 10, 20])
    assert column(output, "weight") == approx([0.2, 0.3, 0.5])
    assert column(output, "lorenz_p") == approx([0.2, 0.5, 1])
    assert column(output, "lorenz_l") == approx([1 / 14, 2 / 7, 1])
    assert findings(output) == []


def test_without_a_published_mean_interval_means_stand_in_as_monthly():
    output = deflated(groups("T05", *LAYOUTS["T05"]), {}, "GROUP")
    assert column(output, "welfare_lcu") == approx([12 / 365, 24 / 365, 48 / 365])
    assert findings(output) == [("own_grouped_mean", "national", None)]


@pytest.mark.parametrize("gd_type", ["T01", "T02"])
def test_shares_cannot_be_deflated_without_a_mean(gd_type):
    message = refusal("missing_gdm", deflated, groups(gd_type, *LAYOUTS[gd_type]), {}, "GROUP")
    assert "gdm.csv has no national mean for COL, 2018" in message


def test_two_curves_are_weighted_by_their_populations():
    values = {"gdm": {"rural": 365 / 12, "urban": 3650 / 12}, "pop": {"2018_rural": 600, "2018_urban": 200}}
    output = deflated(TWO_AREAS, values, "GROUP", pop_data_level="area")
    assert column(output, "weight") == approx([300, 300, 100, 100])
    assert column(output, "welfare_lcu") == approx([0.4, 1.6, 5, 15])
    assert "Set pop_domain to 2" in refusal("missing_pop", deflated, TWO_AREAS, values, "GROUP")


def test_single_precision_does_not_make_a_fine_curve_fall():
    means = np.repeat([1.0, 2.0, 4.0, 8.0], 250)
    p, lorenz = np.arange(1, 1001) / 1000, np.cumsum(means) / means.sum()
    output = cleaned(groups("T01", p.astype(np.float32), lorenz.astype(np.float32)), "GROUP")
    assert column(output, "welfare") == approx(lorenz)
