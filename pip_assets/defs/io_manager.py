"""Loads our assets from the store as DataFrames, for assets of your own."""

import warnings
from typing import Any

import dagster as dg
import pandas as pd

from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.defs.results import Results
from pip_assets.inventories.invariants import table_copies
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import visible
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


def _rows_with(frame: pd.DataFrame, column: str, values: list[str]) -> pd.DataFrame:
    return frame[frame[column].isin(values)].reset_index(drop=True)
