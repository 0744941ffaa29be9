"""Dagster's GraphQL API and its backfills in this process, which starts in a second and not in a minute."""

import logging
import sys
from contextlib import contextmanager

import dagster as dg
import pytest
from dagster._core.instance.ref import InstanceRef
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceLoadTarget
from dagster._daemon.backfill import execute_backfill_iteration
from dagster_graphql.test.utils import execute_dagster_graphql

from pip_assets_tests.defs.served import LOCATION, Api

_AT_ONCE = {
    "run_coordinator": {"module": "dagster._core.run_coordinator", "class": "DefaultRunCoordinator"},
    "run_launcher": {
        "module": "dagster._core.launcher.sync_in_memory_run_launcher",
        "class": "SyncInMemoryRunLauncher",
    },
}


class _OurDefinitions(WorkspaceLoadTarget):
    def create_origins(self):
        target = LoadableTargetOrigin(executable_path=sys.executable, module_name=LOCATION)
        return [InProcessCodeLocationOrigin(target, location_name=LOCATION)]


class _LocalApi(Api):
    def __init__(self, context):
        self._context = context

    def _send(self, query, variables):
        with self._context.create_request_context() as request:
            result = execute_dagster_graphql(request, query, variables)
        return {"data": result.data, "errors": result.errors}

    def backfill_outcome(self, backfill_id):
        """Does the daemon's part."""
        for _ in range(20):
            assert not any(execute_backfill_iteration(self._context, logging.getLogger("backfills")))
            if (status := self.backfill_status(backfill_id)) != "REQUESTED":
                return status
        raise AssertionError("The backfill does not end.")


@contextmanager
def local_api(site):
    home = InstanceRef.from_dir(site.instance.root_directory, overrides=_AT_ONCE)
    with pytest.MonkeyPatch.context() as patch, dg.DagsterInstance.from_ref(home) as instance:
        patch.setenv("PIP_ASSETS_WORKSPACE", str(site.builder.root))
        with WorkspaceProcessContext(instance, _OurDefinitions()) as context:
            yield _LocalApi(context)
