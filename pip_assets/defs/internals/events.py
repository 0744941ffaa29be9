"""Events and runs as Dagster stores them. Its stored class names are older than its public ones."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

Stored = dict[str, Any]
Metadata = Mapping[str, Any]

MATERIALIZATION, OBSERVATION = "ASSET_MATERIALIZATION", "ASSET_OBSERVATION"
PLANNED, EVALUATION = "ASSET_MATERIALIZATION_PLANNED", "ASSET_CHECK_EVALUATION"
RUN_START, RUN_SUCCESS, RUN_FAILURE = "PIPELINE_START", "PIPELINE_SUCCESS", "PIPELINE_FAILURE"
DATA_VERSION = "dagster/data_version"
_DEBUG = 10
# By Python type: the stored class, and its one field.
_VALUES: dict[type, tuple[str, str]] = {
    str: ("TextMetadataEntryData", "text"),
    bool: ("BoolMetadataEntryData", "value"),
    int: ("IntMetadataEntryData", "value"),
    float: ("FloatMetadataEntryData", "value"),
    dict: ("JsonMetadataEntryData", "data"),
    list: ("JsonMetadataEntryData", "data"),
}


class Origin(NamedTuple):
    """The run that events belong to."""

    run_id: str
    job_name: str
    step_key: str | None = None


RUNLESS = Origin("", "")


class Pointer(NamedTuple):
    """A stored event."""

    id: int
    run_id: str
    timestamp: float


class Event(Struct, frozen=True):
    kind: str
    data: Stored | None
    message: str
    asset: str | None = None
    partition: str | None = None
    indexed_tags: Mapping[str, str] = {}


def materialization(
    asset: str, partition: str | None, description: str, metadata: Metadata, tags: Mapping[str, str]
) -> Event:
    body = _asset_event("AssetMaterialization", asset, partition, description, metadata, tags)
    data = _stored("StepMaterializationData", materialization=body, asset_lineage=[])
    return Event(MATERIALIZATION, data, description, asset, partition, {DATA_VERSION: tags[DATA_VERSION]})


def observation(asset: str, partition: str | None, description: str, metadata: Metadata) -> Event:
    body = _asset_event("AssetObservation", asset, partition, description, metadata, {})
    data = _stored("AssetObservationData", asset_observation=body)
    return Event(OBSERVATION, data, description, asset, partition)


def planned(asset: str, partition: str | None) -> Event:
    """In a failed run, and with no materialization after it, this is what turns a partition red."""
    data = _stored("AssetMaterializationPlannedData", asset_key=_key(asset), partition=partition)
    return Event(PLANNED, data, f"{asset} was attempted for {partition}.", asset, partition)


class Verdict(Struct, frozen=True):
    """The result of an asset check."""

    name: str
    passed: bool
    description: str
    metadata: Metadata = {}
    severe: bool = True
    blocking: bool = False


def evaluation(asset: str, partition: str | None, verdict: Verdict, of: Pointer | None) -> Event:
    target = of and _stored(
        "AssetCheckEvaluationTargetMaterializationData",
        storage_id=of.id,
        run_id=of.run_id,
        timestamp=of.timestamp,
    )
    data = _stored(
        "AssetCheckEvaluation",
        asset_key=_key(asset),
        check_name=verdict.name,
        passed=verdict.passed,
        metadata={label: _value(value) for label, value in verdict.metadata.items()},
        target_materialization_data=target,
        severity={"__enum__": f"AssetCheckSeverity.{'ERROR' if verdict.severe else 'WARN'}"},
        description=verdict.description,
        blocking=verdict.blocking,
        partition=partition,
    )
    return Event(EVALUATION, data, verdict.description, asset, partition)


def provenance(data_version: str, code_version: str, inputs: Mapping[str, tuple[str, int | None]]) -> Stored:
    """The tags by which Dagster tells staleness. `inputs` has each parent's data version and event id."""
    tags = {
        DATA_VERSION: data_version,
        "dagster/data_version_is_user_provided": "true",
        "dagster/code_version": code_version,
    }
    for parent, (version, event_id) in inputs.items():
        tags[f"dagster/input_data_version/{parent}"] = version
        tags[f"dagster/input_event_pointer/{parent}"] = str(event_id or "NULL")
    return tags


def log_entry(event: Event, origin: Origin, timestamp: float) -> Stored:
    place = {"pipeline_name": origin.job_name, "step_key": origin.step_key}
    body = _stored(
        "DagsterEvent",
        event_type_value=event.kind,
        event_specific_data=event.data,
        message=event.message,
        **place,
    )
    return _stored(
        "EventLogEntry",
        dagster_event=body,
        error_info=None,
        level=_DEBUG,
        user_message="",
        run_id=origin.run_id,
        timestamp=timestamp,
        **place,
    )


def log_record(entry: Stored, event_id: int) -> Stored:
    return _stored("EventLogRecord", event_log_entry=entry, storage_id=event_id)


def finished_run(origin: Origin, status: str, tags: Mapping[str, str]) -> Stored:
    return _stored(
        "PipelineRun",
        run_id=origin.run_id,
        pipeline_name=origin.job_name,
        status={"__enum__": f"PipelineRunStatus.{status}"},
        tags=tags,
    )


def _asset_event(
    name: str,
    asset: str,
    partition: str | None,
    description: str,
    metadata: Metadata,
    tags: Mapping[str, str],
) -> Stored:
    entries = [
        {"__class__": "EventMetadataEntry", "label": label, "description": None, "entry_data": _value(value)}
        for label, value in metadata.items()
    ]
    return _stored(
        name,
        asset_key=_key(asset),
        partition=partition,
        description=description,
        metadata_entries=entries,
        tags=tags,
    )


def _value(value: Any) -> Stored:
    if isinstance(value, Path):
        return _stored("PathMetadataEntryData", path=str(value))
    if isinstance(value, datetime):
        return _stored("TimestampMetadataValue", value=value.timestamp())
    name, field = _VALUES[type(value)]
    return {"__class__": name, field: value}


def _key(asset: str) -> Stored:
    return _stored("AssetKey", path=[asset])


def _stored(name: str, /, **fields: Any) -> Stored:
    return {"__class__": name, **fields}
