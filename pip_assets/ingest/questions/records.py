"""A dataset's `questions.csv`. People add rows, reword them and answer them in a spreadsheet."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from pip_assets.ingest.locking import editing_registries
from pip_assets.ingest.places import dataset_folder
from pip_assets.ingest.registry import Registry, Row
from pip_assets.model.errors import TableError
from pip_assets.model.wording import did_you_mean

STATUSES = ("open", "proposed", "answered", "wontfix")
UNSETTLED = ("open", "proposed")
PRIORITIES = ("blocker", "high", "normal", "low")
WORDING = ("label", "context", "suggested_answer")
ANSWER_COLUMNS = ("answer", "status", "who", "when")
SHOWN_COLUMNS = ("id", "priority", *WORDING, *ANSWER_COLUMNS)

_QUESTIONS = Registry((*SHOWN_COLUMNS, "raised_by", "as_raised"), ("id", "label", "status", "priority"))


def questions_path(root: Path, dataset: str) -> Path:
    return dataset_folder(root, dataset) / "questions.csv"


def read_questions(root: Path, dataset: str) -> list[Row]:
    """In the file's order. A row typed in without an id, status or priority is given them."""
    path = questions_path(root, dataset)
    questions: dict[str, Row] = {}
    for row in _QUESTIONS.read(path):
        if not (row["id"] or row["label"] or row["priority"]):
            row["label"] = next(text for text in row.values() if text)  # A note is nobody's to lose.
        row["id"] = row["id"] or question_id(dataset, f"typed {row['label']} {row['context']}")
        try:
            row["status"] = choice("status", row["status"] or "open", STATUSES)
            row["priority"] = choice("priority", row["priority"] or "normal", PRIORITIES)
        except ValueError as error:
            raise TableError(f"{path}, row {row.number}: {error}") from None
        if (first := questions.setdefault(row["id"].casefold(), row)) is not row:
            raise TableError(
                f"{path}: rows {first.number} and {row.number} have the same id, {row['id']}. "
                "Delete one, or empty its id and reword it to make it a new question."
            )
    return list(questions.values())


def write_questions(root: Path, dataset: str, questions: Sequence[Row]) -> None:
    _QUESTIONS.write(questions_path(root, dataset), questions)


def save_given_ids(root: Path, dataset: str) -> None:
    """Once a typed question has been sent, rewording it must not change its id."""
    with editing_registries(root):
        if not all(row["id"] for row in _QUESTIONS.read(questions_path(root, dataset))):
            write_questions(root, dataset, read_questions(root, dataset))


def open_blockers(root: Path, dataset: str) -> list[Row]:
    """The blockers that are neither answered nor `wontfix`, as rows with `id`, `label` and the rest.

    Raises `TableError` when the file cannot be understood, so that a typing slip hides no blocker.
    """
    questions = read_questions(root, dataset)
    return [row for row in questions if row["priority"] == "blocker" and row["status"] in UNSETTLED]


def by_urgency(question: Row) -> tuple[bool, int]:
    return question["status"] not in UNSETTLED, PRIORITIES.index(question["priority"])


def question_id(dataset: str, topic: str) -> str:
    """The same topic always gets the same id, which is why no rerun can ask twice."""
    return f"q-{digest(dataset.casefold(), topic)}"


def digest(*texts: str) -> str:
    """Blind to spacing, which spreadsheets change."""
    return hashlib.sha256("\0".join(" ".join(text.split()) for text in texts).encode()).hexdigest()[:8]


def choice(what: str, typed: str, choices: Sequence[str]) -> str:
    """`Won't fix` is `wontfix`."""
    if (word := re.sub(r"[\W_]", "", typed.casefold())) not in choices:
        raise ValueError(
            f"the {what} {typed[:40]!r} is not one of {', '.join(choices)}.{did_you_mean(typed, choices)}"
        )
    return word
