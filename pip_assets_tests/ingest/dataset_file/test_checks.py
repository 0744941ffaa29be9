import pytest

from pip_assets import Workspace
from pip_assets.model.errors import ConfigError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.delivered_survey import deliver, describe, households

TEN_MISTAKES = """\
dataset_name: lcs
survey_id: XAA-2023-LCS
current_file: deliveries/hh.fwf
fwf_widths: [12, 12, 12, 12, 12, 12]
fwf_col_names: [code, zone, size, wt, spend]
welfare: {column: spend, period: TODO, per: household}
weight: {column: wt, per: houshold}
household_size: size
key_colums: [code]
columns:
  urbain: zone
column_rules:
  spend: {min_rows: 100}
  size: {max_missing: 20}
in_release: perhaps
expected_columns: [region]
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "pip-assets.yml").write_text("identity: TEST", encoding="utf-8")
    describe(tmp_path, **deliver(tmp_path, "hh.csv", households()))
    return tmp_path


def test_ten_different_mistakes_are_found_in_one_pass(root):
    deliver(root, "hh.fwf", households())
    (root / "datasets" / "lcs.yml").write_text(TEN_MISTAKES, encoding="utf-8")
    ended = command(root, "config", "check", "lcs", "--json")
    assert (ended.status, ended.json["valid"], ended.json["tier"]) == (2, False, "config+header")
    assert [(f["line"], f["key"], f["severity"], f["code"]) for f in ended.json["findings"]] == [
        (2, "survey_id", "error", "bad_value"),
        (5, "fwf_col_names", "error", "list_lengths"),
        (6, "welfare.period", "error", "todo"),
        (7, "weight.per", "error", "bad_value"),
        (9, "key_colums", "warning", "misspelt_key"),
        (11, "columns.urbain", "error", "unknown_field"),
        (13, "column_rules.spend.min_rows", "error", "misplaced_key"),
        (14, "column_rules.size.max_missing", "error", "bad_value"),
        (15, "in_release", "error", "bad_value"),
        (16, "expected_columns.0", "warning", "column_absent"),
    ]
    shown = command(root, "config", "check").out
    for part in ("datasets/lcs.yml, line 7", "mean household?", "mean key_columns?", "8 errors, 2 warnings"):
        assert part in shown


@pytest.mark.parametrize(
    ("changes", "severity", "key", "words"),
    [
        ({"current_file": None}, "error", "current_file", "is required"),
        ({"current_file": "a.rds"}, "error", "current_file", "does not tell its format"),
        ({"format": "fwf"}, "error", "format", "needs fwf_widths"),
        ({"format": "dta"}, "warning", "format", "named as a csv file"),
        ({"sheet": "Data"}, "warning", "sheet", "no effect on a csv file"),
        ({"col_names": ["code", "zone", "size", "wt", "spend", "WT"]}, "error", "col_names", "repeats wt"),
        ({"rules": {"max": 3}}, "error", "rules.max", "Move max under column_rules.NAME"),
        ({"min_rows": 3}, "error", "min_rows", "Move min_rows under rules"),
        ({"column_rules": {"min_rows": 3}}, "error", "column_rules.min_rows", "Move min_rows under rules"),
        ({"rules": {"min_rows": True}}, "error", "rules.min_rows", "whole number"),
        ({"column_rules": {"wt": {"min": 5, "max": 1}}}, "error", "column_rules.wt", "min above its max"),
        (
            {"column_rules": {"wt": {"pattern": "("}}},
            "error",
            "column_rules.wt.pattern",
            "regular expression",
        ),
        ({"household_size": None}, "error", "welfare.per", "needs household_size"),
        ({"columns": {"hsize": "size"}}, "error", "columns.hsize", "`household_size`"),
        ({"columns": {"sex": "zone"}}, "error", "columns.sex", "calls it male"),
        ({"columns": {"Age": "zone"}}, "error", "columns.Age", "lower-case"),
        (
            {"columns": {"urban": {"from": "zone", "values": {1: 2}}}},
            "error",
            "columns.urban.values.1",
            "not a code",
        ),
        ({"fields": {"land": {"type": "number"}}}, "warning", "fields.land", "no effect"),
        ({"framework": {"welfare_type": "income"}}, "error", "framework", "needs survey_year or period"),
        ({"cpi": {2017: 131}}, "warning", "cpi.2017", "index of 100"),
        ({"cpi": {2017: "1,31"}}, "error", "cpi.2017", "with a point"),
        ({"cpi": {2017: 0}}, "error", "cpi.2017", "greater than 0"),
        ({"encoding": "ansi-ish"}, "error", "encoding", "name an encoding"),
        ({"survey_id": "XAA_2023_LCS_V01_M_V01_A_GMD_GROUP"}, "error", "survey_id", "microdata"),
        ({"dataset_name": "other"}, "warning", "dataset_name", "Make the two agree"),
    ],
)
def test_one_mistake_gives_one_finding(root, changes, severity, key, words):
    describe(root, **changes)
    result = Workspace(root).check_config("lcs")
    [finding] = result.findings
    assert (finding.severity, finding.key, result.valid) == (severity, key, severity != "error")
    assert words in finding.message


@pytest.mark.parametrize("wrong", [7, "text", [], [[1]], [{"a": 1}], {"a": [1]}, {1: {2: 3}}, True], ids=str)
def test_no_shape_of_value_crashes_the_check(root, wrong):
    from pip_assets.config.dataset import Dataset

    describe(root, **dict.fromkeys(Dataset.model_fields, wrong))
    assert not Workspace(root).check_config().valid
    inner = {
        "a": dict.fromkeys(("file", "key", "joins", "from", "values", "min", "type", "col_names"), wrong)
    }
    describe(root, tables=inner, columns={"urban": inner["a"]}, column_rules=inner, fields=inner)
    assert not Workspace(root).check_config().valid


@pytest.mark.parametrize(
    ("content", "error_type"),
    [
        (None, "missing_file"),
        ("# x", "empty_config"),
        ("a: [", "config_parse_error"),
        ("- a", "invalid_config"),
    ],
)
def test_an_unreadable_file_raises_when_named_and_is_a_finding_otherwise(root, content, error_type):
    if content is not None:
        (root / "datasets" / "other.yml").write_text(content, encoding="utf-8")
        assert [f.code for f in Workspace(root).check_config().findings] == [error_type]
    with pytest.raises(ConfigError) as caught:
        Workspace(root).check_config("other")
    assert caught.value.error_type == error_type
    assert Workspace(root).check_config("lcs").valid


def test_two_datasets_cannot_be_one_survey(root):
    describe(root, "twin")
    assert [f.code for f in Workspace(root).check_config().findings] == ["duplicate_survey"] * 2


def test_a_file_that_would_be_passed_over_is_named(root):
    for name in ("lcs.yaml", "new.yml.txt"):
        (root / "datasets" / name).write_text("in_release: true", encoding="utf-8")
    assert [f.code for f in Workspace(root).check_config().findings] == ["file_unread", "duplicate_file"]


def test_a_sound_workspace_passes_and_nothing_is_written(root):
    before = sorted(root.rglob("*"))
    ended = command(root, "config", "check", "--json")
    assert ended.status == 0 and sorted(root.rglob("*")) == before
    assert ended.json == {
        "valid": True,
        "tier": "config+header",
        "tier2_skipped": None,
        "findings": [],
        "dataset_name": None,
        "config_dir": str(root),
    }
    assert "survey_id" in command(root, "config", "schema", "dataset").json["required"]
