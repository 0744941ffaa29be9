"""The catalog, and the assets that are partitioned by survey."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from pip_assets.defs import graph
from pip_assets.defs.internals.instance import InstanceDatabase
from pip_assets.defs.projection.recorder import Recorder
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.running import build, live_run
from pip_assets.defs.survey_specs import GROUP, asset_specs, check_specs
from pip_assets.engine.planning.preflight import discover
from pip_assets.engine.planning.request import MAX_WORKERS, Request
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id

FORCE_TAG = "pip_assets/force"
_SKIPPED_BELOW = (
    "Dagster skips the steps below this one. The inventories are refreshed and checked all the same; "
    "for a release, launch the job check_release or publish_release."
)
_TAG_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class BuildConfig(dg.Config):
    force: bool = Field(
        default=False, description="Rebuild clean, metadata and deflated even where they are current."
    )
    rehash: bool = Field(
        default=False, description="Hash the source's files even if size and time are unchanged."
    )
    workers: int | None = Field(
        default=None, ge=0, le=MAX_WORKERS, description="By default as in pip-assets.yml."
    )

    def request(self, tags: dict[str, str]) -> Request:
        tag = tags.get(FORCE_TAG, "false")
        if (forced := _TAG_VALUES.get(tag.strip().lower())) is None:
            raise UsageError(f"The tag {FORCE_TAG} is {tag[:40]!r}. Set it to true or false.")
        return Request(force=self.force or forced, rehash=self.rehash, workers=self.workers)


@dg.asset(name=graph.CATALOG, group_name=GROUP, code_version=graph.UNVERSIONED)
def catalog(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> dg.MaterializeResult[None]:
    """The surveys that the source lists. Materializing it registers their partitions, and builds nothing."""
    with as_failure():
        project = workspace.open()
        listed = discover(project, Request(), project.store.read())
        assert listed is not None
        recorder = Recorder(project, InstanceDatabase(context.instance))
        new = recorder.register(listed.entries)
        recorder.record(everything=True)
    for finding in listed.findings:
        context.log.warning(finding.message)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(graph.CATALOG_VERSION),
        metadata={"surveys": len(listed.entries), "new": new, "still_copying": len(listed.waiting)},
    )


def definitions() -> dg.Definitions:
    # One step for all stages: with one each, a single failure would skip every partition below it.
    @dg.multi_asset(
        specs=asset_specs(),
        check_specs=check_specs(),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        pool=STORE_POOL,
    )
    def surveys(
        context: dg.AssetExecutionContext, config: BuildConfig, workspace: WorkspaceResource
    ) -> Iterator[dg.MaterializeResult[None]]:
        step = context.op_execution_context
        with as_failure():
            if not (step.has_partition_key or step.has_partition_key_range):
                raise UsageError("No survey was chosen. Materialize `catalog`, then name a partition.")
            if strange := [key for key in step.partition_keys if not is_survey_id(key)]:
                raise UsageError(
                    f"The partition {strange[0][:80]!r} is not a survey_id such as {ID_EXAMPLE}. Delete it; "
                    "materializing `catalog` registers the surveys."
                )
            request = config.request(dict(context.run.tags))
        live = live_run(
            step, step.partition_keys, (key.to_user_string() for key in context.selected_asset_keys)
        )
        live.checked_assets = frozenset(
            k.asset_key.to_user_string() for k in context.selected_asset_check_keys
        )
        if len(step.get_step_execution_context().execution_plan.step_keys_to_execute) > 1:
            context.log.warning(_SKIPPED_BELOW)
        build(step, workspace, live, request)
        # An output would mark the whole range with one data version. Each partition has its event by now.
        yield from ()

    return dg.Definitions(assets=[catalog, surveys])
