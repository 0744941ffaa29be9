"""Dagster's entry point. Loading it needs no workspace, but one that is found decides which assets show."""

import warnings

import dagster as dg

from pip_assets.defs import graph, inventories, releases, sensors, step_assets
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.model.errors import PipAssetsError

# Dagster sets this parameter itself when it loads a sensor, and then warns of it.
warnings.filterwarnings("ignore", "Parameter `owners`", dg.BetaWarning)


def build_definitions(workspace: WorkspaceResource | None = None) -> dg.Definitions:
    workspace = workspace or WorkspaceResource()
    shared = dg.Definitions(
        resources={"workspace": workspace},
        # The engine has its own workers, and a process for each step would cost seconds.
        executor=dg.in_process_executor,
    )
    assets = _assets_of(workspace)
    return dg.Definitions.merge(
        shared,
        step_assets.definitions(assets),
        inventories.definitions(),
        releases.definitions(assets),
        sensors.definitions(),
    )


def _assets_of(workspace: WorkspaceResource) -> tuple[graph.Asset, ...]:
    try:
        steps = workspace.open().project().steps
    except PipAssetsError:  # A run or a sensor's tick says what is wrong.
        return graph.ASSETS
    return tuple(asset for asset in graph.ASSETS if asset.is_shown_with(steps))


defs = build_definitions()
