from datetime import datetime

import openpyxl
import pytest
import yaml

from pip_assets.model.errors import TableError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import files_in, read_rows, write_rows

ANSWER = {"answer": "month", "status": "answered", "who": "Survey manager", "when": "2026-03-04"}


def answer_first(rows):
    rows[0].update(ANSWER)


def pulled(own, edit, tab="budget"):
    return own.workspace.pull_answers(own.returned(edit, tab), apply=True)


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize("keeps_mark", [True, False])
def test_a_workbook_sorted_cut_and_edited_changes_only_answers(sent, keeps_mark):
    def maul(rows):
        rows[0].update(ANSWER, status="Answered ", when=datetime(2026, 3, 4) if keeps_mark else 46085)
        del rows[1:3]
        rows.reverse()
        for at, row in enumerate(rows):
            row.update(label="edited", context=None, priority="blocker", suggested_answer="x", remark="mine")
            rows[at] = {key.upper(): row[key] for key in sorted(row) if keeps_mark or key != "as_sent"}

    expected, dataset_file = read_rows(sent.questions_file), sent.file.read_bytes()
    expected[0] |= ANSWER
    assert len(pulled(sent, maul).changes) == 4
    assert (read_rows(sent.questions_file), sent.file.read_bytes()) == (expected, dataset_file)
    assert sent.workspace.pull_answers("returned.xlsx", apply=True).changes == []


def test_a_dry_run_shows_its_changes_and_writes_nothing(sent):
    path = sent.returned(answer_first)
    before = files_in(sent.root)
    ended = command(sent.root, "questions", "pull", path)
    assert ("Survey manager" in ended.out, "4 changes" in ended.out) == (True, True)
    assert files_in(sent.root) == before


def test_an_answer_that_starts_with_an_equals_sign_stays_text(sent):
    pulled(sent, lambda rows: rows[0].update(answer="=food+rent", who="-"))
    assert sent.question("What period")["answer"] == "=food+rent"
    assert read_rows(sent.questions_file)[0]["answer"] == "'=food+rent"
    sent.workspace.push_questions(apply=True)
    cell = openpyxl.load_workbook(sent.workbook)["budget"]["F2"]
    assert (cell.value, cell.data_type) == ("=food+rent", "s")


def test_metadata_comes_back_into_the_dataset_file(sent):
    def describe(rows):
        rows[0].update(value="=Two\nlines: é", field="licence", dataset="other")
        rows[1]["value"] = "Office, Unit 2\nBank"
        rows.append(rows[4] | {"id": "budget/in_release", "value": "true"})

    before = sent.file.read_text("utf-8")
    assert codes(pulled(sent, describe, "metadata")) == ["unknown_id"]
    after = sent.file.read_text("utf-8")
    metadata = yaml.safe_load(after)["metadata"]
    assert (metadata["abstract"], metadata["creators"]) == ("=Two\nlines: é", ["Office, Unit 2", "Bank"])
    assert after.partition("  abstract")[0] == before.partition("  abstract")[0]
    assert sent.workspace.pull_answers("returned.xlsx").changes == []


@pytest.mark.parametrize("keeps_mark", [True, False])
def test_an_old_copy_undoes_nothing(sent, keeps_mark):
    sent.edit_question("What period", **ANSWER)
    assert pulled(sent, lambda rows: keeps_mark or [row.pop("as_sent") for row in rows]).changes == []


def test_an_edit_made_here_survives_pulling_again_but_not_a_new_answer(sent):
    pulled(sent, answer_first)
    sent.edit_question("What period", answer="month (30 days)")
    assert sent.workspace.pull_answers("returned.xlsx").changes == []
    result = pulled(sent, lambda rows: rows[0].update(answer="week", status="answered"))
    assert (codes(result), sent.question("What period")["answer"]) == (["replaces_edit"], "week")


def test_the_provider_may_reopen_a_question_but_a_blank_erases_nothing(sent):
    sent.edit_question("What period", **ANSWER)
    sent.workspace.push_questions(apply=True)
    result = pulled(sent, lambda rows: rows[-1].update(status="open", answer=None))
    assert [(change.column, change.new) for change in result.changes] == [("status", "open")]


def test_what_cannot_be_placed_is_reported_and_the_rest_comes_back(sent):
    def confuse(rows):
        rows[0].update(answer="month", status="done")
        rows.append(rows[1] | {"answer": "person", "status": "answered"})
        rows[1].update(answer="household", status="answered")
        rows[2].update(id=None, answer="households")

    result = pulled(sent, confuse)
    assert codes(result) == ["bad_status", "unknown_id", "conflicting_rows"]
    assert [(change.column, change.new) for change in result.changes] == [
        ("answer", "month"),
        ("status", "answered"),
    ]


def test_an_answer_left_open_is_pointed_out(sent):
    assert codes(pulled(sent, lambda rows: rows[0].update(answer="month"))) == ["still_open"]
    assert sent.question("What period")["status"] == "open"


def test_renamed_tabs_titles_and_a_tab_saved_as_csv(sent):
    book = openpyxl.load_workbook(sent.returned(answer_first))
    book["budget"].insert_rows(1, 2)
    book["budget"]["A1"], book["budget"].title = "Our replies", "Réponses"
    book.create_sheet("Empty", 0)
    book.save(sent.root / "renamed.xlsx")
    header, *cells = book["Réponses"].iter_rows(min_row=3, values_only=True)
    write_rows(sent.root / "tab.csv", [dict(zip(header, row, strict=True)) for row in cells], delimiter=";")
    for name in ("renamed.xlsx", "tab.csv"):
        assert {change.column: change.new for change in sent.workspace.pull_answers(name).changes} == ANSWER


def test_a_lost_heading_is_reported(sent):
    result = pulled(sent, lambda rows: [row.update(reply=row.pop("answer") or "month") for row in rows])
    assert "has no column answer" in result.findings[0].message


def test_a_file_that_is_not_our_workbook_is_refused(sent):
    (sent.root / "cut.xlsx").write_bytes(sent.workbook.read_bytes()[:900])
    for name, words in (("cut.xlsx", "cut off"), ("deliveries/budget.csv", "no tab with the columns id")):
        with pytest.raises(TableError, match=words):
            sent.workspace.pull_answers(name)


def test_a_hidden_tab_is_read_and_an_empty_file_is_refused(sent):
    book = openpyxl.load_workbook(path := sent.returned(answer_first))
    book["budget"].sheet_state = "hidden"
    book.save(path)
    assert "month" in [change.new for change in sent.workspace.pull_answers(path).changes]
    path.write_bytes(b"")
    with pytest.raises(TableError, match="has no tab"):
        sent.workspace.pull_answers(path)
