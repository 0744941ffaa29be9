"""The tracker, with each dataset's latest step, and the holdings: deliveries not to be ingested yet."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from pip_assets.config.dataset import dataset_files
from pip_assets.ingest.paths import REGISTRY
from pip_assets.ingest.registry import Registry, Row, editing_registries

Stage = Literal["explore", "scaffold", "ingest", "validate", "release"]
STAGES: tuple[Stage, ...] = get_args(Stage)
TRACKER_FILE, HOLDINGS_FILE = f"{REGISTRY}/tracker.csv", f"{REGISTRY}/holdings.csv"

_TRACKER = Registry(
    ("dataset", "stage", "outcome", "detail", *(f"{stage}_at" for stage in STAGES)), ("dataset", "stage")
)
_HOLDINGS = Registry(
    ("dataset", "provider", "file", "format", "rows", "columns", "coverage", "note", "registered_at"),
    ("dataset",),
)


def record_stage(root: Path, dataset: str, stage: Stage, *, failed: bool = False, detail: str = "") -> None:
    """Note that a dataset took a step. `detail` is a line for people, without household values.

    The dataset's `stage` is the furthest step that still stands: exploring or scaffolding again does
    not undo an ingest, but a new ingest needs validating and releasing again. Raises `StoreError` when
    the file is open in a spreadsheet on Windows, and `TableError` when it was saved unreadably.
    """
    with _editing_row(root, _TRACKER, TRACKER_FILE, Row(dataset=dataset)) as row:
        later = STAGES[STAGES.index(stage) + 1 :]
        if stage == "explore" and is_deleted(root, row):  # Its name is being used anew.
            row.update(dict.fromkeys(("stage", *(f"{each}_at" for each in later)), ""))
        if stage not in ("explore", "scaffold") or row["stage"].casefold() not in later:
            row.update(stage=stage, outcome="failed" if failed else "ok", detail=detail)
        if not failed:
            row[f"{stage}_at"] = _timestamp()


def is_deleted(root: Path, row: Row) -> bool:
    """Whether a tracked dataset had a dataset file, and has it no more."""
    present = map(str.casefold, dataset_files(root))
    return row["stage"].casefold() in STAGES[1:] and row["dataset"].casefold() not in present


def read_tracker(root: Path) -> list[Row]:
    return [row for row in _TRACKER.read(root / TRACKER_FILE) if row["dataset"]]


def register_holding(root: Path, dataset: str, facts: Mapping[str, str]) -> None:
    """Adds or updates a holding. An empty fact leaves what somebody typed there."""
    with _editing_row(
        root, _HOLDINGS, HOLDINGS_FILE, Row(dataset=dataset, registered_at=_timestamp())
    ) as row:
        row.update({column: text for column, text in facts.items() if text})


def waiting_holdings(root: Path) -> list[Row]:
    """The holdings that have not been ingested since they were registered."""
    ingested = {row["dataset"].casefold() for row in read_tracker(root) if row["ingest_at"]}
    rows = _HOLDINGS.read(root / HOLDINGS_FILE)
    return [row for row in rows if row["dataset"] and row["dataset"].casefold() not in ingested]


@contextmanager
def _editing_row(root: Path, registry: Registry, file: str, new: Row) -> Iterator[Row]:
    """Gives the row of the dataset that `new` names, or adds `new`, and then saves the registry."""
    with editing_registries(root):
        rows = registry.read(root / file)
        row = next((row for row in rows if row["dataset"].casefold() == new["dataset"].casefold()), new)
        yield row
        registry.write(root / file, [*rows, new] if row is new else rows)


def _timestamp() -> str:
    """The present time, in a spelling that spreadsheets do not reformat."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
