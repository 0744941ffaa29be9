"""Dagster's entry point. Loading it needs no workspace; runs and sensors open one when they start."""

import warnings

import dagster as dg

from pip_assets.defs import inventories, releases, sensors, step_assets
from pip_assets.defs.resources import WorkspaceResource

# Dagster sets this parameter itself when it loads a sensor, and then warns of it.
warnings.filterwarnings("ignore", "Parameter `owners`", dg.BetaWarning)

# Each has a `definitions()` that returns its own assets, checks, jobs and sensors.
_PARTS = (step_assets, inventories, releases, sensors)


def build_definitions(workspace: WorkspaceResource | None = None) -> dg.Definitions:
    shared = dg.Definitions(
        resources={"workspace": workspace or WorkspaceResource()},
        # The engine has its own workers, and a process for each step would cost seconds.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(shared, *(part.definitions() for part in _PARTS))


defs = build_definitions()
