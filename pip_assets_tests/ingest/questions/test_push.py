import email
import email.policy

import openpyxl
import pytest

from pip_assets.ingest.questions.workbook import tab_titles
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import files_in


def draft(own):
    return email.message_from_bytes(
        own.workbook.with_name("nso-email.eml").read_bytes(), policy=email.policy.default
    )


def test_a_dry_run_shows_its_changes_and_writes_nothing(own):
    own.explore()
    before = files_in(own.root)
    ended = command(own.root, "questions", "push")
    assert "What period does an amount in income cover?" in ended.out
    assert ("--apply" in ended.out, files_in(own.root)) == (True, before)


def test_each_provider_gets_one_workbook_and_one_email(own):
    own.explore()
    own.describe(metadata={"contact": "Data desk <desk@nso.example>", "creators": ["Office, Unit 2", "Bank"]})
    own.explore(name="labour", provider="NSO")
    own.explore(name="census", holding=True)
    own.explore(name="panel", provider="university")
    own.explore(name="unknown", provider=None)
    pushed = own.workspace.push_questions(apply=True)
    assert [each.datasets for each in pushed.providers] == [["budget", "labour"], ["panel"], ["unknown"]]
    book = openpyxl.load_workbook(own.workbook)
    assert book.sheetnames == ["budget", "labour", "metadata", "holdings"]
    assert [cell.value for cell in book["metadata"][3]][:4] == [
        "budget/creators",
        "budget",
        "creators",
        "Office, Unit 2; Bank",
    ]
    assert [cell.value for cell in book["holdings"][2]][:4] == ["census", "budget.csv", "csv", "120"]
    message = draft(own)
    assert message["To"] == "desk@nso.example"
    assert "has 10 questions" in message.get_body().get_content()
    assert [part.get_content() for part in message.iter_attachments()] == [own.workbook.read_bytes()]


def test_pushing_again_changes_only_what_changed(sent):
    before = files_in(sent.root)
    assert sent.workspace.push_questions("budget", apply=True).providers[0].changes == []
    assert files_in(sent.root) == before
    sent.edit_question("What period", priority="blocker")
    (change,) = sent.workspace.push_questions("nso", apply=True).providers[0].changes
    assert (change.id, change.change) == (sent.question("What period")["id"], "changed")
    assert sent.workbook.with_suffix(".previous.xlsx").read_bytes() == before[sent.workbook]


def test_users_text_stays_text(own):
    own.describe(provider="nso\r\n", metadata={"abstract": "=1+1", "contact": "a@nso.example\r\nBcc: x"})
    own.explore()
    own.edit_question("What period", label='=HYPERLINK("x")', context="#N/A", answer="@a\x0b+b")
    own.workspace.push_questions(apply=True)
    cells = [
        cell for sheet in openpyxl.load_workbook(own.workbook) for row in sheet for cell in row if cell.value
    ]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=1+1", '=HYPERLINK("x")', "#N/A", "@a +b"} <= {cell.value for cell in cells}
    assert (draft(own)["To"], draft(own)["Bcc"]) == ("a@nso.example", None)
    assert own.workspace.pull_answers().changes == []


def test_answers_in_the_workbook_are_never_overwritten(sent):
    sent.returned(lambda rows: rows[0].update(answer="month")).replace(sent.workbook)
    with pytest.raises(UsageError, match="holds answers"):
        sent.workspace.push_questions(apply=True)
    sent.workspace.pull_answers("nso", apply=True)
    assert sent.workspace.push_questions(apply=True).providers[0].changes == []


def test_tab_titles_are_ones_that_excel_takes():
    long = "household_budget_survey_of_2024_"
    assert list(tab_titles(["Metadata", "history", "a[1]", long + "a", long + "b"]).values()) == [
        "Metadata (2)",
        "history (2)",
        "a_1_",
        "household_budget_survey_of_2024",
        "household_budget_survey_of_ (2)",
    ]
