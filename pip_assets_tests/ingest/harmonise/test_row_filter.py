"""`keep_rows`."""

import pandas as pd
import pyreadstat
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dataset_file.checks import check_config
from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets_tests.support.command import command
from pip_assets_tests.support.delivered_survey import (
    FORMATS,
    ROSTER,
    WEIGHTS,
    WELFARE,
    deliver,
    describe,
    harmonised,
    households,
    load_dataset,
    roster,
)
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.own_survey import households as many_households

FRAME = households().assign(kind=[1, 2, 1, 3])


def notes(result):
    return [(each.code, each.count) for each in result.facts.findings]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kept", [[1], 1, "01", [1.0], {"max": 1}])
def test_rows_are_left_out_and_counted(tmp_path, format, kept):
    result = harmonised(tmp_path, FRAME, f"hh.{format}", keep_rows={"KIND": kept})
    assert result.table["welfare"].to_pylist() == [WELFARE[0], WELFARE[2]]
    assert notes(result) == [("rows_filtered", 2)] and result.facts.rows_delivered == 4


def test_a_label_does_for_its_code_and_a_missing_value_never_passes(tmp_path):
    labels = {"kind": {1: "Private", 2: "Vacant"}}
    pyreadstat.write_sav(
        FRAME.assign(kind=[1, 2, None, 1]), tmp_path / "hh.sav", variable_value_labels=labels
    )
    describe(tmp_path, current_file="hh.sav", keep_rows={"kind": ["private", "Privat"]})
    result = harmonise(tmp_path, load_dataset(tmp_path, "lcs"))
    assert result.table["code"].to_pylist() == ["007", "0100"]
    assert notes(result) == [("filter_value_absent", None), ("rows_filtered", 2)]


def test_a_word_passes_as_people_type_it(tmp_path):
    frame = FRAME.assign(kind=["Private.", "not private", " PRIVATE", "private"])
    assert notes(harmonised(tmp_path, frame, keep_rows={"kind": "Private"})) == [("rows_filtered", 1)]


def test_a_household_takes_its_members_along_and_a_member_leaves_alone(tmp_path):
    deliver(tmp_path, "roster.csv", roster())
    keys = {"tables": ROSTER, "household_size": None, "keep_rows": {"kind": [1, 3], "years": {"min": 33}}}
    result = harmonised(tmp_path, FRAME, **keys)
    assert result.table["code"].to_pylist() == ["007", "100", "0100", "0100"]
    assert result.table["hsize"].to_pylist() == [1, 1, 2, 2]
    assert notes(result) == [("rows_filtered", 3), ("rows_filtered", 2)]


def test_words_in_the_rows_left_out_of_a_stack_do_no_harm(tmp_path):
    vacant = pd.DataFrame([{"code": "9", "spend": "vacant", "kind": 2}])
    files = [deliver(tmp_path, f"q{n}.csv", pd.concat([vacant, FRAME[n::2]]))["current_file"] for n in (0, 1)]
    weight = {"column": "wt", "per": "household", "stacked": "add"}
    describe(tmp_path, current_file=files, weight=weight, keep_rows={"kind": [1, 3]})
    assert harmonise(tmp_path, load_dataset(tmp_path, "lcs")).table["welfare"].to_pylist() == [
        WELFARE[n] for n in (0, 2, 3)
    ]


def test_weights_are_averaged_over_the_files_that_keep_rows(tmp_path):
    files = [deliver(tmp_path, f"q{n}.csv", households().assign(kind=n))["current_file"] for n in (1, 2, 3)]
    weight = {"column": "wt", "per": "household", "stacked": "average"}
    describe(tmp_path, current_file=files, weight=weight, keep_rows={"kind": 2})
    result = harmonise(tmp_path, load_dataset(tmp_path, "lcs"))
    assert result.table["weight"].to_pylist() == WEIGHTS and "stacked_twice" not in dict(notes(result))


def test_a_filter_that_leaves_nothing_is_refused(tmp_path):
    with pytest.raises(DeliveryError, match=r"keep_rows\.kind leaves no row"):
        harmonised(tmp_path, FRAME, keep_rows={"kind": [7]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"keep_rows": {"knd": [1]}}, "keep_rows.knd names knd, which is not a column"),
        ({"keep_rows": {"kind": []}}, "should not be empty"),
        ({"keep_rows": {"kind": {}}}, "should list the values to keep"),
        ({"keep_row": {"kind": [1]}}, "Did you mean keep_rows"),
        ({"columns": {"age": ["size", "kind"]}}, "columns.age names several columns"),
    ],
)
def test_config_check_names_each_mistake(tmp_path, keys, message):
    OwnSurvey(tmp_path)
    describe(tmp_path, **deliver(tmp_path, "hh.csv", FRAME) | keys)
    assert message in " ".join(finding.message for finding in check_config(tmp_path).findings)


def test_vacant_dwellings_leave_the_survey_valid_and_groups_in_step(tmp_path):
    own = OwnSurvey(tmp_path)
    rows = [row | {"type": 1, "half": "low" if n < 60 else "high"} for n, row in enumerate(many_households())]
    vacant = [dict.fromkeys(rows[0], "") | {"hhid": f"v{n}", "type": 2, "half": "none"} for n in range(40)]
    own.deliver([*vacant[:20], *rows, *vacant[20:]])
    welfare = {"column": "income", "period": "year", "per": "person"}
    own.describe(keep_rows={"TYPE": [1]}, welfare=welfare)
    assert own.workspace.validate_dataset("budget").valid
    assert "keep_rows.TYPE leaves out 40 of 160 rows" in command(tmp_path, "run").out
    found = command(tmp_path, "estimates", "--line-lcu", 1000 + 37 * 60.5, "--by", "half", "--json").json
    assert {row["group"]: row["headcount"] for row in found if not row["is_total"]} == {"high": 0, "low": 1}
