"""A module's schema in the hands of someone who has a DataFrame."""

import pickle
import subprocess
import sys
import traceback
import warnings
import weakref
from math import nan

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pytest
from pandera.config import config_context
from pandera.errors import SchemaError, SchemaErrors, SchemaWarning

from pip_assets import UsageError, survey_schema
from pip_assets.model.columns import Columns
from pip_assets_tests.quality.validation.test_validate import SECRET, SOUND, TRIPS, failures, frame, report
from pip_assets_tests.support.manual import example

CASES = [
    *((module, {}) for module in SOUND if module != "INC"),
    *(trip[:2] for trip in TRIPS),
    ("GPWG", {"welfareother": nan, "welfare_type": "income"}),
    ("GROUP", {"welfarecode": nan, "welfare_type": ""}),
]


@pytest.mark.parametrize(("module", "changes"), CASES)
def test_pandera_says_of_a_frame_what_the_step_says_of_its_file(module, changes):
    expected, schema, errors = report(module, changes), survey_schema(module), []
    assert schema.findings(frame(module, changes)) == expected
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", SchemaWarning)
        try:
            schema.validate(frame(module, changes), lazy=True)
        except SchemaErrors as error:
            errors = list(error.failure_cases.failure_case)
    assert set(errors) == {f.message for f in expected if f.severity == "error"}
    assert {str(each.message) for each in warned} == {f.message for f in expected if f.severity == "warning"}


@pytest.mark.filterwarnings("ignore::pandera.errors.SchemaWarning")
@pytest.mark.parametrize("lazy", [False, True])
def test_an_exception_holds_no_record(lazy):
    records = frame("GPWG", {"welfare": [nan] * 5 + [-SECRET] * 15, "weight": [f"x{SECRET}", 1]})
    with pytest.raises((SchemaError, SchemaErrors), match="welfare is missing in 5 of 20 rows") as raised:
        survey_schema("GPWG").validate(records.set_axis(records.index + SECRET * 100), lazy=lazy)
    error = raised.value
    parts = [vars(each) for each in (error, *getattr(error, "schema_errors", ()))]
    assert all(part["data"] is None for part in parts)
    assert str(SECRET) not in f"{parts}{traceback.format_exception(error)}{pickle.dumps(error)}"


def test_the_types_of_pandas_are_read():
    records = pd.DataFrame(
        {
            "welfare": pd.array([1, None, -1], "Int64"),
            "weight": [1, "two", None],
            "urban": [True, False, True],
            "countrycode": pd.Categorical(["COL"] * 3),
            "hhid": pd.array(["a", "a", None], "string[pyarrow]"),
            "pid": pd.Categorical([1, 1, 2]),
            7: 0,
        }
    )
    assert failures(survey_schema("gpwg", 0.5).findings(records)) == {
        ("numeric", "weight"): ("warning", 3),
        **{("positive", name): ("warning", 1) for name in ("welfare", "weight")},
        **{("complete", name): ("warning", 1) for name in ("welfare", "weight", "hhid")},
        ("unique", "hhid, pid"): ("warning", 1),
    }


def test_a_wide_table_is_never_in_memory_whole():
    made, most = [], 0

    def make():
        nonlocal most
        made.append(weakref.ref(values := np.ones(100)))
        most = max(most, sum(each() is not None for each in made))
        return pa.array(values)  # It shares the memory, and so keeps `values` alive.

    table = Columns(100, dict.fromkeys(["welfare", *(f"weight{n}" for n in range(20))], make))
    assert failures(survey_schema("GPWG").findings(table)) == {}
    assert 1 < most <= 3


def test_switching_pandera_off_does_not_make_a_file_valid():
    with config_context(validation_enabled=False):
        assert failures(report("GPWG", {"welfare": None})) == {("available", "welfare"): ("error", None)}


def test_a_schema_can_be_extended_without_changing_the_steps():
    records, schema = frame("GPWG"), survey_schema("GPWG")
    extended = schema.add_columns({"hsize": pandera.Column(int, pandera.Check.le(2))})
    with pytest.raises(SchemaError, match="less_than_or_equal_to"):
        extended.validate(records)
    with pytest.raises(UsageError, match="Use `validate`"):
        extended.findings(records)
    schema.columns.clear()
    assert ("positive", "welfare") in failures(report("GPWG", {"welfare": 0}))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: survey_schema("GPGW"), "Choose one of GPWG, GROUP"),
        (lambda: survey_schema("GPWG", 10), "from 0 to 1"),
        (lambda: survey_schema("L").findings(pd.DataFrame(columns=["pid", "pid"])), "two columns named pid"),
    ],
)
def test_a_mistake_is_refused(call, words):
    with pytest.raises(UsageError, match=words):
        call()


def test_pandera_is_imported_only_when_a_schema_is_asked_for():
    code = "import sys; from pip_assets import Workspace; print({'pandas', 'pandera'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_manuals_example_prints_the_rules_and_the_finding(capsys):
    exec(example("methods/validation.md", "python"), {})
    printed = capsys.readouterr().out
    assert printed.endswith(example("methods/validation.md", "text"))
    assert "welfare* weight*: but not welfare*type weight*type\n  should be stored as a number\n" in printed
