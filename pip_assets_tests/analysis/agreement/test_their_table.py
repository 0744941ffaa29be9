import gzip

import pandas as pd
import pytest

from pip_assets.model.errors import TableError, UsageError
from pip_assets_tests.support.their_tables import causes, saved, survey_reply

STATA = {"reporting_year": "year", "survey_year": "welfare_time", "reporting_pop": "population"}
CSV = survey_reply().to_csv(index=False)


def as_stata(table, path, labelled=True):
    """As `pip cl` leaves it: other names, floats, and codes for the welfare type."""
    table = table.rename(columns=STATA).assign(welfare_type=1)
    table = table.astype(dict.fromkeys(table.select_dtypes(float), "float32"))
    labels = {"welfare_type": {1: "consumption", 2: "income"}} if labelled else None
    table.to_stata(path, write_index=False, value_labels=labels, version=118)


def with_title(table, path):
    table.rename(columns=str.upper).to_excel(path, index=False, startrow=2)


SAVERS = {
    "a.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "pipr.csv": lambda table, path: table.rename(columns=STATA | {"reporting_pop": "pop"}).to_csv(path),
    "german.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "a.xlsx": with_title,
    "a.dta": as_stata,
    "unlabelled.dta": lambda table, path: as_stata(table, path, labelled=False),
    "a.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_way_of_saving_gives_the_same_verdict(compare, tmp_path, name):
    table = survey_reply(1.6)
    table.loc[2, "gini"] = 0.35
    SAVERS[name](table, tmp_path / name)
    found = compare(tmp_path / name, tolerance=1e-9)
    assert (found.matched, found.only_ours, found.only_theirs) == (3, [], [])
    (only,) = found.differing
    assert (only.country_code, only.measure, only.poverty_line) == ("XAB", "gini", 1.6)
    assert (only.ours, only.theirs) == pytest.approx((0.3333, 0.35))
    assert {tally.compared for tally in found.measures.values()} == {4}
    assert len(found.measures) == 8


def test_labels_decide_over_codes(compare, tmp_path):
    table = survey_reply().assign(welfare_type=2)
    table.to_stata(tmp_path / "a.dta", value_labels={"welfare_type": {1: "income", 2: "consumption"}})
    assert compare(tmp_path / "a.dta").matched == 4


def test_four_decimals_are_allowed_for_and_said(compare):
    table = survey_reply(1.01)[["country_code", "reporting_year", "poverty_line"]][:2]
    # 25 in 100 households are poor, with a mean of $0.50, and then 13, with a mean of $0.52.
    gaps = [0.25 * (1 - 0.5 / 1.01), 0.13 * (1 - 0.52 / 1.01)]
    assert gaps == pytest.approx([0.126238, 0.063069], abs=1e-6)
    found = compare(table.assign(poverty_gap=[0.1262, 0.06310000000000002]))
    assert found.matched == 2
    assert "4 decimals" in found.findings[0].message
    assert compare(table.assign(poverty_gap=[0.1263, 0.063])).matched == 0
    # Where the column has more decimals, the same figure is no longer excused.
    assert compare(table.assign(poverty_gap=[gaps[0], 0.0631])).matched == 1


def test_round_figures_get_no_more_room_than_four_decimals(compare):
    found = compare(
        survey_reply().assign(gini=0.33, headcount=0)[
            ["country_code", "reporting_year", "poverty_line", "gini", "headcount"]
        ]
    )
    assert (found.matched, len(found.differing)) == (0, 8)
    (only,) = found.findings
    assert only.code == "coarse_columns"


def test_single_precision_is_not_called_decimals(compare):
    table = survey_reply()[["country_code", "reporting_year"]].assign(gini=0.33329999446868896)
    assert [each.message for each in compare(table, tolerance=1e-9).findings] == [
        "Rounding to single precision is allowed for: gini."
    ]
    assert compare(table).findings == []


def test_every_unread_column_of_numbers_is_named_but_codes_and_years(compare):
    others = {"Gini index": 33, "zeros": 0, "mixed": ["none", 1, 2, 3], "surveyid_year": 2010, "words": "a"}
    assert [each.message for each in compare(survey_reply().assign(**others)).findings] == [
        "Not compared: Gini index, zeros, mixed."
    ]


def test_a_repeated_row_counts_once_and_a_contradicting_one_is_refused(compare):
    table = survey_reply()
    found = compare(pd.concat([table, table[:1]]))
    assert (found.matched, found.only_theirs) == (4, [])
    assert "repeated_rows" in [each.code for each in found.findings]
    with pytest.raises(TableError, match="rows 2 and 6 are both of XAA 2010"):
        compare(pd.concat([table, table[:1].assign(mean=9)]))


def test_a_blank_of_theirs_is_counted_and_an_unknown_column_named(compare):
    table = survey_reply().rename(columns={"poverty_gap": "povgap"})
    table.loc[0, "mean"] = None
    found = compare(table)
    assert (found.matched, found.measures["mean_ppp"].compared, found.measures["mean_ppp"].blank) == (4, 3, 1)
    assert "Not compared: povgap." in [each.message for each in found.findings]
    assert causes(found) == {}
    only_inputs = compare(table[["country_code", "reporting_year", "cpi", "povgap"]])
    assert [each.code for each in only_inputs.findings if each.severity == "warning"] == ["only_inputs"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="reporting_year"), "no column reporting_year"),
        (lambda t: t.drop(columns="country_code"), "has no country_code"),
        (lambda t: t.drop(columns="poverty_line"), "row 2: there is a headcount, but no poverty_line"),
        (lambda t: t.assign(poverty_line=0), "not above 0"),
        (lambda t: t.assign(headcount=t.headcount * 100), "not percentages"),
        (lambda t: t.assign(mean="lots"), "row 2: mean is 'lots'"),
        (lambda t: t.assign(welfare_type="wealth"), "not one of consumption, income"),
        (lambda t: t[["country_code", "reporting_year"]].assign(avg=2.0), "no column of figures"),
        (lambda t: t[["country_code", "reporting_year"]].assign(mean=None), "No figure of theirs.csv"),
        (lambda t: t[:0], "It has no row"),
        (lambda t: t.assign(reporting_year=t.reporting_year - 50), "XAA, XAB, XAD in 1960-1966"),
        (lambda t: pd.concat([t[:1].assign(poverty_line=n) for n in range(1, 102)]), "101 poverty lines"),
    ],
)
def test_a_table_that_proves_nothing_is_refused(compare, change, message):
    with pytest.raises(UsageError, match=message):
        compare(change(survey_reply()))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", CSV.encode()[:-20], "cells are expected"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-20], "cut off, damaged or not a gzip"),
        ("a.csv.gz", gzip.compress(b" " * 20_000_001), "over the limit of 20 MB"),
        ("a.dta", CSV.encode(), "a.dta"),
        ("a.parquet", CSV.encode(), "not a Parquet file"),
        ("a.fst", b"x", "Save it as .csv"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused(compare, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(TableError, match=message):
        compare(tmp_path / name)


def test_an_absent_file_is_refused(compare, tmp_path):
    with pytest.raises(TableError, match="is not a file"):
        compare(saved(survey_reply(), tmp_path).with_name("other.csv"))
