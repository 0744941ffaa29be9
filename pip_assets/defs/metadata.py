"""The metadata of assets and their events. It never holds a household's values."""

from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import msgspec

from pip_assets.defs.results import Built, Inputs, Results
from pip_assets.inventories.fields import TYPE_NAMES, Fields, key_of
from pip_assets.model.nodes import Reason

_MOST_INPUTS = 300


def result_metadata(built: Built, results: Results) -> dict[str, Any]:
    """The step's summary, and its receipt. With two outputs, a label says whether it is of INC or CON."""
    outputs = dict(built.receipts)
    if built.asset.step.name == "clean":  # One receipt covers both outputs.
        outputs = dict.fromkeys(results.outputs_of(str(built.key)), outputs[str(built.key)])
    metadata: dict[str, Any] = (
        {"pip_id": ", ".join(outputs)} if built.key and built.key not in outputs else {}
    )
    for name, receipt in outputs.items():
        summary = msgspec.json.decode(msgspec.json.encode(built.asset.step.summary(receipt, name)))
        if file := receipt.file(name):
            summary["path"] = results.project.store.path(file)
        if type(rows := summary.get("rows")) is int:
            label = "dagster/partition_row_count" if built.key else "dagster/row_count"
            metadata[label] = metadata.get(label, 0) + rows
        suffix = f" ({name.split('_')[3]})" if len(outputs) > 1 else ""  # CON or INC.
        metadata |= {label + suffix: value for label, value in summary.items() if value not in (None, [], {})}
    receipts = built.receipts.values()
    return {
        **metadata,
        "reasons": _in_words(reason for receipt in receipts for reason in receipt.reasons),
        "built_at": dg.MetadataValue.timestamp(max(receipt.created_at for receipt in receipts)),
        "version_id": built.version_id,
        "store_id": results.state.store_id,
    }


def inputs_metadata(inputs: Inputs) -> dict[str, Any]:
    """The values, or only their number if they would fill pages."""
    return {
        entity: parts if len(parts) <= _MOST_INPUTS else f"{len(parts):,} values"
        for entity, parts in inputs.items()
    }


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> dg.TableMetadataValue:
    records = [dg.TableRecord(dict(zip(columns, row, strict=True))) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in columns]))


def column_schema(fields: Fields) -> dict[str, dg.TableSchema]:
    columns = [
        dg.TableColumn(
            field.name,
            TYPE_NAMES[field.type],
            field.description,
            dg.TableColumnConstraints(
                nullable=field.nullable,
                unique=key_of(fields) == (field.name,),
                other=[f"one of {', '.join(field.allowed)}"] if field.allowed else None,
            ),
        )
        for field in fields
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def old_and_new(reason: Reason) -> tuple[str, str]:
    """Blank for a reason without values. A hash is cut short."""
    if reason.old is reason.new is None:
        return "", ""
    old, new = ("none" if value is None else str(value)[:20] for value in (reason.old, reason.new))
    return old, new


def _in_words(reasons: Iterable[Reason]) -> str:
    words = []
    for reason in dict.fromkeys(reasons):
        old, new = old_and_new(reason)
        words.append(f"{reason.reason}: {reason.input}" + (f", {old} to {new}" if old or new else ""))
    return "; ".join(words)
