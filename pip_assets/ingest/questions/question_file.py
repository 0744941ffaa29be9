"""A dataset's `questions.csv`. Steps add and close its questions, and people edit and answer them."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pip_assets.ingest.paths import dataset_folder
from pip_assets.ingest.registry import Registry, Row, editing_registries
from pip_assets.model.errors import TableError
from pip_assets.model.wording import did_you_mean

STATUSES = ("open", "proposed", "answered", "wontfix")
UNSETTLED = ("open", "proposed")
PRIORITIES = ("blocker", "high", "normal", "low")
WORDING = ("label", "context", "suggested_answer")
ANSWER_COLUMNS = ("answer", "status", "who", "when")
SHOWN_COLUMNS = ("id", "priority", *WORDING, *ANSWER_COLUMNS)

_QUESTIONS = Registry((*SHOWN_COLUMNS, "raised_by", "as_raised"), ("id", "label", "status", "priority"))
US = "pip-assets"
_GONE, _DECIDED = "No longer found by", "Set in the dataset file:"


def questions_path(root: Path, dataset: str) -> Path:
    return dataset_folder(root, dataset) / "questions.csv"


def read_questions(root: Path, dataset: str) -> list[Row]:
    """The questions in the file's order. A row typed without an id, status or priority is given them."""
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


@contextmanager
def _editing(root: Path, dataset: str) -> Iterator[list[Row]]:
    """Gives the questions to change in place, and saves them if they were changed."""
    with editing_registries(root):
        rows = read_questions(root, dataset)
        before = [dict(row) for row in rows]
        yield rows
        if rows != before:
            write_questions(root, dataset, rows)


def save_given_ids(root: Path, dataset: str) -> None:
    """Saves the ids made for typed questions, so that rewording one after it is sent keeps its id."""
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
    """An id that depends only on the topic, so that running a step again never asks twice."""
    return f"q-{digest(dataset.casefold(), topic)}"


def digest(*texts: str) -> str:
    """A short hash that ignores spacing, which spreadsheets change."""
    return hashlib.sha256("\0".join(" ".join(text.split()) for text in texts).encode()).hexdigest()[:8]


def choice(what: str, typed: str, choices: Sequence[str]) -> str:
    """The choice that a person typed, ignoring case and punctuation: `Won't fix` is `wontfix`."""
    if (word := re.sub(r"[\W_]", "", typed.casefold())) not in choices:
        raise ValueError(
            f"the {what} {typed[:40]!r} is not one of {', '.join(choices)}.{did_you_mean(typed, choices)}"
        )
    return word


@dataclass(frozen=True)
class Question:
    """A question to raise. It goes to the provider, so it holds no household's values."""

    topic: str  # What makes it the same question the next time.
    label: str
    context: str = ""
    suggested_answer: str = ""
    priority: str = "normal"

    @property
    def status(self) -> str:
        return "proposed" if self.suggested_answer else "open"


def raise_questions(
    root: Path, dataset: str, step: str, questions: Iterable[Question], *, close_others: bool = True
) -> list[str]:
    """Adds the step's new questions, closes those that it no longer asks, and returns the new ids.

    What a person wrote stays: answers, statuses, priorities and rewording.
    """
    asked = {question_id(dataset, question.topic): question for question in questions}
    with _editing(root, dataset) as rows:
        for row in rows:
            if question := asked.pop(row["id"].casefold(), None):
                _refresh(row, question)
            elif close_others and row["raised_by"] == step:
                _close(row, f"{_GONE} `dataset {step}`.")
        for id, question in asked.items():
            rows.append(
                Row(
                    _worded(question),
                    id=id,
                    status=question.status,
                    priority=question.priority,
                    raised_by=step,
                )
            )
    return list(asked)


def settle_questions(root: Path, dataset: str, answers: Mapping[str, str]) -> None:
    """Close the questions, by topic, that the dataset file has since decided."""
    by_id = {question_id(dataset, topic): f"{_DECIDED} {answer}" for topic, answer in answers.items()}
    with _editing(root, dataset) as rows:
        for row in rows:
            # Whoever made it a blocker wants the provider's word, and the file holds only ours.
            if row["id"].casefold() in by_id and row["priority"] != "blocker":
                _close(row, by_id[row["id"].casefold()])


def given_answers(root: Path, dataset: str, topics: Iterable[str]) -> dict[str, str]:
    """What people have answered, by topic. Marking a question answered confirms its suggestion."""
    rows = {row["id"].casefold(): row for row in read_questions(root, dataset)}
    found = ((topic, rows.get(question_id(dataset, topic))) for topic in topics)
    return {
        topic: row["answer"] or row["suggested_answer"]
        for topic, row in found
        if row and row["status"] == "answered" and not _closed_by_us(row)
    }


def _worded(question: Question) -> dict[str, str]:
    wording = {column: getattr(question, column) for column in WORDING}
    return {**wording, "as_raised": f"w-{digest(*wording.values())}"}


def _closed_by_us(row: Row) -> bool:
    return row["status"] == "answered" and row["who"] == US and row["answer"].startswith((_GONE, _DECIDED))


def _refresh(row: Row, question: Question) -> None:
    if _closed_by_us(row) and row["answer"].startswith(_GONE):
        row.update(status=question.status, answer="", who="", when="")
    worded = _worded(question)
    has_changed = row["as_raised"] not in ("", worded["as_raised"])
    if has_changed and row["status"] == "wontfix" and question.priority == "blocker":
        row["status"] = question.status  # What was accepted is not what is there now.
    if row["status"] in UNSETTLED:
        if has_changed and question.priority == "blocker":
            row["priority"] = "blocker"  # A warning has grown into an error.
        is_reworded = row["as_raised"] != f"w-{digest(*(row[part] for part in WORDING))}"
        row.update({"as_raised": worded["as_raised"]} if is_reworded else worded)


def _close(row: Row, answer: str) -> None:
    if row["status"] in UNSETTLED and row["answer"]:
        row["status"] = "answered"
    elif (row["status"] in UNSETTLED or _closed_by_us(row)) and row["answer"] != answer:
        row.update(status="answered", answer=answer, who=US, when=date.today().isoformat())
