import pytest

from pip_assets.ingest.questions.question_file import open_blockers
from pip_assets.model.errors import ConfigError, SurveyError
from pip_assets_tests.support.own_survey import households, read_rows, write_rows


def faults(own):
    findings = own.workspace.validate_dataset("budget").findings
    return {(f.severity, f.code, f.key, f.count) for f in findings if f.severity in ("error", "warning")}


def deliver(own, **changes):
    """Each column's new values, from the first row down."""
    rows = households()
    for column, values in changes.items():
        for row, value in zip(rows, values, strict=False):
            row[column] = value
    own.deliver(rows)


def test_a_sound_delivery_raises_nothing(own):
    own.describe()
    assert faults(own) == set()
    assert own.workspace.questions() == []


def test_every_fault_is_found_in_one_pass_and_becomes_a_proposed_question(own):
    deliver(
        own, hhid=["0009", "0009", "", "x"], age=[130, -1, ""], income=["", -5], zone=["Camp"], wgt=[""] * 13
    )
    own.describe(
        expected_columns=["hhid", "region"],
        rules={"min_rows": 121},
        column_rules={"hhid": {"pattern": r"\d{4}"}, "age": {"max_missing": 0}, "agee": {"min": 0}},
    )
    assert faults(own) == {
        ("error", "too_few_rows", "current_file", 1),
        ("error", "column_absent", "region", 1),
        ("error", "key_missing", "current_file", 1),
        ("error", "duplicate_key", "current_file", 2),
        ("error", "pattern", "hhid", 1),
        ("error", "out_of_bounds", "age", 2),
        ("error", "missing_values", "age", 1),
        ("error", "missing_amounts", "weight", 13),
        ("error", "invalid_survey", "weight", 13),
        ("error", "rule_without_column", "agee", None),
        ("warning", "missing_amounts", "welfare", 1),
        ("error", "open_question", "welfare.negative", None),
        ("warning", "unmapped_values", "urban", 1),
    }
    questions = own.workspace.questions("budget")
    assert [row["priority"] for row in questions] == ["blocker"] * 9 + ["high"] + ["normal"] * 2
    assert all(row["suggested_answer"] or "negative" in row["label"] for row in questions)
    report = read_rows(own.questions_file.with_name("findings.csv"))
    assert {row["question"] for row in report} == {"", *(row["id"] for row in questions)}

    before = own.questions_file.read_bytes()
    assert own.workspace.validate_dataset("budget").new_questions == []
    assert own.questions_file.read_bytes() == before


def test_links_between_tables(own):
    members = [{"hhid": f"{n:04}", "pid": p} for n in range(3, 124) for p in range(2 + n % 4)]
    own.deliver([*members, members[0]], "members.csv")
    own.describe(
        tables={"members": {"file": "deliveries/members.csv", "key": ["hhid", "pid"], "joins": "hhid"}}
    )
    assert faults(own) == {
        ("warning", "orphans", "members", 3 + 4 + 5),
        ("warning", "unmatched", "members", 2),
        ("warning", "roster_differs", "hsize", 1),
        ("error", "duplicate_key", "members", 1),
    }


def test_without_a_key_only_whole_copies_count(own):
    rows = households()
    own.deliver([*rows, rows[0], rows[1] | {"hhid": "other"}])
    own.describe(key_columns=None)
    assert faults(own) == {("warning", "duplicate_rows", "current_file", 1)}
    own.describe(key_columns=None, columns={"hhid": "hhid", "age": "age"})
    assert faults(own) == {("error", "duplicate_key", "current_file", 1)}
    own.describe(rules={"max_duplicate_keys": 1})
    assert faults(own) == set()


def test_an_undeclared_bound_and_a_wrong_type_are_findings(own):
    deliver(own, age=[2.5])
    own.describe(fields={"rooms": {"type": "integer", "min": 1}}, columns={"rooms": "age", "age": "age"})
    assert faults(own) == {
        ("warning", "undeclared_bound", "rooms", None),
        ("error", "wrong_type", "rooms", 1),
    }
    own.describe(
        fields={"rooms": {"type": "number", "min": 1}},
        columns={"rooms": "age", "age": "age"},
        column_rules={"rooms": {"max": 99}},
    )
    assert faults(own) == set()


def test_values_are_deleted_only_when_the_setting_says_so(own):
    deliver(own, age=[130])
    own.describe()
    assert faults(own) == {("error", "out_of_bounds", "age", 1)}
    own.describe(rules={"drop_out_of_bounds": True})
    assert faults(own) == {("warning", "values_dropped", "age", 1)}


def test_a_rule_on_a_delivered_column_sees_the_delivered_values(own):
    own.describe(
        column_rules={
            "income": {"max": 5400},
            "zone": {"allowed": ["Urban"]},
            "hhid": {"pattern": "(?!0001).*"},
        }
    )
    assert faults(own) == {
        ("error", "out_of_bounds", "income", 2),  # 5,403 and 5,440 a month.
        ("error", "out_of_bounds", "zone", 80),
        ("error", "pattern", "hhid", 1),
    }


def test_a_question_closes_with_its_fault_and_opens_when_it_returns(own):
    own.describe()
    for ages, status in (([130], "proposed"), ([], "answered"), ([130, 140], "proposed")):
        deliver(own, age=ages)
        faults(own)
        assert own.question("impossible")["status"] == status
    assert "2 of 120 rows" in own.question("impossible")["context"]
    assert len(open_blockers(own.root, "budget")) == len(own.workspace.questions()) == 1


def test_wontfix_accepts_a_fault_until_it_changes(own):
    deliver(own, age=[130])
    own.describe()
    faults(own)
    own.edit_question("impossible", status="Won't fix", answer="A real age")
    assert faults(own) == set()
    deliver(own, age=[130, 140])
    assert faults(own) == {("error", "out_of_bounds", "age", 2)}
    assert [row["answer"] for row in open_blockers(own.root, "budget")] == ["A real age"]


def test_a_blocker_that_a_person_typed_fails_it(own):
    own.describe()
    write_rows(
        own.questions_file, [{"id": "Q1", "label": "May we publish?", "status": "", "priority": "Blocker"}]
    )
    assert faults(own) == {("error", "open_blocker", "Q1", None)}
    own.edit_question("May we", status="answered")
    assert faults(own) == set()


def test_the_dataset_file_settles_questions_but_may_not_contradict_an_answer(own):
    own.explore()
    own.edit_question("What period", answer="week", status="answered")
    own.edit_question("Do the weights", priority="blocker")
    own.describe()
    blocker = own.question("Do the weights")["id"]
    assert faults(own) == {
        ("error", "answer_disagrees", "welfare.period", 1),
        ("error", "open_blocker", blocker, None),
    }
    assert own.question("one person's")["answer"] == "Set in the dataset file: household"


def test_an_unreadable_delivery_closes_no_question(own):
    deliver(own, age=[130])
    own.describe()
    faults(own)
    deliver(own, income=["about 5"])
    assert {fault[1] for fault in faults(own)} == {"unreadable", "open_blocker"}
    assert str(own.root) not in own.questions_file.read_text("utf-8")


def test_our_own_mistakes_are_no_questions(own):
    own.describe(welfare={"column": "income", "period": "TODO", "per": "person"})
    with pytest.raises(ConfigError, match=r"welfare\.period"):
        faults(own)
    own.describe(current_file="deliveries/later.csv")
    with pytest.raises(SurveyError, match="does not exist"):
        faults(own)
    assert own.workspace.questions() == []


@pytest.mark.parametrize(
    ("keys", "blank_incomes", "status"),
    [
        ({}, 0, "valid"),
        ({"columns": {"urban": "zone"}}, 0, "invalid"),  # Module ALL needs an age.
        ({"column_rules": {"welfare": {"max_missing": 0.5}}}, 30, "invalid"),
    ],
)
def test_the_verdict_is_the_one_that_a_release_goes_by(own, keys, blank_incomes, status):
    deliver(own, income=[""] * blank_incomes)
    own.describe(**keys)
    result = own.workspace.validate_dataset("budget")
    own.workspace.ingest_dataset("budget")
    own.workspace.validate()
    assert list(own.workspace.inventory("validation").status) == [status]
    assert result.valid == (status == "valid")
    assert {f.code for f in result.findings if f.severity == "error"} <= {"invalid_survey"}
