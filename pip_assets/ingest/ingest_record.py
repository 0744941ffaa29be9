"""What an ingest leaves beside the dataset file: its counts, its row in the tracker, its shared fields."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pip_assets.config.dataset import Dataset
from pip_assets.formats.atomic import write_atomically
from pip_assets.ingest.dictionary import share_staged_fields
from pip_assets.ingest.places import dataset_folder
from pip_assets.ingest.tracker import record_stage
from pip_assets.model.errors import ConfigError, StoreError
from pip_assets.model.findings import Finding

if TYPE_CHECKING:
    from pip_assets.ingest.harmonise import Facts

FORMAT_VERSION = 1


def record_ingest(root: Path, dataset: Dataset, facts: "Facts") -> list[Finding]:
    """Returns a warning if a file could not be written, since the survey itself is safe in the store."""
    name = dataset.dataset_name
    record = {"version": FORMAT_VERSION, "survey_id": dataset.survey_id, **msgspec.to_builtins(facts)}
    try:
        write_atomically(
            dataset_folder(root, name) / "ingest.json", msgspec.json.format(msgspec.json.encode(record))
        )
        record_stage(root, name, "ingest", detail=f"{facts.rows:,} {facts.row_unit} rows")
        share_staged_fields(root, dataset)
    except (StoreError, ConfigError) as error:
        return [_not_recorded(name, error)]
    return []


def record_failure(root: Path, name: str, message: str) -> list[Finding]:
    try:
        record_stage(root, name, "ingest", failed=True, detail=message.splitlines()[0])
    except (StoreError, ConfigError) as error:
        return [_not_recorded(name, error)]
    return []


def _not_recorded(name: str, error: Exception) -> Finding:
    return Finding("warning", "ingest_not_recorded", f"The ingest of {name} was not recorded: {error}")
