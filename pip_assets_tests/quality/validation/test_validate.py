import io
from math import inf, nan

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets import survey_schema
from pip_assets.model.ids import parse_survey_id
from pip_assets.quality.validation.checks import DRAWS
from pip_assets.quality.validation.validate import validate, validation_columns
from pip_assets.stages.kept_columns import IMPUTATION_IDS
from pip_assets_tests.support.stata import read_stata

ROWS = 20
SECRET = 7431
PEOPLE = {"welfare": 900.5, "weight": 2.0, "urban": 1, "year": 2018, "hsize": 3, "countrycode": "COL"}
SOUND = {
    "GPWG": PEOPLE,
    "HIST": {**PEOPLE, "survname": "GEIH"},
    "BIN": {**PEOPLE, "bins": 1, "region": "LAC"},
    "ALL": {**PEOPLE, "age": 0, "male": 0, "educat4": 2, "school": 1},
    "GROUP": {
        "welfare": 0.5,
        "weight": 0.5,
        "urban": 0,
        "code": "COL",
        "gd_type": "T02",
        "welfare_type": "C",
    },
    "ASPIRE": {"hhweight": 2.0, "year": 2018, "urban": 0},
    "L": {"lstatus": 1, "empstat": 1, "whours": 40, "countrycode": "COL"},
    "INC": {"anything": 1},
}


def survey(module):
    return parse_survey_id(f"COL_2018_GEIH_V01_M_V01_A_GMD_{module}")


def frame(module, changes=(), rows=ROWS):
    """A list replaces a column's first values, None removes it, and a constant fills it."""
    columns = {name: [value] * rows for name, value in SOUND[module].items()}
    columns |= {"hhid": [f"h{row}" for row in range(rows)], "pid": [1] * rows}
    for name, change in dict(changes).items():
        if change is None:
            del columns[name]
        else:
            columns[name] = (
                [*change, *columns.get(name, [])[len(change) :]] if type(change) is list else [change] * rows
            )
    return pd.DataFrame(columns)


def report(module, changes=(), rows=ROWS, **options):
    """Of the frame as a Stata file."""
    file = io.BytesIO()
    frame(module, changes, rows).to_stata(file, write_index=False, version=118)
    table = read_stata(file.getvalue(), "survey.dta", lambda names: validation_columns(names, module))
    return validate(table, survey(module), **options)


def failures(findings):
    return {(f.code, f.key): (f.severity, f.count) for f in findings if f.severity != "success"}


@pytest.mark.parametrize("module", SOUND)
def test_a_sound_file_passes_every_check(module):
    findings = report(module)
    assert {(finding.severity, finding.message) for finding in findings} == {("success", "")}
    assert len({finding.description for finding in findings}) == len(findings)


# The module, the change, and the check, column, severity and number of rows that it must trip.
TRIPS = [
    ("GPWG", {"welfare": None, "welfareother": 5}, "available", "welfare", "error", None),
    ("GPWG", {"weight": None}, "available", "weight", "error", None),
    ("BIN", {"bins": None}, "available", "bins", "error", None),
    ("ALL", {"age": None}, "available", "age", "error", None),
    ("ASPIRE", {"hhweight": None}, "available", "hhweight", "error", None),
    ("L", {"empstat": None}, "available", "empstat", "error", None),
    ("GPWG", {"welfare": f"{SECRET}"}, "numeric", "welfare", "warning", ROWS),
    ("L", {"countrycode": SECRET}, "text", "countrycode", "warning", ROWS),
    ("GPWG", {"welfare": [0, -SECRET, nan]}, "positive", "welfare", "warning", 2),
    ("L", {"whours": [0]}, "positive", "whours", "warning", 1),
    ("GPWG", {"weight": [nan]}, "complete", "weight", "warning", 1),
    ("GPWG", {"hhid": ["", "  ", "."]}, "complete", "hhid", "warning", 3),
    ("L", {"pid": [nan]}, "complete", "pid", "warning", 1),
    ("GPWG", {"welfare": nan}, "threshold", "welfare", "error", ROWS),
    ("GPWG", {"welfare": [".", "NA", " .a", *["5"] * 17]}, "threshold", "welfare", "error", 3),
    ("GPWG", {"hsize": [nan] * 3}, "threshold", "hsize", "warning", 3),
    ("GROUP", {"gd_type": [""] * 3}, "threshold", "gd_type", "error", 3),
    ("HIST", {"survname": [""] * 3}, "threshold", "survname", "error", 3),
    ("BIN", {"region": [""] * 3}, "threshold", "region", "warning", 3),
    ("ASPIRE", {"hhweight": [nan] * 3}, "threshold", "hhweight", "error", 3),
    ("ALL", {"male": [nan] * 3}, "threshold", "male", "error", 3),
    ("ALL", {"school": nan}, "threshold", "school", "warning", ROWS),
    ("ALL", {"educat4": nan}, "threshold", "educat4", "warning", ROWS),
    ("ALL", {"age": [-SECRET, nan]}, "non_negative", "age", "warning", 1),
    ("ALL", {"age": [-1, 110, SECRET, nan]}, "age_range", "age", "warning", 2),
    ("GPWG", {"urban": [0, 1, 2, SECRET, nan]}, "urban", "urban", "warning", 2),
    ("ALL", {"male": [0, 1, 2, nan]}, "gender", "male", "warning", 1),
    ("GPWG", {"hhid": [f"{SECRET}", f" {SECRET}", f"{SECRET} "]}, "unique", "hhid, pid", "warning", 2),
    ("GROUP", {"welfare_type": ["I", " income", f"{SECRET}"]}, "allowed", "welfare_type", "warning", 1),
]


@pytest.mark.parametrize(("module", "changes", "check", "key", "severity", "count"), TRIPS)
def test_a_fault_is_told_by_column_and_rows_and_never_by_value(module, changes, check, key, severity, count):
    (sound,) = (f for f in report(module) if (f.code, f.key) == (check, key))
    findings = report(module, changes)
    (found,) = (f for f in findings if (f.code, f.key) == (check, key))
    assert (sound.severity, found.severity, found.count) == ("success", severity, count)
    assert found.description == sound.description
    cause, next_step = found.message.split(". ", 1)
    assert key in cause and next_step
    assert count is None or f"{count} of {ROWS} rows" in cause
    assert str(SECRET) not in repr(findings)


def test_every_check_has_a_file_that_trips_it():
    schemas = [survey_schema(module) for module in SOUND if module != "INC"]
    rules = {rule.name for s in schemas for part in (s, *s.columns.values()) for rule in part.checks}
    assert {trip[2] for trip in TRIPS} | {"non_empty"} == rules


def test_the_descriptions_are_those_that_reports_are_searched_for():
    found = {finding.description for module in SOUND for finding in report(module)}
    assert found >= {
        "welfare variable should be in the data",
        "welfare is numeric",
        "countrycode is character",
        "weight > 0",
        "hhid should not be missing",
        "welfare NAs within %10",
        "age >= 0",
        "age btwn 0 and 110 or NA",
        "Urban - more than one reporting level",
        "Gender values are more than two categories",
        "No duplicate records in key variables hhid, pid",
        "welfare_type should not contain out of range values",
        "Data should not blank",
    }


@pytest.mark.parametrize(
    ("module", "rows", "share", "allowed"),
    [
        ("GPWG", 20, 0.1, 2),
        ("GPWG", 20, 0.5, 10),
        ("GPWG", 4, 0.1, 0),
        ("GROUP", 4, 0.1, 1),
        ("BIN", 4, 0.1, 1),
    ],
)
def test_the_threshold_is_on_the_columns_total(module, rows, share, allowed):
    def fails(missing):
        findings = report(module, {"welfare": [nan] * missing}, rows, max_missing_share=share)
        return ("threshold", "welfare") in failures(findings)

    assert (fails(allowed), fails(allowed + 1)) == (False, True)


@pytest.mark.parametrize("module", SOUND)
def test_a_file_without_rows_is_invalid(module):
    assert failures(report(module, rows=0))["non_empty", None] == ("error", None)


def test_an_unknown_module_needs_no_column():
    assert validation_columns(["welfare"], "INC") == []
    assert [(finding.code, finding.severity) for finding in report("INC")] == [("non_empty", "success")]


def test_a_name_in_another_letter_case_is_pointed_out():
    (finding,) = (f for f in report("GPWG", {"welfare": None, "WELFARE": 5}) if f.severity == "error")
    assert finding.message.startswith("The file has no welfare column, though it has WELFARE.")


def test_a_persons_weight_stands_in_and_welfare_type_is_no_amount():
    assert failures(report("GPWG", {"weight": None, "weight_p": 2, "welfare_type": "income"})) == {}


@pytest.mark.parametrize(
    ("changes", "key", "severity"),
    [
        ({"welfareother": nan}, "welfareother", "warning"),
        ({"weight_h": nan}, "weight_h", "warning"),
        ({"weight": nan, "weight_p": 2}, "weight", "warning"),
        ({"welfare": nan, "welfareother": 5}, "welfare", "error"),
        ({"weight": None, "weight_h": nan}, "weight_h", "error"),
        ({"weight": nan, "weighttype": "PW"}, "weight", "error"),
    ],
)
def test_an_empty_column_counts_as_absent_only_if_another_is_used_instead(changes, key, severity):
    assert failures(report("GPWG", changes))["threshold", key] == (severity, ROWS)


def test_a_second_measure_with_gaps_is_held_to_the_limit():
    table = pa.table({"welfare": [1.0] * 10, "weight": [1.0] * 10, "welfareother": [nan] * 9 + [1.0]})
    assert failures(validate(table, survey("GPWG")))["threshold", "welfareother"] == ("error", 9)


def test_infinity_and_unreadable_text_are_not_positive():
    table = pa.table({"welfare": [inf, -inf, 1, nan], "weight": ["1,5", "inf", " 2 ", "."]})
    found = failures(validate(table, survey("GPWG")))
    assert found["positive", "welfare"] == found["positive", "weight"] == ("warning", 2)


def test_a_wide_file_is_read_only_where_it_is_checked():
    checked = ["welfare", "weight", "age", "male", "urban", "educat7"]
    assert validation_columns([*checked, "hhid", *(f"asset{n}" for n in range(143))], "ALL") == checked


@given(
    st.lists(st.tuples(st.sampled_from(["a", " a", "b", "", ".", None]), st.sampled_from([1, 2, nan, None])))
)
def test_repeated_keys_agree_with_a_set(pairs):
    whole = [(hhid.strip(), pid) for hhid, pid in pairs if hhid not in ("", ".", None) and pid in (1, 2)]
    hhid, pid = pa.array([p[0] for p in pairs], pa.string()), pa.array([p[1] for p in pairs], pa.float64())
    (finding,) = (
        f for f in validate(pa.table({"hhid": hhid, "pid": pid}), survey("L")) if f.code == "unique"
    )
    assert finding.count == len(whole) - len(set(whole))


TWO_DRAWS = {"hhid": [f"h{row % 10}" for row in range(ROWS)]}
DRAW = [row // 10 for row in range(ROWS)]


@pytest.mark.parametrize(
    ("draws", "repeats"),
    [
        ({}, 10),
        ({"imputation_id": DRAW}, 0),
        ({"SIM": list(map(str, DRAW))}, 0),
        ({"imputation_id": nan, "sim": DRAW}, 0),
        ({"sim": nan}, 10),
        ({"sim": [1, *DRAW[1:]]}, 1),
    ],
)
def test_a_person_may_repeat_only_in_another_draw(draws, repeats):
    found = failures(report("GPWG", TWO_DRAWS | draws))
    assert found == ({("unique", "hhid, pid"): ("warning", repeats)} if repeats else {})


def test_the_draw_is_the_one_that_cleaning_takes():
    assert DRAWS == IMPUTATION_IDS


@given(st.lists(st.tuples(*[st.sampled_from([1, 2, 3, None])] * 3)))
def test_repeats_within_draws_agree_with_a_set(rows):
    whole = [row for row in rows if None not in row[:2]]
    names = ("hhid", "pid", "sim")
    table = pa.table({name: pa.array([row[n] for row in rows], pa.int8()) for n, name in enumerate(names)})
    (finding,) = (f for f in validate(table, survey("L")) if f.code == "unique")
    assert finding.count == len(whole) - len(set(whole))


def test_findings_come_rule_by_rule_and_once_for_a_column_that_two_patterns_match():
    table = pa.table(dict.fromkeys(("weight", "welfareshare", "welfare", "bins", "share"), pa.array([1.0])))
    rules, amounts = ("numeric", "positive", "complete", "threshold"), ("welfare", "welfareshare", "weight")
    assert [(f.code, f.key) for f in validate(table, survey("BIN"))] == [
        *(("available", name) for name in ("bins", "weight", "welfare")),
        *((rule, name) for rule in rules for name in amounts),
        *((rule, "share") for rule in rules),
    ]
