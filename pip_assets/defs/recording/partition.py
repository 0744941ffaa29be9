"""The state of one asset's partition, as Dagster shows it or should."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from pip_assets.defs.events import Metadata
from pip_assets.defs.graph import UNVERSIONED, Asset
from pip_assets.store.receipts import Receipt, Skip

SKIPPED = "skipped-"  # How a skipped partition's data version begins.


class Partition(Struct, frozen=True):
    asset: Asset
    key: str | None  # None for an asset without partitions.
    status: Literal["built", "skipped", "failed"]
    description: str
    metadata: Metadata = {}  # Besides what its receipts give.
    data_version: str = ""
    code_version: str = UNVERSIONED
    receipts: Mapping[str, Receipt] = {}  # By pip_id, or else by survey, country or "world".
    stale: str | None = ""  # The planner's reasons. None while a table that it needs is unreadable.

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes when there is something new to show."""
        ids = {value for label, value in self.metadata.items() if label.partition(" (")[0] == "version_id"}
        ids |= {receipt.version_id for receipt in self.receipts.values()}
        message = self.status != "built" and self.metadata.get("message")
        return self.status, message, ids, self.data_version, self.code_version, self.metadata.get("decision")


def skipped(asset: Asset, key: str | None, skip: Skip, code_version: str) -> Partition:
    """Shown as materialized: Dagster has no other ending that neither is red nor fails a backfill."""
    metadata = {"status": "skipped", "reason": skip.reason, "message": skip.message}
    description = f"Skipped: {skip.message}"
    return Partition(asset, key, "skipped", description, metadata, SKIPPED + skip.reason, code_version)


def failed(asset: Asset, key: str | None, error_type: str, message: str, status: str = "failed") -> Partition:
    """`status` is "unfinished" for what only a Dagster run met, and the manifest does not keep."""
    metadata = {"status": status, "error_type": error_type, "message": message}
    return Partition(asset, key, "failed", message, metadata)
