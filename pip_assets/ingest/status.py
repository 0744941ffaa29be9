"""Reports each dataset's latest step, its open questions, and what to do next."""

from pathlib import Path

from msgspec import Struct

from pip_assets.config.document import todo_keys
from pip_assets.ingest.dataset_file.description import dataset_names, open_dataset_file, read_description
from pip_assets.ingest.paths import dataset_path
from pip_assets.ingest.questions.question_file import UNSETTLED, open_blockers, read_questions
from pip_assets.ingest.registry import Row
from pip_assets.ingest.tracker import is_deleted, read_tracker, waiting_holdings
from pip_assets.model.errors import ConfigError
from pip_assets.model.wording import some_of


class DatasetStatus(Struct):
    dataset: str
    stage: str | None  # The furthest step that no later one has undone.
    outcome: str | None
    detail: str | None
    at: str | None  # When that step last succeeded.
    holding: bool
    provider: str | None = None
    survey_id: str | None = None
    in_release: bool = False
    open_questions: int = 0
    open_blockers: int = 0
    next: str = ""


def dataset_statuses(root: Path) -> list[DatasetStatus]:
    """A row for each dataset and holding. If a dataset's files cannot be read, `next` has the error."""
    tracked = {row["dataset"].casefold(): row for row in read_tracker(root)}
    held = {row["dataset"].casefold(): row for row in waiting_holdings(root)}
    deleted = {key for key, row in tracked.items() if is_deleted(root, row)}
    names = {key: row["dataset"] for key, row in held.items()}
    names |= {name.casefold(): name for name in dataset_names(root) if name.casefold() not in deleted}
    statuses = []
    for key, name in sorted(names.items()):
        row = tracked.get(key, Row())
        stage, outcome = row["stage"].casefold() or None, row["outcome"].casefold() or None
        status = DatasetStatus(
            name, stage, outcome, row["detail"] or None, row[f"{stage}_at"] or None, key in held
        )
        try:
            _add_files(root, status, row)
        except ConfigError as error:
            status.next = str(error)
        status.provider = status.provider or held.get(key, Row())["provider"] or None
        statuses.append(status)
    return statuses


def _add_files(root: Path, status: DatasetStatus, tracked: Row) -> None:
    name, path = status.dataset, dataset_path(root, status.dataset)
    description, values = read_description(root, name), open_dataset_file(root, name).values
    status.provider, status.survey_id = description.provider or None, description.survey_id or None
    status.in_release = str(values.get("in_release")).lower() in ("true", "yes", "on", "1")
    status.open_questions = sum(row["status"] in UNSETTLED for row in read_questions(root, name))
    status.open_blockers = len(open_blockers(root, name))
    if not path.exists():
        has_codebook = name in dataset_names(root)
        status.next = "" if status.holding else "dataset scaffold" if has_codebook else "dataset explore"
    elif todo := todo_keys(values):
        status.next = f"decide {some_of(todo, 3)}"
    else:
        status.next = _next_step(status, tracked)


def _next_step(status: DatasetStatus, tracked: Row) -> str:
    if not tracked["ingest_at"] or (status.stage, status.outcome) == ("ingest", "failed"):
        return "dataset ingest"
    if status.open_blockers:
        return "settle the blockers"
    if status.stage not in ("validate", "release") or status.outcome == "failed":
        return "dataset validate"
    if not status.in_release:
        return "set in_release: true"
    return "release check" if status.stage == "validate" else ""
