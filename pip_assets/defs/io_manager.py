"""Loads our assets from the store as DataFrames, for assets of your own."""

import warnings
from typing import Any

import dagster as dg
import pandas as pd

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.defs.graph import BY_STEP, STALE_SURVEYS
from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.defs.results import Results
from pip_assets.estimates.query import query_of
from pip_assets.inventories.invariants import table_copies
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.wording import some_of, visible
from pip_assets.surveys.project import Project
from pip_assets.workspace import Workspace

STORE_IO_MANAGER = "store"


class StoreIOManager(dg.IOManager):
    def __init__(self, workspace: WorkspaceResource) -> None:
        self._workspace = workspace

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """The engine has stored it already, and is the store's only writer."""

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        keys = list(context.asset_partition_keys) if context.has_asset_partitions else []
        with (
            as_failure(),
            warnings.catch_warnings(record=True, action="always", category=UserWarning) as told,
        ):
            frame = _load(self._workspace.open(), context.asset_key.to_user_string(), keys)
        for warning in told:  # Such as the surveys that are left out.
            context.log.warning(visible(str(warning.message)))
        return frame


@dg.io_manager(required_resource_keys={"workspace"})
def store_io_manager(context: dg.InitResourceContext) -> StoreIOManager:
    return StoreIOManager(context.resources.workspace)


def _load(workspace: Workspace, asset: str, keys: list[str]) -> pd.DataFrame:
    """One partition that is not built is an error. Of several, the table has those that are."""
    project = workspace.project()
    for name, copy in table_copies(project).items():
        if name == asset:
            inventory: pd.DataFrame = copy.build(project.store.read()).to_pandas()
            return inventory
    if asset == "estimates":
        _require_stored_estimates(project, keys)
    match asset, keys:
        case "deflated", [survey_id]:
            pip_ids = Results(project, project.store.read()).outputs_of(survey_id) or [survey_id]
            return pd.concat(
                [workspace.load(name).assign(pip_id=name) for name in pip_ids], ignore_index=True
            )
        case "deflated", _:
            raise UsageError(
                f"deflated is loaded one survey at a time, and {len(keys):,} were asked for. Give your asset "
                "`partitions_def=SURVEYS`, and no backfill policy."
            )
        case "estimates", [survey_id]:
            return workspace.estimates(survey_id)
        case "estimates", _:
            return _rows_with(workspace.estimates(), "survey_id", keys)
        case "lineup", [country]:
            return workspace.lineup(country)
        case "lineup", _:
            return _rows_with(workspace.lineup(), "country_code", keys)
        case "totals", _:
            return workspace.totals()
    raise UsageError(
        f"{asset} cannot be loaded as a DataFrame. Name it in `deps`, or take deflated, estimates, lineup, "
        "totals or an inventory."
    )


def _require_stored_estimates(project: Project, surveys: list[str]) -> None:
    """`Workspace.estimates` would compute any others, and those are not what Dagster has recorded."""
    state = project.store.read()
    results, snapshot = Results(project, state), StoreSnapshot("current", project, state)
    for (_, key), problem in results.failures.items():
        if [key] == surveys:
            raise NotBuiltError(problem.message)
    query = query_of(project.settings)
    stale = {
        output.survey_id
        for output in snapshot.outputs.values()
        if output.survey_id in surveys and snapshot.stored_estimates(output, query) is None
    } & results.built(BY_STEP["estimates"]).keys()
    if stale:
        raise NotBuiltError(
            f"The estimates of {some_of(sorted(stale), 3)} are out of date. Materialize {STALE_SURVEYS}."
        )


def _rows_with(frame: pd.DataFrame, column: str, values: list[str]) -> pd.DataFrame:
    return frame[frame[column].isin(values)].reset_index(drop=True)
