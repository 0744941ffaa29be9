"""Holdings: deliveries that we have and have profiled, but that nobody will ingest yet."""

from collections.abc import Mapping
from pathlib import Path

from pip_assets.ingest.locking import editing_registries
from pip_assets.ingest.places import REGISTRY
from pip_assets.ingest.registry import Registry, Row
from pip_assets.ingest.tracker import read_tracker, timestamp

_HOLDINGS = Registry(
    ("dataset", "provider", "file", "format", "rows", "columns", "coverage", "note", "registered_at"),
    ("dataset",),
)


def holdings_path(root: Path) -> Path:
    return root / REGISTRY / "holdings.csv"


def waiting_holdings(root: Path) -> list[Row]:
    """Those not ingested since."""
    ingested = {row["dataset"].casefold() for row in read_tracker(root) if row["ingest_at"]}
    rows = _HOLDINGS.read(holdings_path(root))
    return [row for row in rows if row["dataset"] and row["dataset"].casefold() not in ingested]


def register_holding(root: Path, dataset: str, facts: Mapping[str, str]) -> None:
    """Registering again updates the row. An empty fact leaves what somebody typed there."""
    with editing_registries(root):
        rows = _HOLDINGS.read(holdings_path(root))
        row = next((row for row in rows if row["dataset"].casefold() == dataset.casefold()), None)
        if row is None:
            rows.append(row := Row(dataset=dataset, registered_at=timestamp()))
        row.update({column: text for column, text in facts.items() if text})
        _HOLDINGS.write(holdings_path(root), rows)
