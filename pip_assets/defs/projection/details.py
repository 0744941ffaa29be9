"""The metadata of each stage's partitions: counts, factors and paths, never a household's values."""

from collections.abc import Mapping
from typing import Any

import msgspec

from pip_assets.defs.internals.events import Metadata
from pip_assets.engine.fingerprints import values_in
from pip_assets.model.nodes import Reason
from pip_assets.store.receipts import (
    Acquisition,
    CleanReceipt,
    DeflateReceipt,
    MetadataReceipt,
    Receipt,
    Validation,
)
from pip_assets.store.store import Store

_ROW_COUNT = "dagster/partition_row_count"


def of_acquisition(store: Store, receipt: Acquisition) -> Metadata:
    assert receipt.raw is not None
    file = {"file": receipt.entry.file_name, "bytes": receipt.raw.size, "checksum": receipt.entry.checksum}
    return {**file, "path": store.path(receipt.raw), **_of_receipt(receipt)}


def of_validation(receipt: Validation) -> Metadata:
    severities = [finding.severity for finding in receipt.findings]
    return {
        "status": receipt.status,
        "checks": len(severities),
        "errors": severities.count("error"),
        "warnings": severities.count("warning"),
        **_of_receipt(receipt),
    }


def of_clean(store: Store, receipt: CleanReceipt) -> Metadata:
    outputs = {
        pip_id: {
            "rows": output.facts.rows,
            "rows_read": output.facts.rows_read,
            "dropped_rows": sum(dropped.rows for dropped in output.facts.dropped),
            "dropped": [msgspec.to_builtins(dropped) for dropped in output.facts.dropped],
            "columns": ", ".join(output.facts.columns),
            "path": store.path(output.artifact),
        }
        for pip_id, output in receipt.outputs.items()
    }
    rows = sum(output.facts.rows for output in receipt.outputs.values())
    return {_ROW_COUNT: rows, **side_by_side(outputs), **_of_receipt(receipt)}


def of_metadata(store: Store, receipts: Mapping[str, MetadataReceipt]) -> Metadata:
    return side_by_side({p: {"path": store.path(r.artifact), **_of_receipt(r)} for p, r in receipts.items()})


def of_deflation(store: Store, receipts: Mapping[str, DeflateReceipt]) -> Metadata:
    outputs = {}
    for pip_id, receipt in receipts.items():
        values = values_in(receipt.fingerprint)
        outputs[pip_id] = {
            "rows": receipt.facts.rows,
            "welfare_columns": ", ".join(receipt.facts.welfare_vars),
            "deflators": {"cpi": values.cpi, "ppp": values.ppp},
            "population_factors": receipt.facts.pop_factors,
            "omitted_versions": receipt.facts.omitted_versions,
            "path": store.path(receipt.artifact),
            **_of_receipt(receipt),
        }
    return {_ROW_COUNT: sum(r.facts.rows for r in receipts.values()), **side_by_side(outputs)}


def describe_reason(reason: Reason) -> str:
    has_values = reason.old is not None or reason.new is not None
    old, new = ("none" if value is None else str(value)[:20] for value in (reason.old, reason.new))
    return f"{reason.reason}: {reason.input}" + (f", {old} to {new}" if has_values else "")


def _of_receipt(receipt: Receipt) -> Metadata:
    reasons = "; ".join(map(describe_reason, receipt.reasons))
    return {"reasons": reasons, "version_id": receipt.version_id, "built_at": receipt.created_at}


def side_by_side(outputs: Mapping[str, Metadata]) -> dict[str, Any]:
    """With two outputs, each label says whether it is of INC or CON. Empty lists are left out."""
    merged: dict[str, Any] = {"pip_id": ", ".join(outputs)}
    for pip_id, metadata in outputs.items():
        suffix = f" ({pip_id.split('_')[3]})" if len(outputs) > 1 else ""
        merged |= {label + suffix: value for label, value in metadata.items() if value not in ([], {})}
    return merged
