"""Reads the latest events of partitions from Dagster, and writes the tags that it derives staleness from."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import dagster as dg

from pip_assets.defs.graph import PartitionKey

AssetEvent = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation
_DATA_VERSION = "dagster/data_version"


class Recorded(NamedTuple):
    """An event in Dagster's log."""

    storage_id: int
    run_id: str
    timestamp: float
    data_version: str | None
    metadata: Mapping[str, Any]


Latest = dict[PartitionKey, Recorded]


def materializations(instance: dg.DagsterInstance, asset: str, keys: Collection[PartitionKey]) -> Latest:
    """The latest of each partition that has one. The key None stands for the latest of the whole asset."""
    return _latest(instance.fetch_materializations, asset, keys)


def observations(instance: dg.DagsterInstance, asset: str, keys: Collection[PartitionKey]) -> Latest:
    return _latest(instance.fetch_observations, asset, keys)


def last_materialization(instance: dg.DagsterInstance, asset: str) -> Recorded | None:
    return materializations(instance, asset, [None]).get(None)


def last_observation(instance: dg.DagsterInstance, asset: str) -> Recorded | None:
    return observations(instance, asset, [None]).get(None)


def has_metadata(event: Recorded | None, label: str, value: object) -> bool:
    """Whether there is an event, and its metadata has this value."""
    return event is not None and event.metadata.get(label) == value


def version_tags(data_version: str) -> dict[str, str]:
    return {_DATA_VERSION: data_version, "dagster/data_version_is_user_provided": "true"}


def provenance_tags(
    data_version: str, code_version: str, parents: Mapping[str, Recorded | None]
) -> dict[str, str]:
    """Those that Dagster adds to an `Output` by itself, and to no other materialization."""
    tags = {**version_tags(data_version), "dagster/code_version": code_version}
    for name, event in parents.items():
        tags[f"dagster/input_data_version/{name}"] = (event and event.data_version) or "INITIAL"
        tags[f"dagster/input_event_pointer/{name}"] = str(event.storage_id) if event else "NULL"
    return tags


def _latest(
    fetch: Callable[..., dg.EventRecordsResult], asset: str, keys: Collection[PartitionKey]
) -> Latest:
    latest: Latest = {}
    while wanted := [key for key in keys if key not in latest]:
        partitions = [key for key in wanted if key] or None
        page = fetch(dg.AssetRecordsFilter(dg.AssetKey(asset), partitions), limit=min(len(wanted), 1000))
        for record in page.records:  # Newest first.
            event = record.asset_materialization or record.asset_observation
            assert event is not None
            metadata = {label: value.value for label, value in event.metadata.items()}
            version = (event.tags or {}).get(_DATA_VERSION)
            recorded = Recorded(record.storage_id, record.run_id, record.timestamp, version, metadata)
            latest.setdefault(event.partition if partitions else None, recorded)
        if not (page.has_more and page.records):
            break
    return latest
