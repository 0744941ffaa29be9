"""The inventories and the validation report, with their blocking checks and the five controls.

Every run also refreshes them, failed ones included; see `recording.inventories`.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd
from dagster_pandas import PandasColumn, constraints, create_dagster_pandas_dataframe_type

from pip_assets.defs import dead_runs, graph
from pip_assets.defs.events import Check, version_tags
from pip_assets.defs.internals.instance import database_of
from pip_assets.defs.recording.inventories import (
    CONTROLS,
    control_checks,
    invariant_checks,
    written_inventories,
)
from pip_assets.defs.recording.recorder import Recorder
from pip_assets.defs.recording.shown import NEVER_STALE
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.inventories.fields import TABLES, TYPE_NAMES, Field, Fields, key_of
from pip_assets.inventories.invariants import INVARIANTS, TableName
from pip_assets.inventories.tables import arrow_schema
from pip_assets.quality.controls import KINDS

GROUP = "inventories"
_IN_THE_STORE = "in_the_store"
_DESCRIPTIONS: dict[TableName, str] = {
    "acquisition_inventory": "One row for each file that the source lists, and whether we hold it.",
    "validation_report": "One row for each check of each validated survey. It holds counts, not records.",
    "validation_inventory": "One row for each validated survey, as valid or invalid.",
    "pip_inventory": "One row for each current output (pip_id), with the paths and versions of its files.",
}
_SUMMARISED_BY: dict[TableName, str] = {
    "acquisition_inventory": "data_available",
    "validation_report": "type",
    "validation_inventory": "status",
    "pip_inventory": "module",
}


class _InTheStore(dg.IOManager):
    """The engine has written the table already."""

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        pass

    def load_input(self, context: dg.InputContext) -> Any:
        raise NotImplementedError("Name an inventory in `deps`, and read it from the workspace.")


def column_schema(fields: Fields) -> dict[str, dg.TableSchema]:
    """As an asset's metadata."""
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


def _pandas_column(field: Field) -> PandasColumn:
    dtype = pd.ArrowDtype(arrow_schema({field.name: field.type}).types[0])
    rules: list[Any] = [constraints.ColumnDTypeInSetConstraint({str(dtype)})]
    rules += [] if field.nullable else [constraints.NonNullableColumnConstraint()]
    rules += [constraints.CategoricalColumnConstraint(set(field.allowed), True)] if field.allowed else []
    return PandasColumn(field.name, rules)


def _output(name: TableName) -> dg.AssetOut:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        frame_type = create_dagster_pandas_dataframe_type(
            name.title().replace("_", ""), _DESCRIPTIONS[name], list(map(_pandas_column, TABLES[name]))
        )
    return dg.AssetOut(
        dagster_type=frame_type,
        is_required=False,
        io_manager_key=_IN_THE_STORE,
        description=_DESCRIPTIONS[name],
        group_name=GROUP,
        code_version=graph.UNVERSIONED,
        kinds={"parquet"},
        metadata=column_schema(TABLES[name]),
    )


@dg.multi_asset(
    outs={name: _output(name) for name in graph.INVENTORIES},
    deps=sorted({parent for asset in graph.INVENTORIES.values() for parent in asset.parents}),
    internal_asset_deps={name: set(map(dg.AssetKey, a.parents)) for name, a in graph.INVENTORIES.items()},
    can_subset=True,
    pool=STORE_POOL,
)
def inventories(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Iterator[dg.Output[Any]]:
    """Writes again any copy that is missing, altered or behind the manifest."""
    dead_runs.note_process(context.instance, context.run.run_id)
    with as_failure():
        opened = workspace.open_when_idle(context.log.info)
        project = opened.project()
        Recorder(project, database_of(context.instance)).record_earlier_work()
        tables = opened.repair_inventories(wait_seconds=workspace.wait_seconds)
        written = {each.asset.name: each for each in written_inventories(project, project.store.read())}
    for name, asset in graph.INVENTORIES.items():
        if dg.AssetKey(name) in context.selected_asset_keys:
            frame, column = tables[name].to_pandas(types_mapper=pd.ArrowDtype), _SUMMARISED_BY[name]
            counts = {str(value): int(count) for value, count in frame[column].value_counts().items()}
            about, version = (
                (each.metadata, each.data_version) if (each := written.get(name)) else ({}, "empty")
            )
            metadata = {"dagster/row_count": len(frame), f"by {column}": counts, **about}
            tags = version_tags(version, graph.UNVERSIONED, dict.fromkeys(asset.parents, NEVER_STALE))
            yield dg.Output(frame, name, metadata, dg.DataVersion(version), tags=tags)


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
        opened = workspace.open_when_idle(context.log.info)
        project = opened.project()
        controls = control_checks(project, project.store.read())
        checks = [*controls, *invariant_checks(opened.check_inventories())]
    yield from (check_result(name, check) for name, check in checks if (name, check.name) in selected)


def check_result(asset: str, check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=check.name,
        passed=check.passed,
        description=check.description,
        metadata=dict(check.metadata),
        severity=dg.AssetCheckSeverity[check.severity],
    )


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
    return dg.Definitions(
        assets=[inventories],
        asset_checks=[inventory_checks],
        jobs=jobs,
        resources={_IN_THE_STORE: _InTheStore()},
    )
