"""How a step adds its questions to a dataset's file, and closes those that no longer apply."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pip_assets.ingest.locking import editing_registries
from pip_assets.ingest.questions.records import (
    UNSETTLED,
    WORDING,
    digest,
    question_id,
    read_questions,
    write_questions,
)
from pip_assets.ingest.registry import Row

US = "pip-assets"
_GONE, _DECIDED = "No longer found by", "Set in the dataset file:"


@dataclass(frozen=True)
class Query:
    """Something to ask. It goes to the provider, so it holds no household's values."""

    topic: str  # What makes it the same question the next time.
    label: str
    context: str = ""
    suggested_answer: str = ""
    priority: str = "normal"

    @property
    def status(self) -> str:
        return "proposed" if self.suggested_answer else "open"


def raise_questions(
    root: Path, dataset: str, step: str, queries: Iterable[Query], *, close_others: bool = True
) -> list[str]:
    """Make `queries` all that the step has to ask, and give the ids of the new ones.

    What a person wrote stays: answers, statuses, priorities and rewording.
    """
    asked = {question_id(dataset, query.topic): query for query in queries}
    with editing_registries(root):
        rows = read_questions(root, dataset)
        before = [dict(row) for row in rows]
        for row in rows:
            if query := asked.pop(row["id"].casefold(), None):
                _refresh(row, query)
            elif close_others and row["raised_by"] == step:
                _close(row, f"{_GONE} `dataset {step}`.")
        for id, query in asked.items():
            rows.append(
                Row(_worded(query), id=id, status=query.status, priority=query.priority, raised_by=step)
            )
        if rows != before:
            write_questions(root, dataset, rows)
    return list(asked)


def settle_questions(root: Path, dataset: str, answers: Mapping[str, str]) -> None:
    """Close the questions, by topic, that the dataset file has since decided."""
    by_id = {question_id(dataset, topic): f"{_DECIDED} {answer}" for topic, answer in answers.items()}
    with editing_registries(root):
        rows = read_questions(root, dataset)
        before = [dict(row) for row in rows]
        for row in rows:
            # Whoever made it a blocker wants the provider's word, and the file holds only ours.
            if row["id"].casefold() in by_id and row["priority"] != "blocker":
                _close(row, by_id[row["id"].casefold()])
        if rows != before:
            write_questions(root, dataset, rows)


def given_answers(root: Path, dataset: str, topics: Iterable[str]) -> dict[str, str]:
    """What people have answered, by topic. Marking a question answered confirms its suggestion."""
    rows = {row["id"].casefold(): row for row in read_questions(root, dataset)}
    found = ((topic, rows.get(question_id(dataset, topic))) for topic in topics)
    return {
        topic: row["answer"] or row["suggested_answer"]
        for topic, row in found
        if row and row["status"] == "answered" and not _closed_by_us(row)
    }


def _worded(query: Query) -> dict[str, str]:
    wording = {column: getattr(query, column) for column in WORDING}
    return {**wording, "as_raised": f"w-{digest(*wording.values())}"}


def _closed_by_us(row: Row) -> bool:
    return row["status"] == "answered" and row["who"] == US and row["answer"].startswith((_GONE, _DECIDED))


def _refresh(row: Row, query: Query) -> None:
    if _closed_by_us(row) and row["answer"].startswith(_GONE):
        row.update(status=query.status, answer="", who="", when="")
    worded = _worded(query)
    has_changed = row["as_raised"] not in ("", worded["as_raised"])
    if has_changed and row["status"] == "wontfix" and query.priority == "blocker":
        row["status"] = query.status  # What was accepted is not what is there now.
    if row["status"] in UNSETTLED:
        if has_changed and query.priority == "blocker":
            row["priority"] = "blocker"  # A warning has grown into an error.
        is_reworded = row["as_raised"] != f"w-{digest(*(row[part] for part in WORDING))}"
        row.update({"as_raised": worded["as_raised"]} if is_reworded else worded)


def _close(row: Row, answer: str) -> None:
    if row["status"] in UNSETTLED and row["answer"]:
        row["status"] = "answered"
    elif (row["status"] in UNSETTLED or _closed_by_us(row)) and row["answer"] != answer:
        row.update(status="answered", answer=answer, who=US, when=date.today().isoformat())
