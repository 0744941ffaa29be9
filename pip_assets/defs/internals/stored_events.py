"""Events as the JSON that Dagster stores. Its stored class names are older than its public ones."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from pip_assets.defs.events import (
    EVALUATION,
    MATERIALIZATION,
    OBSERVATION,
    PLANNED,
    Check,
    Event,
    Pointer,
    Table,
)

Stored = dict[str, Any]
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


def stored(name: str, /, **fields: Any) -> Stored:
    return {"__class__": name, **fields}


def log_entry(event: Event, run_id: str, job_name: str, timestamp: float) -> Stored:
    shared = {"pipeline_name": job_name, "step_key": None}
    about = {
        "event_type_value": event.kind,
        "event_specific_data": _data(event),
        "message": event.description,
    }
    log = {"error_info": None, "level": _DEBUG, "user_message": "", "run_id": run_id, "timestamp": timestamp}
    return stored("EventLogEntry", dagster_event=stored("DagsterEvent", **about, **shared), **log, **shared)


def _data(event: Event) -> Stored | None:
    place = {"asset_key": stored("AssetKey", path=[event.asset]), "partition": event.partition}
    if check := event.check:
        target = event.checked and dict(
            zip(("storage_id", "run_id", "timestamp"), event.checked, strict=True)
        )
        return stored(
            "AssetCheckEvaluation",
            check_name=check.name,
            success=check.passed,
            metadata={label: _value(value) for label, value in check.metadata.items()},
            target_materialization_data=target
            and stored("AssetCheckEvaluationTargetMaterializationData", **target),
            severity={"__enum__": f"AssetCheckSeverity.{check.severity}"},
            description=check.description,
            blocking=check.blocking,
            **place,
        )
    entries = [
        stored("EventMetadataEntry", label=label, description=None, entry_data=_value(value))
        for label, value in event.metadata.items()
    ]
    body = {**place, "description": event.description, "metadata_entries": entries, "tags": event.tags}
    if event.kind == MATERIALIZATION:
        return stored(
            "StepMaterializationData",
            materialization=stored("AssetMaterialization", **body),
            asset_lineage=[],
        )
    if event.kind == OBSERVATION:
        return stored("AssetObservationData", asset_observation=stored("AssetObservation", **body))
    return stored("AssetMaterializationPlannedData", **place) if event.kind == PLANNED else None


def _value(value: Any) -> Stored:
    if isinstance(value, Path):
        return stored("PathMetadataEntryData", path=str(value))
    if isinstance(value, datetime):
        return stored("TimestampMetadataValue", value=value.timestamp())
    if isinstance(value, Table):
        columns = [stored("TableColumn", name=name) for name in value.columns]
        records = [stored("TableRecord", data=record) for record in value.records()]
        return stored(
            "TableMetadataEntryData", records=records, schema=stored("TableSchema", columns=columns)
        )
    name, field = _VALUES[type(value)]
    return stored(name, **{field: value})


def read_entry(text: str, event_id: int) -> tuple[Pointer, Event]:
    """A materialization, observation or check. Of its metadata, only the text."""
    entry = msgspec.json.decode(text)
    kind, data = entry["dagster_event"]["event_type_value"], entry["dagster_event"]["event_specific_data"]
    body = data.get("materialization") or data.get("asset_observation") or data
    values = body.get("metadata") or {e["label"]: e["entry_data"] for e in body.get("metadata_entries", ())}
    texts = {label: value["text"] for label, value in values.items() if "text" in value}
    about = body["asset_key"]["path"][0], body.get("partition"), body.get("description") or ""
    passed = body.get("success", body.get("passed"))  # Our first release wrote the second name.
    check = Check(body["check_name"], passed, about[2], texts) if kind == EVALUATION else None
    pointer = Pointer(event_id, entry["run_id"], entry["timestamp"])
    return pointer, Event(kind, *about, texts, body.get("tags") or {}, check)
