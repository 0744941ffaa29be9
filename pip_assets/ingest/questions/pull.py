"""`questions pull`: brings answers and metadata back from a workbook, and ignores all other edits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.ingest.dataset_file.description import (
    dataset_names,
    read_description,
    split_names,
    write_metadata,
)
from pip_assets.ingest.paths import dataset_folder, dataset_path
from pip_assets.ingest.questions.question_file import (
    STATUSES,
    UNSETTLED,
    choice,
    read_questions,
    write_questions,
)
from pip_assets.ingest.questions.workbook import (
    HOLDINGS,
    METADATA,
    QUESTIONS,
    Tab,
    TabKind,
    cell_digest,
    read_tabs,
)
from pip_assets.ingest.registry import Registry, Row, editing_registries
from pip_assets.model.errors import ConfigError, TableError
from pip_assets.model.findings import Finding

_PULLED = Registry(("id", "column", "digest"), ("id", "column", "digest"))


class Change(Struct, frozen=True):
    dataset: str
    kind: Literal["question", "metadata"]
    id: str
    column: str
    old: str
    new: str


class Pull(Struct, frozen=True):
    applied: bool
    changes: list[Change]
    findings: list[Finding]  # What was not brought back, or deserves a look.


def metadata_rows(root: Path, dataset: str) -> list[Row]:
    """The rows of the metadata tab. A dataset has none until it has a file to hold the answers."""
    if not dataset_path(root, dataset).exists():
        return []
    metadata = read_description(root, dataset).metadata
    return [
        Row(id=f"{dataset}/{name}", dataset=dataset, field=name, value=metadata[name]) for name in metadata
    ]


def pull(root: Path, workbooks: Sequence[Path], *, apply: bool) -> Pull:
    returned = [(path, *read_tabs(path)) for path in workbooks]
    with editing_registries(root) if apply else nullcontext():
        merge = _Merge(root)
        for path, tabs, problems in returned:
            if not any(tab.kind is not HOLDINGS for tab in tabs):
                raise TableError(
                    f"{path} has no tab with the columns id and answer. Name a workbook that "
                    "`questions push` wrote, and keep its headings."
                )
            merge.findings += [Finding("warning", "unreadable_tab", problem) for problem in problems]
            for tab in tabs:
                merge.take(path, tab)
        changes = merge.changes()
        if apply:
            merge.save(changes)
    return Pull(apply, changes, merge.findings)


class _Merge:
    """Compares three values of each cell: what we sent, what came back and what we hold now."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.findings: list[Finding] = []
        self._questions: dict[str, list[Row]] = {}
        self._pulled: dict[str, list[Row]] = {}
        self._unreadable: list[str] = []
        self._ours: defaultdict[str, list[tuple[str, TabKind, Row]]] = defaultdict(list)
        self._offers: defaultdict[tuple[str, str, str], list[Change]] = defaultdict(list)
        for dataset in dataset_names(root):
            self._index(dataset)

    def take(self, path: Path, tab: Tab) -> None:
        for theirs in tab.rows:
            place = f"{path.name}{f', tab {tab.title}' if tab.title else ''}, row {theirs.number}"
            known = [each for each in self._ours[theirs["id"].casefold()] if each[1] is tab.kind]
            if len(known) > 1:  # An id that people typed is unique within its dataset only.
                known = [each for each in known if each[0].casefold() == tab.title.casefold()]
            if known:
                for change in self._compare(place, theirs, *known[0]):
                    self._offers[change.dataset, change.id, change.column].append(change)
            elif tab.kind.editable and theirs[tab.kind.editable[0]]:
                cause = f"the id {theirs['id'][:60]} is not one of ours" if theirs["id"] else "it has no id"
                remedy = " ".join(self._unreadable) or "Restore its id, or copy the text by hand."
                self._warn("unknown_id", f"{place} was left out: {cause}. {remedy}")

    def changes(self) -> list[Change]:
        changes = []
        for (dataset, id, column), offers in self._offers.items():
            if len({offer.new for offer in offers}) == 1:
                changes.append(offers[0])
            else:
                message = (
                    f"{id} of {dataset} came back more than once, and the {column} differs. Keep one row."
                )
                self._warn("conflicting_rows", message)
        return changes

    def save(self, changes: Sequence[Change]) -> None:
        for dataset in dict.fromkeys(change.dataset for change in changes):
            own = [change for change in changes if change.dataset == dataset]
            if answers := [change for change in own if change.kind == "question"]:
                questions = {row["id"]: row for row in self._questions[dataset]}
                for change in answers:
                    questions[change.id][change.column] = change.new
                write_questions(self._root, dataset, self._questions[dataset])
            if metadata := {c.id.rpartition("/")[2]: c.new for c in own if c.kind == "metadata"}:
                write_metadata(self._root, dataset, metadata)
            pulled = {(row["id"], row["column"]): row for row in self._pulled[dataset]}
            pulled |= {(c.id, c.column): _receipt(c.id, c.column, c.new) for c in own}
            _PULLED.write(self._pulled_path(dataset), pulled.values())

    def _index(self, dataset: str) -> None:
        try:
            self._pulled[dataset] = _PULLED.read(self._pulled_path(dataset))
            self._questions[dataset] = read_questions(self._root, dataset)
            for row in self._questions[dataset]:
                self._ours[row["id"].casefold()].append((dataset, QUESTIONS, row))
            for row in metadata_rows(self._root, dataset):
                self._ours[row["id"].casefold()].append((dataset, METADATA, row))
        except ConfigError as error:  # It matters only if the workbook has rows for this dataset.
            self._unreadable.append(str(error))

    def _compare(self, place: str, theirs: Row, dataset: str, kind: TabKind, ours: Row) -> Iterator[Change]:
        id, sent = ours["id"], kind.sent_digests(theirs)
        for column in kind.editable:
            old, new = ours[column], self._cell(place, theirs, column)
            if not new or cell_digest(id, new) in (cell_digest(id, old), sent.get(column)):
                continue  # An empty cell erases nothing, and an untouched one undoes nothing.
            if column == "status" and not sent and new in UNSETTLED and old not in UNSETTLED:
                continue  # Without the mark, this is more likely an old copy than a reopening.
            if old and cell_digest(id, old) != sent.get(column):
                if _receipt(id, column, new) in self._pulled[dataset]:
                    continue  # Brought back before, and edited here since.
                if sent:
                    message = (
                        f"{place} replaces the {column} that {id} was given after the workbook was made."
                    )
                    self._warn("replaces_edit", message)
            if column == "answer" and (theirs["status"].casefold() or ours["status"]) in UNSETTLED:
                message = (
                    f"{place} has an answer, but is not marked answered. Set its status if it is settled."
                )
                self.findings.append(Finding("note", "still_open", message))
            yield Change(dataset, "question" if kind is QUESTIONS else "metadata", id, column, old, new)

    def _cell(self, place: str, theirs: Row, column: str) -> str:
        if column == "status" and theirs[column]:
            try:
                return choice("status", theirs[column], STATUSES)
            except ValueError as error:
                self._warn("bad_status", f"{place} keeps its old status: {error}")
                return ""
        if column == "when" and re.fullmatch(r"[45]\d{4}", theirs[column]):
            # A date pasted into a cell of text turns into Excel's count of days.
            return (date(1899, 12, 30) + timedelta(int(theirs[column]))).isoformat()
        if column == "value" and theirs["id"].casefold().endswith("/creators"):
            return "; ".join(split_names(theirs[column]))
        return theirs[column]

    def _pulled_path(self, dataset: str) -> Path:
        return dataset_folder(self._root, dataset) / "pulled.csv"

    def _warn(self, code: str, message: str) -> None:
        self.findings.append(Finding("warning", code, message))


def _receipt(id: str, column: str, text: str) -> Row:
    return Row(id=id, column=column, digest=f"p-{cell_digest(id, text)}")
