"""Dagster's entry point. It loads without a workspace. With one, steps that it disables get no asset."""

import warnings

import dagster as dg

from pip_assets.defs import graph, inventories, releases, sensors, step_assets
from pip_assets.defs.io_manager import STORE_IO_MANAGER, store_io_manager
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.engine.step import Key
from pip_assets.model.errors import PipAssetsError

# Dagster sets this parameter itself when it loads a sensor, and then warns of it.
warnings.filterwarnings("ignore", "Parameter `owners`", dg.BetaWarning)

# For assets of your own that have a partition for each survey or country.
SURVEYS, COUNTRIES = graph.PARTITIONS[Key.SURVEY], graph.PARTITIONS[Key.COUNTRY]


def build_definitions(workspace: WorkspaceResource | None = None) -> dg.Definitions:
    """Merge these with your own to add assets."""
    workspace = workspace or WorkspaceResource()
    shared = dg.Definitions(
        resources={"workspace": workspace, STORE_IO_MANAGER: store_io_manager},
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


def _assets_of(workspace: WorkspaceResource) -> tuple[graph.StepAsset, ...]:
    try:
        steps = workspace.open().project().steps
    except PipAssetsError:  # A run or a sensor's tick says what is wrong.
        return graph.ASSETS
    return tuple(asset for asset in graph.ASSETS if asset.scope is Key.SURVEY or asset.step in steps)


defs = build_definitions()
