"""Keeps the dynamic partitions equal to the surveys and countries that are built, or are to be.

A file that is never built, such as a superseded one, has none. A backfill fails unless it materializes every
partition that it was given, and there would be no receipt to report.
"""

import dagster as dg

from pip_assets.defs import graph
from pip_assets.defs.graph import PartitionKey
from pip_assets.defs.internals.instance import has_active_backfill
from pip_assets.defs.outlook import Outlook
from pip_assets.engine.step import Key
from pip_assets.model.ids import is_survey_id

UNFINISHED_RUNS = dg.RunsFilter(
    statuses=[dg.DagsterRunStatus[s] for s in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
)


def registered(instance: dg.DagsterInstance, scope: Key) -> list[PartitionKey]:
    """Without any that were added by hand and name no survey."""
    if scope is Key.NOTHING:
        return [None]
    keys = instance.get_dynamic_partitions(scope.value)
    return [key for key in keys if scope is not Key.SURVEY or is_survey_id(key)]


def add_new(instance: dg.DagsterInstance, outlook: Outlook) -> None:
    for scope in graph.PARTITIONS:
        if new := outlook.partitions(scope).difference(registered(instance, scope)):
            instance.add_dynamic_partitions(scope.value, sorted(new))  # A range follows this order.


def remove_unwanted(instance: dg.DagsterInstance, outlook: Outlook) -> None:
    """Not while a run or a backfill is under way, which fails if one of its partitions disappears."""
    if outlook.error or instance.get_runs_count(UNFINISHED_RUNS) or has_active_backfill(instance):
        return
    for scope in graph.PARTITIONS:
        unwanted = set(map(str, registered(instance, scope))) - outlook.partitions(scope)
        if outlook.catalog is None:  # The source may list surveys that the store does not hold yet.
            unwanted &= outlook.held | outlook.removed
        for key in unwanted:
            instance.delete_dynamic_partition(scope.value, key)
