import pytest

from pip_assets.ingest.questions.question_file import Question, open_blockers, raise_questions, read_questions
from pip_assets.model.errors import TableError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import read_rows


def typed(own, *rows):
    own.questions_file.parent.mkdir(parents=True)
    own.questions_file.write_text("\n".join(["id,label,status,priority", *rows]), "utf-8")


def test_open_and_proposed_blockers_are_open(own):
    assert open_blockers(own.root, "budget") == []
    typed(
        own,
        "a,A,Open,BLOCKER",
        "b,B,proposed,blocker",
        "c,C,answered,blocker",
        "d,D,won\u2019t fix,blocker",
        "e,E,,",
    )
    assert [row["id"] for row in open_blockers(own.root, "budget")] == ["a", "b"]
    listed = command(own.root, "questions", "list", "--status", "Open,wontfix", "--json").json
    assert [row["id"] for row in listed] == ["a", "e", "d"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["a,A,open,bloker"], "row 2: the priority 'bloker' .* Did you mean blocker"),
        (["a,A,done,blocker"], "row 2: the status 'done'"),
        (["a,A,answered,blocker", "A,B,open,blocker"], "rows 2 and 3 have the same id"),
    ],
)
def test_a_slip_hides_no_blocker(own, rows, words):
    typed(own, *rows)
    with pytest.raises(TableError, match=words):
        open_blockers(own.root, "budget")


def test_a_typed_question_keeps_the_id_that_it_was_sent_with(own):
    typed(own, ",Is rent imputed?,,")
    own.workspace.push_questions(apply=True)
    (before,) = read_rows(own.questions_file)
    own.edit_question("rent", label="Is rent included?")
    assert read_questions(own.root, "budget")[0]["id"] == before["id"] != ""


def test_asking_again_keeps_what_people_wrote(own):
    def ask(context):
        raise_questions(
            own.root,
            "budget",
            "validate",
            [Question("a", "First?", context), Question("b", "Second?", context)],
        )

    ask("1 row")
    own.edit_question("First", label="First, please?", priority="high", answer="Looking into it")
    ask("2 rows")
    ask("3 rows")
    first, second = read_questions(own.root, "budget")
    assert (first["label"], first["priority"], first["answer"]) == (
        "First, please?",
        "high",
        "Looking into it",
    )
    assert second["context"] == "3 rows"
