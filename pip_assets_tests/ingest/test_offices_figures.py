"""Real surveys and small awkward cases, described as a new user would, against their known figures."""

import shutil

import pytest
import yaml

from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import SURVEY_ID, OwnSurvey

BOLIVIA = {"weight": {"column": "factor", "per": "person"}, "columns": {"hhid": "folio", "pid": "nro"}}
LINES = {"poverty_line": {"column": ["z", "zext"], "period": "month", "per": "person"}}


def described(root, values):
    (root / "datasets").mkdir(exist_ok=True)
    (root / "datasets" / "d.yml").write_text(yaml.safe_dump(values), "utf-8")


def estimated(root, *options):
    """The rows, or else everything that was printed."""
    ran = command(root, "run")
    ended = command(root, "estimates", *options, "--json")
    return ran.out + ran.err + ended.err if ran.status or ended.status else ended.json


def real(root, shared, file, *options, **values):
    OwnSurvey(root)
    described(root, {"survey_id": SURVEY_ID, "current_file": str(shared / "data/surveys" / file), **values})
    findings = command(root, "dataset", "validate", "d", "--json").json["findings"]
    assert [each for each in findings if each["code"] == "open_question"] == []
    return estimated(root, *options)


@pytest.mark.parametrize(("column", "per"), [("yper", "person"), ("yhog", "household")])
def test_bolivia_s_official_rates(tmp_path, shared, column, per):
    welfare = {"column": column, "period": "month", "per": per}
    options = "--line-column", "z", "--line-column", "zext"
    rows = real(tmp_path, shared, "bolivia-2019.csv", *options, welfare=welfare, **BOLIVIA, **LINES)
    assert [row["headcount"] for row in rows] == pytest.approx([0.372, 0.129], abs=0.001)


def test_burkina_faso_1998(tmp_path, shared):
    (row,) = real(
        tmp_path,
        shared,
        "burkina-1998.csv",
        "--line-lcu",
        41099,
        "--se",
        welfare={"column": "exppcz", "period": "year", "per": "person"},
        weight={"column": "weight", "per": "household"},
        household_size="size",
        design={"psu": "psu", "strata": "strata"},
    )
    assert (row["headcount"], row["headcount_se"]) == pytest.approx((0.452677, 0.010927), abs=1e-6)


def test_senegal_at_its_own_line_whose_units_the_data_settle(tmp_path, shared):
    (row,) = real(
        tmp_path,
        shared,
        "senegal-2018.csv",
        "--line-column",
        "zref",
        welfare={
            "column": ["dali", "dnal"],
            "period": "year",
            "per": "household",
            "divide_by": "def_spa",
        },
        weight={"column": "hhweight", "per": "household"},
        household_size="hhsize",
    )
    # The published count comes from weights rounded to whole numbers.
    assert row["weighted_poor"] == pytest.approx(6_032_379, rel=1e-4)


def test_spain_s_risk_of_poverty(tmp_path, shared):
    (row,) = real(
        tmp_path,
        shared,
        "spain-2014.csv",
        "--line-relative",
        0.6,
        welfare={
            "column": "income",
            "period": "year",
            "per": "household",
            "scale": {"column": "HX050"},
            "negative": "keep",
        },
        weight={"column": "DB090", "per": "household"},
        household_size="HX040",
    )
    assert round(row["headcount"], 3) == 0.222


AT_1050 = ("--line-lcu", 1050, "--se")
CASES = {
    "personal-incomes": (("--line-lcu", 12600), None, {"headcount": 0.25, "gini": 0.325}),
    "line-per-head": (
        ("--line-column", "line"),
        ("poverty_line", {"column": "line", "period": "month", "per": "person"}),
        {"headcount": 0.25},
    ),
    "two-weights": (AT_1050, ("weight.column", "pondih"), {"headcount": 0.25}),
    "unlabelled-code": (
        AT_1050,
        ("welfare.missing_values", [999999999]),
        {"headcount": 0.25, "mean_lcu": 2050 / 365},
    ),
    "two-part-household-id": (AT_1050, None, {"headcount_se": 0.0693}),
    "panel-quarters": (AT_1050, ("same_households", True), {"headcount_se": 0.0693}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_case_gives_its_value_or_names_the_key_that_does(tmp_path, shared, case):
    options, answer, expected = CASES[case]
    OwnSurvey(tmp_path)
    for path in (shared / "data/cases" / case).glob("*.csv"):
        shutil.copy(path, tmp_path)
    described(tmp_path, values := yaml.safe_load((shared / "data/cases" / case / "d.yml").read_text("utf-8")))
    if answer:
        assert answer[0] in estimated(tmp_path, *options)
        section, _, key = answer[0].rpartition(".")
        (values[section] if section else values)[key] = answer[1]
        described(tmp_path, values)
    (row,) = estimated(tmp_path, *options)
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=5e-5)
