from fractions import Fraction
from itertools import accumulate
from math import inf, nan

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets_tests.stages.surveys import cleaned, column, findings, households

EMPLOYMENT = (
    "Paid Employee; Non-Paid Employee; Employer; Self-employed; Other workers not classifiable by status"
)
INDUSTRY = (
    "Agriculture, Hunting, Fishing, etc.; Mining; Manufacturing; Public Utility Services; Construction; "
    "Commerce; Transport and Communications; Financial and Business Services; Public Administration; "
    "Other Services, Unspecified"
)
JOBS = {
    "empstat": EMPLOYMENT,
    "industrycat4": "Agriculture; Industry; Services; Other",
    "industrycat10": INDUSTRY,
}
NUMBERED = {
    "educat4": "No education; Primary; Secondary; Tertiary",
    "educat5": "No education; Primary incomplete; Primary complete but secondary incomplete; "
    "Secondary complete; Some tertiary/post-secondary",
    "educat7": "No education; Primary incomplete; Primary complete; Secondary incomplete; "
    "Secondary complete; Post-secondary; Tertiary",
    "lstatus": "Employed; Unemployed; Not-in-labor force",
    "lstatus_year": "Employed; Unemployed; Not-in-labor force",
    **{name + end: labels for name, labels in JOBS.items() for end in ("", "_2", "_year", "_2_year")},
}


@pytest.mark.parametrize("name", NUMBERED)
@pytest.mark.parametrize("kind", [pa.int8(), pa.int32(), pa.float32(), pa.string()], ids=str)
def test_codes_become_labels_and_others_become_missing(name, kind):
    labels = NUMBERED[name].split("; ")
    codes = pa.array([*range(len(labels) + 2), -1, None]).cast(kind)
    output = cleaned(households(**{name: codes}))
    assert column(output, name) == [None, *labels, None, None, None]
    assert findings(output) == [("unlisted_code", name, 3)]


@pytest.mark.parametrize("name", ["literacy", "school", "imp_wat_rec", "imp_san_rec", "electricity"])
def test_yes_and_no(name):
    output = cleaned(households(**{name: [1, 0, 0.5, 257, inf, nan]}))
    assert column(output, name) == ["yes", "no", None, None, None, None]


def test_gender_replaces_male():
    output = cleaned(households(male=[1, 0, 2]))
    assert column(output, "gender") == ["male", "female", None]
    assert "male" not in output.facts.columns


@pytest.mark.parametrize(("name", "low", "high"), [("educy", 0, 50), ("age", 0, 110), ("hsize", 1, 100)])
def test_ranges_include_their_limits(name, low, high):
    output = cleaned(households(**{name: [low - 1, low, high, high + 0.5, inf, None]}))
    assert column(output, name) == [None, low, high, None, None, None]
    assert findings(output) == [("out_of_range", name, 3)]


def test_a_fractional_age_falls_in_the_group_that_it_has_reached():
    output = cleaned(households(age=[14.5, 15, 24.9, 25, 35, 54.9, 55, 64.9, 65, 110, 111]))
    assert column(output, "age_group") == ["0-14", "15-24", "15-24", *["25-64"] * 5, "65+", "65+", None]
    tens = ["25-34", "35-44", "45-54", "55-64", "55-64"]
    assert column(output, "age_group2") == ["0-14", "15-24", "15-24", *tens, "65+", "65+", None]
    assert column(output, "youth") == [0, 1, 1, 0, 0, 0, 0, 0, 0, 0, None]
    assert column(output, "prime_work_age") == [0, 0, 0, 1, 1, 1, 0, 0, 0, 0, None]
    assert column(output, "elderly") == [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, None]


def test_household_sizes_stored_as_text_are_grouped():
    output = cleaned(households(hsize=["1", " 2", "3", "4", "6", "7", "many"]))
    expected = ["1 person", *["2-3 persons"] * 2, *["4-6 persons"] * 2, "7+ persons", None]
    assert column(output, "hsize_group") == expected


def test_flags_come_from_the_codes_and_keep_missing_as_missing():
    codes = [1, 2, 3, 4, 5, None]
    output = cleaned(households(lstatus=codes, empstat=codes, industrycat4=codes))
    expected = {
        "employed": "100...",
        "unemployed": "010...",
        "in_labor_force": "110...",
        "paid_emp": "10000.",
        "employer": "00100.",
        "self_emp": "00010.",
        "inf_emp": "01011.",
        "emp_agri": "1000..",
        "emp_indu": "0100..",
        "emp_serv": "0010..",
        "emp_others": "0001..",
    }
    found = {name: "".join("." if v is None else str(v) for v in column(output, name)) for name in expected}
    assert found == expected


@pytest.mark.parametrize("kind", [pa.null(), pa.int8(), pa.float64(), pa.string()], ids=str)
def test_an_empty_column_gives_empty_outputs(kind):
    output = cleaned(households(age=pa.nulls(2, kind), lstatus=pa.nulls(2, kind)))
    for name in ("age", "age_group", "youth", "lstatus", "employed"):
        assert column(output, name) == [None, None]
    assert findings(output) == []


def test_quintiles_ignore_dropped_rows_and_rounding():
    output = cleaned(households(welfare=[-1, *range(10)], weight=[50, *[0.1] * 10]))
    assert column(output, "wquintile") == [f"quintile{number}" for number in (1, 1, 2, 2, 3, 3, 4, 4, 5, 5)]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 9)), min_size=1))
def test_quintiles_agree_with_exact_arithmetic_when_welfare_is_tied(records):
    welfare, weight = zip(*sorted(records), strict=True)
    shares = [Fraction(total, sum(weight)) for total in accumulate(weight)]
    cuts = [
        next(y for y, share in zip(welfare, shares, strict=True) if share >= Fraction(k, 5))
        for k in (1, 2, 3, 4)
    ]
    expected = [f"quintile{1 + sum(y > cut for cut in cuts)}" for y in welfare]
    assert column(cleaned(households(welfare=welfare, weight=weight)), "wquintile") == expected
