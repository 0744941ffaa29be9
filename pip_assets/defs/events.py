"""What Dagster is to be told, as plain values. A run yields these, and the command writes them as rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

Metadata = Mapping[str, Any]

MATERIALIZATION, OBSERVATION = "ASSET_MATERIALIZATION", "ASSET_OBSERVATION"
EVALUATION = "ASSET_CHECK_EVALUATION"
# In a failed run, and with no materialization after it, this is what turns a partition red.
PLANNED = "ASSET_MATERIALIZATION_PLANNED"
DATA_VERSION, CODE_VERSION = "dagster/data_version", "dagster/code_version"
INPUT_VERSION = "dagster/input_data_version/"


class Pointer(NamedTuple):
    """Where an event is in Dagster's log."""

    id: int
    run_id: str
    timestamp: float


class Attempt(NamedTuple):
    """The event by which a run planned a partition. `status` is empty if the run has been deleted."""

    id: int
    run_id: str
    status: str
    ended_at: float | None


class Table(Struct, frozen=True):
    """Metadata that Dagster shows as a table of text."""

    columns: tuple[str, ...]
    rows: Sequence[Sequence[str]]

    def records(self) -> list[dict[str, str]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class Check(Struct, frozen=True):
    """The result of an asset check."""

    name: str
    passed: bool
    description: str
    metadata: Metadata = {}
    severity: str = "ERROR"
    blocking: bool = False


class Event(Struct, frozen=True):
    kind: str
    asset: str = ""
    partition: str | None = None
    description: str = ""
    metadata: Metadata = {}
    tags: Mapping[str, str] = {}
    check: Check | None = None
    checked: Pointer | None = None  # The materialization that a check is of.
    is_result: bool = False  # Whether it tells of a step's work for the first time.


def version_tags(data: str, code: str, inputs: Mapping[str, tuple[str, int | None]]) -> dict[str, str]:
    """The tags by which Dagster tells staleness. `inputs` has each parent's data version and event id."""
    tags = {DATA_VERSION: data, "dagster/data_version_is_user_provided": "true", CODE_VERSION: code}
    for parent, (version, event_id) in inputs.items():
        tags[INPUT_VERSION + parent] = version
        tags[f"dagster/input_event_pointer/{parent}"] = str(event_id or "NULL")
    return tags
