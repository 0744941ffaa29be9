import pandas as pd
import pytest
from pandera.errors import SchemaErrors

from pip_assets import dataset_schema

SOUND = {
    "welfare": [900.0, -5.0],
    "weight": [2.0, 3.0],
    "age": [30, 40],
    "plot": ["A1", "B2"],
    "rooms": ["3", "4"],
}


@pytest.fixture
def schema(own):
    own.describe(column_rules={"age": {"max": 90}, "plot": {"pattern": r"[A-Z]\d"}, "rooms": {"min": 1}})
    return dataset_schema(own.root, "budget")


def test_a_sound_frame_passes(schema):
    assert {finding.severity for finding in schema.findings(pd.DataFrame(SOUND))} == {"success"}
    assert len(schema.validate(pd.DataFrame(SOUND))) == 2
    assert (
        "age\n  should be filled in\n  should have declared bounds\n  must be at least 0 and at most 90"
        in str(schema)
    )


@pytest.mark.parametrize(
    ("changes", "errors"),
    [
        ({"age": [7431, 90]}, {("out_of_bounds", "age", 1)}),
        ({"urban": [1, 0.5]}, {("out_of_bounds", "urban", 1), ("wrong_type", "urban", 1)}),
        ({"age": ["30", "x7431"]}, {("out_of_bounds", "age", 1), ("wrong_type", "age", 2)}),
        ({"plot": ["7431", None]}, {("pattern", "plot", 1)}),
        ({"rooms": ["-7431", "many"]}, {("out_of_bounds", "rooms", 2)}),
        ({"weight": [None, 1]}, {("missing_amounts", "weight", 1)}),
    ],
)
def test_a_fault_is_counted_and_not_quoted(schema, changes, errors):
    frame = pd.DataFrame(SOUND | changes)
    found = [finding for finding in schema.findings(frame) if finding.severity == "error"]
    assert {(f.code, f.key, f.count) for f in found} == errors
    with pytest.raises(SchemaErrors) as raised:
        schema.validate(frame, lazy=True)
    assert list(raised.value.failure_cases.failure_case) == [finding.message for finding in found]
    assert "7431" not in str(raised.value)


def test_a_frame_without_the_standard_names_does_not_pass(schema):
    frame = pd.DataFrame(SOUND).rename(columns={"welfare": "income"})
    assert [(f.code, f.key) for f in schema.findings(frame) if f.severity == "error"] == [
        ("column_absent", "welfare")
    ]
    with pytest.raises(SchemaErrors, match="welfare"):
        schema.validate(frame, lazy=True)
