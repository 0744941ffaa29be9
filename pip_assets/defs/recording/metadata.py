"""A partition's metadata: its step's summary, paths and reasons. It never holds a household's values."""

from collections.abc import Iterable
from typing import Any

import msgspec

from pip_assets.defs.recording.partition import Partition
from pip_assets.model.nodes import Reason
from pip_assets.store.receipts import Receipt
from pip_assets.store.store import Store


def metadata_of(partition: Partition, store: Store) -> dict[str, Any]:
    """With two outputs, each label says whether it is of INC or CON. Empty values are left out."""
    metadata, receipts, step = dict(partition.metadata), partition.receipts, partition.asset.step
    if not (step and receipts):
        return metadata
    if partition.key and partition.key not in receipts:
        metadata["pip_id"] = ", ".join(receipts)
    is_one_receipt = len({receipt.version_id for receipt in receipts.values()}) == 1
    for name, receipt in receipts.items():
        summary = msgspec.json.decode(msgspec.json.encode(step.summary(receipt, name)))  # As plain values.
        if file := receipt.file(name):
            summary["path"] = store.path(file)
        if type(rows := summary.get("rows")) is int:
            label = "dagster/partition_row_count" if partition.key else "dagster/row_count"
            metadata[label] = metadata.get(label, 0) + rows
        suffix = f" ({name.split('_')[3]})" if len(receipts) > 1 else ""
        metadata |= {label + suffix: value for label, value in summary.items() if value not in (None, [], {})}
        metadata |= _of_receipt(receipt, "" if is_one_receipt else suffix)
    return metadata


def in_words(reasons: Iterable[Reason]) -> list[str]:
    def values(reason: Reason) -> str:
        return "" if reason.old is reason.new is None else f", {short(reason.old)} to {short(reason.new)}"

    return [f"{reason.reason}: {reason.input}{values(reason)}" for reason in reasons]


def short(value: object) -> str:
    """An input's old or new value, or the start of a hash."""
    return "none" if value is None else str(value)[:20]


def _of_receipt(receipt: Receipt, suffix: str) -> dict[str, Any]:
    reasons = "; ".join(in_words(receipt.reasons))
    fields = {"reasons": reasons, "version_id": receipt.version_id, "built_at": receipt.created_at}
    return {label + suffix: value for label, value in fields.items()}
