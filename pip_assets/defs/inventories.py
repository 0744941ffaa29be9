"""The inventories and the validation report, with their blocking checks and the five controls.

Every run also refreshes them, failed ones included; see `projection.tables`.
"""

import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import dagster as dg
import pandas as pd
from dagster_pandas import PandasColumn, create_dagster_pandas_dataframe_type

from pip_assets.defs import graph, orphans
from pip_assets.defs.internals.events import Verdict
from pip_assets.defs.internals.instance import InstanceDatabase
from pip_assets.defs.projection.recorder import Recorder
from pip_assets.defs.projection.tables import control_verdicts, invariant_verdict, table_metadata
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.engine.results.invariants import INVARIANTS, SCHEMAS, Published, TableName, table_copies
from pip_assets.engine.results.inventory_files import publish
from pip_assets.model.errors import StoreError
from pip_assets.quality.controls import KINDS
from pip_assets.store.writer import writing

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
_TYPE_NAMES = {str: "string", int: "int64", bool: "bool", datetime: "timestamp"}


class _InTheStore(dg.IOManager):
    """The engine has written the table already."""

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        pass

    def load_input(self, context: dg.InputContext) -> Any:
        raise NotImplementedError("Name an inventory in `deps`, and read it from the workspace.")


def _summary(name: TableName, frame: pd.DataFrame) -> dict[str, Any]:
    column = _SUMMARISED_BY[name]
    counts = {str(value): int(count) for value, count in frame[column].value_counts().items()}
    return {"dagster/row_count": len(frame), f"by {column}": counts}


def _output(name: TableName) -> dg.AssetOut:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        frame_type = create_dagster_pandas_dataframe_type(
            name.title().replace("_", ""),
            _DESCRIPTIONS[name],
            columns=[PandasColumn.exists(column) for column in SCHEMAS[name]],
            metadata_fn=lambda frame: _summary(name, frame),
        )
    columns = [dg.TableColumn(column, _TYPE_NAMES[kind]) for column, kind in SCHEMAS[name].items()]
    return dg.AssetOut(
        dagster_type=frame_type,
        is_required=False,
        io_manager_key=_IN_THE_STORE,
        description=_DESCRIPTIONS[name],
        group_name=GROUP,
        code_version=graph.UNVERSIONED,
        kinds={"parquet"},
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
    )


@dg.multi_asset(
    outs={name: _output(name) for name in SCHEMAS},
    deps=sorted({parent for parents in graph.TABLE_DEPENDENCIES.values() for parent in parents}),
    internal_asset_deps={name: set(map(dg.AssetKey, p)) for name, p in graph.TABLE_DEPENDENCIES.items()},
    can_subset=True,
    pool=STORE_POOL,
)
def inventories(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Iterator[dg.Output[Any]]:
    """Writes again any copy that is missing, altered or behind the manifest."""
    orphans.sign(context.instance, context.run.run_id)
    with as_failure():
        project = workspace.open_when_idle(context.log.info)
        project.require_release()
        Recorder(project, InstanceDatabase(context.instance)).record()
        settings = project.settings
        with writing(
            project.store, "the inventories", settings.lease_seconds, workspace.wait_seconds
        ) as writer:
            for problem in publish(writer, settings.inventory, settings.release_name).problems.values():
                raise StoreError(problem.message, problem.error_type)
    for name, copy in table_copies(project).items():
        if dg.AssetKey(name) in context.selected_asset_keys:
            frame, table = copy.build(writer.state).to_pandas(), writer.state.tables.get(copy.name)
            metadata = _summary(name, frame) | dict(
                table_metadata(project, copy.path, table) if table else {}
            )
            version = dg.DataVersion(table.sha256 if table else "empty")
            yield dg.Output(frame, name, metadata, data_version=version)


@dg.multi_asset_check(
    specs=[
        *(
            dg.AssetCheckSpec(i.name, asset=i.table, description=i.description, blocking=True)
            for i in INVARIANTS
        ),
        *(
            dg.AssetCheckSpec(graph.control_check_name(c), asset=table, description=KINDS[c].description)
            for c, table in graph.CONTROL_TABLES.items()
        ),
    ],
    can_subset=True,
)
def inventory_checks(
    context: dg.AssetCheckExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.AssetCheckResult]:
    selected = {(key.asset_key.to_user_string(), key.name) for key in context.selected_asset_check_keys}
    with as_failure():
        project = workspace.open_when_idle(context.log.info)
        published = Published(project)
        verdicts = [
            *(
                (table, verdict)
                for table, verdict in control_verdicts(project)
                if (table, verdict.name) in selected
            ),
            *(
                (i.table, invariant_verdict(i.check(published)))
                for i in INVARIANTS
                if (i.table, i.name) in selected
            ),
        ]
    yield from (check_result(table, verdict) for table, verdict in verdicts)


def check_result(asset: str, verdict: Verdict) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=verdict.name,
        passed=verdict.passed,
        description=verdict.description,
        metadata=dict(verdict.metadata),
        severity=dg.AssetCheckSeverity.ERROR if verdict.severe else dg.AssetCheckSeverity.WARN,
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
