"""`questions push`: gathers each provider's questions into one workbook and one email."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.ingest.questions.mail import draft_email
from pip_assets.ingest.questions.providers import Provider
from pip_assets.ingest.questions.pull import metadata_rows, pull
from pip_assets.ingest.questions.question_file import UNSETTLED, by_urgency, read_questions, save_given_ids
from pip_assets.ingest.questions.workbook import (
    HOLDINGS,
    HOLDINGS_TITLE,
    METADATA,
    METADATA_TITLE,
    QUESTIONS,
    Tab,
    cell_digest,
    read_tabs,
    tab_titles,
    workbook_bytes,
)
from pip_assets.ingest.registry import Row
from pip_assets.model.errors import TableError, UsageError


class RowChange(Struct, frozen=True):
    tab: str
    id: str
    change: Literal["added", "changed", "removed"]
    label: str


class Mailing(Struct, frozen=True):
    provider: str
    workbook: Path
    email: Path
    datasets: list[str]
    waiting: int  # Questions that are open or proposed.
    changes: list[RowChange]  # Against the workbook that is there.


class Push(Struct, frozen=True):
    applied: bool
    providers: list[Mailing]


def push(root: Path, providers: Sequence[Provider], *, apply: bool) -> Push:
    """Lists what would change, and writes it if `apply`. Checks every provider before writing any file."""
    prepared = [(provider, _tabs(root, provider)) for provider in providers]
    mailings = [_mailing(root, provider, tabs) for provider, tabs in prepared]
    for (provider, tabs), mailing in zip(prepared, mailings, strict=True):
        if apply and (mailing.changes or not (provider.workbook.exists() and provider.email.exists())):
            for dataset in provider.datasets:
                save_given_ids(root, dataset)
            _write(provider, tabs)
    return Push(apply, mailings)


def _tabs(root: Path, provider: Provider) -> list[Tab]:
    titles = tab_titles(provider.datasets)
    questions = [
        Tab(titles[dataset], QUESTIONS, sorted(read_questions(root, dataset), key=by_urgency))
        for dataset in provider.datasets
    ]
    metadata = [row for dataset in provider.datasets for row in metadata_rows(root, dataset)]
    return [
        *questions,
        Tab(METADATA_TITLE, METADATA, metadata),
        Tab(HOLDINGS_TITLE, HOLDINGS, provider.holdings),
    ]


def _mailing(root: Path, provider: Provider, tabs: Sequence[Tab]) -> Mailing:
    waiting = sum(row["status"] in UNSETTLED for tab in tabs if tab.kind is QUESTIONS for row in tab.rows)
    changes = list(_changes(_earlier_tabs(root, provider.workbook), tabs))
    return Mailing(provider.name, provider.workbook, provider.email, provider.datasets, waiting, changes)


def _earlier_tabs(root: Path, workbook: Path) -> list[Tab]:
    if not workbook.exists():
        return []
    try:
        tabs, _ = read_tabs(workbook)
    except TableError as error:
        raise TableError(f"{error} To write a new workbook, move this one away.") from None
    if any(tab.kind is not HOLDINGS for tab in tabs) and pull(root, [workbook], apply=False).changes:
        raise UsageError(
            f"{workbook} holds answers that a new workbook would overwrite. Bring them in with "
            "`pip-assets questions pull --apply`, or move the file away.",
            "answers_not_pulled",
        )
    return tabs


def _changes(before: Sequence[Tab], after: Sequence[Tab]) -> Iterator[RowChange]:
    old, new = _by_id(before), _by_id(after)
    for key, (row, cells) in new.items():
        if key not in old or old[key][1] != cells:
            yield RowChange(*key, "changed" if key in old else "added", row["label"])
    yield from (RowChange(*key, "removed", row["label"]) for key, (row, _) in old.items() if key not in new)


def _by_id(tabs: Sequence[Tab]) -> dict[tuple[str, str], tuple[Row, list[str]]]:
    return {
        (tab.title, row["dataset" if tab.kind is HOLDINGS else "id"]): (
            row,
            [cell_digest("", row[column]) for column in tab.kind.widths],
        )
        for tab in tabs
        for row in tab.rows
    }


def _write(provider: Provider, tabs: Sequence[Tab]) -> None:
    *questions, metadata, holdings = tabs
    requests = []
    if not all(row["value"] for row in metadata.rows):
        requests.append(f"The {METADATA_TITLE} tab describes each dataset. Please fill in its empty values.")
    if holdings.rows:
        requests.append(f"The {HOLDINGS_TITLE} tab lists the files of yours that we have not worked on yet.")
    book = workbook_bytes(tabs)
    email = draft_email(
        provider.name,
        {dataset: tab.rows for dataset, tab in zip(provider.datasets, questions, strict=True)},
        (row["value"] for row in metadata.rows if row["field"] == "contact"),
        requests,
        (provider.workbook.name, book),
    )
    if provider.workbook.exists():  # It may hold remarks outside the answer columns.
        write_atomically(provider.workbook.with_suffix(".previous.xlsx"), read_bytes(provider.workbook))
    # The workbook last: while it is the old one, the next push sees the changes again.
    write_atomically(provider.email, email)
    write_atomically(provider.workbook, book)
