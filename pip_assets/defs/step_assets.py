"""The catalog, and an asset for each step in the list."""

import warnings
from collections.abc import Iterable, Sequence
from inspect import cleandoc

import dagster as dg

from pip_assets.code_versions.hashing import CodeVersions, code_versions
from pip_assets.defs import graph
from pip_assets.defs.internals.instance import database_of, outputs_without_events
from pip_assets.defs.inventories import column_schema
from pip_assets.defs.recording import stale_list
from pip_assets.defs.recording.active_run import ActiveRun
from pip_assets.defs.recording.checks import checks_of
from pip_assets.defs.recording.recorder import Recorder
from pip_assets.defs.resources import NO_VALUE, STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.running import BuildConfig, build
from pip_assets.engine.step import Key
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id
from pip_assets.model.wording import visible
from pip_assets.steps import STEPS
from pip_assets.store.artifacts import extension_of

PARTITIONS = {scope: dg.DynamicPartitionsDefinition(name=scope.value) for scope in (Key.SURVEY, Key.COUNTRY)}
_GROUPS = {Key.SURVEY: "surveys", Key.COUNTRY: "countries", Key.NOTHING: "world"}  # Also the ops' names.
_TABLE_ROWS = {
    graph.FRAMEWORK: (
        "The survey's rows of the price framework (PFW), as far as cleaning reads them: welfare type and "
        "column, years, coverage and data levels. Materialize it to look for edits; that builds nothing."
    ),
    graph.AUXILIARY: (
        "The survey's own CPI, PPP, population, GDP, consumption and grouped means. An edit to another "
        "survey's rows leaves it as it is. Materialize it to look for edits; that builds nothing."
    ),
}
_CHOSEN_PARTITIONS = {"dagster/backfill", "dagster/partition", "dagster/asset_partition_range_start"}
_OF_TABLES = "It is a file of the auxiliary folder. An edit makes stale only what uses the edited cells."


@dg.asset(name=graph.CATALOG, group_name=_GROUPS[Key.SURVEY], code_version=graph.UNVERSIONED)
def catalog(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> dg.MaterializeResult[None]:
    """The surveys that the source lists. Materializing it registers their partitions, and builds nothing."""
    with as_failure():
        listed = workspace.open().catalog()
        new = register(context.instance, listed.entries)
        Recorder(workspace.open().project(), database_of(context.instance)).catch_up(listed)
    for finding in listed.findings:
        context.log.warning(visible(finding.message))
    return dg.MaterializeResult(
        data_version=dg.DataVersion(graph.CATALOG_VERSION),
        metadata={"surveys": len(listed.entries), "new": new, "still_copying": len(listed.waiting)},
    )


@dg.asset(
    name=graph.STALE,
    deps=graph.STALE_LIST.parents,
    group_name=_GROUPS[Key.SURVEY],
    code_version=graph.UNVERSIONED,
    check_specs=[dg.AssetCheckSpec(stale_list.CHECK, asset=graph.STALE, description=stale_list.CLAIM)],
    dagster_type=NO_VALUE,
    pool=STORE_POOL,
)
def stale_surveys(  # type: ignore[no-untyped-def]
    context: dg.AssetExecutionContext, config: BuildConfig, workspace: WorkspaceResource
):
    """What is out of date, with each changed input's old and new value. Materializing it rebuilds just that.

    In a run or a backfill of chosen partitions, it only lists.
    """
    op, run = context.op_execution_context, ActiveRun(set(), [graph.STALE], is_planned=False)
    if _CHOSEN_PARTITIONS.isdisjoint(context.run.tags):
        with as_failure():
            project = workspace.open_when_idle(context.log.info).project()
            _ = project.auxiliary  # So that a table which cannot be read fails the run.
            found = Recorder(project, database_of(context.instance)).look(project.store.read())
        run.keys = {key for key in (*found.work, *found.retiring) if key and is_survey_id(key)}
        # A revised table can be worked through while the source is down.
        stages = {node.stage for nodes in found.work.values() for node in nodes}
        needs_source = "acquire" in stages or not found.retiring.keys() <= found.in_source
        run.assets = [*graph.built_assets(needs_source), graph.STALE]
    yield from build(op, config, workspace, run, Key.SURVEY)
    yield from outputs_without_events(op, [graph.STALE])


def register(instance: dg.DagsterInstance, survey_ids: Iterable[str]) -> int:
    """Returns how many were new. Sorted, since a ranged run follows the order of registration."""
    new = sorted(set(survey_ids).difference(instance.get_dynamic_partitions(Key.SURVEY.value)))
    instance.add_dynamic_partitions(Key.SURVEY.value, new)
    return len(new)


def _spec(asset: graph.Asset, code: CodeVersions) -> dg.AssetSpec:
    step, surveys = asset.step, {each.name for each in graph.assets_of(Key.SURVEY)}
    # By default Dagster would look for a survey with the country's name.
    mappings = dict.fromkeys(surveys if asset.scope is Key.COUNTRY else (), dg.AllPartitionMapping())
    return dg.AssetSpec(
        asset.name,
        deps=[dg.AssetDep(parent, partition_mapping=mappings.get(parent)) for parent in asset.parents],
        group_name=_GROUPS[asset.scope],
        description=cleandoc(step.__doc__ or "") if step else _TABLE_ROWS[asset.name],
        code_version=asset.code_version(code),
        partitions_def=PARTITIONS.get(asset.scope),
        skippable=True,
        kinds={extension_of(step.stores).replace("dta", "stata")} if step and step.stores else None,
        metadata=column_schema(step.fields) if step and step.fields else {},
    )


def _assets(scope: Key, assets: Sequence[graph.Asset]) -> dg.AssetsDefinition:
    """One op for all the steps of a scope: with one each, a failure would skip every partition below it."""
    code, partitions = code_versions(STEPS), PARTITIONS.get(scope)
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # Of partitioned checks.
        checks = [
            dg.AssetCheckSpec(
                check.name, asset=a.name, description=check.description, partitions_def=partitions
            )
            for a in assets
            for check in checks_of(a)
        ]

    @dg.multi_asset(
        name=_GROUPS[scope],
        specs=[_spec(asset, code) for asset in assets],
        check_specs=checks,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run() if partitions else None,
        pool=STORE_POOL,
    )
    def steps(  # type: ignore[no-untyped-def]  # Dagster would read an annotation as the outputs' types.
        context: dg.AssetExecutionContext, config: BuildConfig, workspace: WorkspaceResource
    ):
        op = context.op_execution_context
        with as_failure():
            run = ActiveRun(
                _keys(op, scope),
                {key.to_user_string() for key in context.selected_asset_keys},
                {(key.asset_key.to_user_string(), key.name) for key in context.selected_asset_check_keys},
            )
        # Not as MaterializeResult, which would give every partition of a range the same data version.
        yield from build(op, config, workspace, run, scope)
        yield from outputs_without_events(op, [asset.name for asset in assets if asset.name in run.assets])

    return steps


def _keys(op: dg.OpExecutionContext, scope: Key) -> set[str | None]:
    if scope is Key.NOTHING:
        return {None}
    if not (op.has_partition_key or op.has_partition_key_range):
        raise UsageError(f"No {scope.value} was chosen. Materialize `catalog`, then name a partition.")
    if scope is Key.SURVEY and (strange := [key for key in op.partition_keys if not is_survey_id(key)]):
        raise UsageError(
            f"The partition {strange[0][:80]!r} is not a survey_id such as {ID_EXAMPLE}. Delete it; "
            "materializing `catalog` registers the surveys."
        )
    return set(op.partition_keys)


def definitions(assets: Sequence[graph.Asset] = graph.ASSETS) -> dg.Definitions:
    tables = [
        dg.AssetSpec(name, description=f"{text} {_OF_TABLES}", group_name="tables")
        for name, text in graph.TABLES.items()
        if any(name in asset.parents for asset in assets)
    ]
    by_scope = {scope: [asset for asset in assets if asset.scope is scope] for scope in graph.SCOPES}
    return dg.Definitions(
        assets=[catalog, stale_surveys, *tables, *(_assets(s, own) for s, own in by_scope.items() if own)]
    )
