"""The tracker: a row per dataset, saying which step it took last, when, and how that went."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from pip_assets.ingest.locking import editing_registries
from pip_assets.ingest.places import REGISTRY
from pip_assets.ingest.registry import Registry, Row

Stage = Literal["explore", "scaffold", "ingest", "validate", "release"]
STAGES: tuple[Stage, ...] = get_args(Stage)

_TRACKER = Registry(
    ("dataset", "stage", "outcome", "detail", *(f"{stage}_at" for stage in STAGES)), ("dataset", "stage")
)


def tracker_path(root: Path) -> Path:
    return root / REGISTRY / "tracker.csv"


def read_tracker(root: Path) -> list[Row]:
    return [row for row in _TRACKER.read(tracker_path(root)) if row["dataset"]]


def record_stage(root: Path, dataset: str, stage: Stage, *, failed: bool = False, detail: str = "") -> None:
    """Note that a dataset took a step. `detail` is a line for people, without household values.

    The dataset's `stage` is the furthest step that still stands: exploring or scaffolding again does
    not undo an ingest, but a new ingest needs validating and releasing again. Raises `StoreError` when
    the file is open in a spreadsheet on Windows, and `TableError` when it was saved unreadably.
    """
    with editing_registries(root):
        rows = _TRACKER.read(tracker_path(root))
        row = next((row for row in rows if row["dataset"].casefold() == dataset.casefold()), None)
        if row is None:
            rows.append(row := Row(dataset=dataset))
        later = STAGES[STAGES.index(stage) + 1 :]
        if stage not in ("explore", "scaffold") or row["stage"].casefold() not in later:
            row.update(stage=stage, outcome="failed" if failed else "ok", detail=detail)
        if not failed:
            row[f"{stage}_at"] = timestamp()
        _TRACKER.write(tracker_path(root), rows)


def timestamp() -> str:
    """In a spelling that spreadsheets leave alone."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
