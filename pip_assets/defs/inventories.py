"""The inventories and the validation report as assets, with their blocking checks and the five controls."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import dagster as dg

from pip_assets.defs import dead_runs, frames
from pip_assets.defs.inventory_events import (
    CODE_VERSION,
    CONTROLS,
    INVENTORIES,
    control_checks,
    invariant_checks,
    written_inventories,
)
from pip_assets.defs.io_manager import STORE_IO_MANAGER
from pip_assets.defs.metadata import column_schema
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.results import Results
from pip_assets.inventories.fields import TABLES
from pip_assets.inventories.invariants import INVARIANTS
from pip_assets.quality.controls import KINDS

GROUP = "inventories"


class _Inventory(NamedTuple):
    frame_type: dg.DagsterType
    counted_by: str  # The column whose values its metadata counts.
    description: str


_INVENTORIES = {
    "acquisition_inventory": _Inventory(
        frames.AcquisitionInventory,
        "data_available",
        "One row for each file that the source lists, and whether we hold it.",
    ),
    "validation_report": _Inventory(
        frames.ValidationReport,
        "type",
        "One row for each check of each validated survey. It holds counts, not records.",
    ),
    "validation_inventory": _Inventory(
        frames.ValidationInventory, "status", "One row for each validated survey, as valid or invalid."
    ),
    "pip_inventory": _Inventory(
        frames.PipInventory,
        "module",
        "One row for each current output (pip_id), with the paths and versions of its files.",
    ),
}


@dg.multi_asset(
    outs={
        name: dg.AssetOut(
            dagster_type=inventory.frame_type,
            is_required=False,
            io_manager_key=STORE_IO_MANAGER,
            description=inventory.description,
            group_name=GROUP,
            code_version=CODE_VERSION,
            kinds={"parquet"},
            metadata=column_schema(TABLES[name]),
        )
        for name, inventory in _INVENTORIES.items()
    },
    deps=sorted(set(INVENTORIES.values())),
    internal_asset_deps={name: {dg.AssetKey(parent)} for name, parent in INVENTORIES.items()},
    can_subset=True,
    pool=STORE_POOL,
)
def inventories(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Iterator[dg.Output[Any]]:
    """Writes again any copy that is missing, altered or behind the manifest."""
    instance = context.instance
    dead_runs.note_process(instance, context.run.run_id)
    with as_failure():
        opened = workspace.open_when_idle(context.log.info)
        tables = opened.repair_inventories(wait_seconds=workspace.wait_seconds)
        written = written_inventories(Results(project := opened.project(), project.store.read()))
    for name in INVENTORIES:
        if dg.AssetKey(name) in context.selected_asset_keys:
            frame, column, about = (
                tables[name].to_pandas(),
                _INVENTORIES[name].counted_by,
                written.get(name, {}),
            )
            counts = {str(value): int(count) for value, count in frame[column].value_counts().items()}
            metadata = {"dagster/row_count": len(frame), f"by {column}": counts, **about}
            yield dg.Output(frame, name, metadata, dg.DataVersion(about["sha256"]) if about else None)


@dg.multi_asset_check(
    specs=[
        *(
            dg.AssetCheckSpec(i.name, asset=i.table, description=i.description, blocking=True)
            for i in INVARIANTS
        ),
        *(
            dg.AssetCheckSpec(c.replace("-", "_"), asset=table, description=KINDS[c].description)
            for c, table in CONTROLS.items()
        ),
    ],
    can_subset=True,
)
def inventory_checks(
    context: dg.AssetCheckExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.AssetCheckResult]:
    selected = {(key.asset_key.to_user_string(), key.name) for key in context.selected_asset_check_keys}
    with as_failure():
        project = workspace.open_when_idle(context.log.info).project()
        results = Results(project, project.store.read())
        checks = [*control_checks(results), *invariant_checks(results)]
    yield from (check.result(name) for name, check in checks if (name, check.name) in selected)


def definitions() -> dg.Definitions:
    selection = dg.AssetSelection.groups(GROUP)
    jobs = [
        dg.define_asset_job(
            "refresh_inventories", selection, description="Repair the copies, then check them."
        ),
        dg.define_asset_job(
            "check_inventories",
            selection - selection.without_checks(),
            description="Check the inventories as they lie in the store.",
        ),
    ]
    return dg.Definitions(assets=[inventories], asset_checks=[inventory_checks], jobs=jobs)
