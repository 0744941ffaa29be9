"""The catalog, the list of stale surveys, and for each step an asset and its observed inputs."""

import warnings
from collections.abc import Iterator, Sequence
from inspect import cleandoc
from typing import Any

import dagster as dg

from pip_assets.code_versions.hashing import code_versions
from pip_assets.defs import dead_runs, graph, history, partitions, stale_list
from pip_assets.defs.building import Build, BuildConfig
from pip_assets.defs.catch_up import catch_up, read_results
from pip_assets.defs.checks import Checks, checks_of
from pip_assets.defs.graph import PartitionKey, StepAsset
from pip_assets.defs.internals.instance import outputs_without_events
from pip_assets.defs.io_manager import STORE_IO_MANAGER
from pip_assets.defs.metadata import column_schema, inputs_metadata
from pip_assets.defs.outlook import Outlook
from pip_assets.defs.resources import STORE_POOL, WorkspaceResource, as_failure
from pip_assets.defs.results import Results
from pip_assets.defs.stale_list import StaleList
from pip_assets.engine.step import Key
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id
from pip_assets.model.nodes import digest
from pip_assets.model.wording import some_of, visible
from pip_assets.steps import STEPS
from pip_assets.store.artifacts import extension_of
from pip_assets.surveys.current import country_of

_GROUPS = {Key.SURVEY: "surveys", Key.COUNTRY: "countries", Key.NOTHING: "world"}  # Also the ops' names.
_BACKFILL_TAG = "dagster/backfill"
_PARTITION_TAGS = {"dagster/partition", "dagster/asset_partition_range_start"}
_INPUTS = {
    "acquire": "The survey's file, as the source lists it.",
    "validate": "The settings that validation uses.",
    "clean": "The survey's rows of the price framework, as far as cleaning reads them, and the recodes.",
    "metadata": "The survey's own rows of the price framework, CPI, PPP, population and national accounts.",
    "deflate": "The prices, populations and settings that deflate the survey.",
    "estimates": "The poverty lines, other settings and table cells that the survey's estimates use.",
    "lineup": "The country's estimates, decisions, national accounts and population, and the method.",
    "totals": "Every country's line-up, region, income group and population, and the method.",
}


@dg.asset(group_name=_GROUPS[Key.SURVEY], code_version="1")
def catalog(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> dg.MaterializeResult[None]:
    """The files that the source lists. Materializing it registers their partitions, and builds nothing."""
    dead_runs.note_process(context.instance, context.run.run_id)
    before = partitions.registered(context.instance, Key.SURVEY)
    with as_failure():
        listed = workspace.open().catalog()
        catch_up(context.instance, workspace.open().project(), listed)
    new = sorted(map(str, set(partitions.registered(context.instance, Key.SURVEY)).difference(before)))
    for finding in listed.findings:
        context.log.warning(visible(finding.message))
    if new and _BACKFILL_TAG in context.run.tags:
        context.log.warning(
            f"This backfill began before {some_of(new)} had a partition. If {graph.STALE_SURVEYS} still "
            "lists that afterwards, materialize it."
        )
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest({name: each.checksum for name, each in listed.entries.items()})),
        metadata={"surveys": len(listed.entries), "new": len(new), "still_copying": len(listed.waiting)},
    )


@dg.asset(
    group_name=_GROUPS[Key.SURVEY],
    code_version="1",
    check_specs=[
        dg.AssetCheckSpec(name, asset=graph.STALE_SURVEYS, description=claim)
        for name, claim in stale_list.CHECKS.items()
    ],
    pool=STORE_POOL,
)
def stale_surveys(  # type: ignore[no-untyped-def]  # Dagster would read an annotation as the output's type.
    context: dg.AssetExecutionContext, config: BuildConfig, workspace: WorkspaceResource
):
    """What is out of date, with each changed input's old and new value. Materializing it rebuilds just that.

    In a backfill it builds only the files that have no partition. In a run of chosen partitions it builds
    nothing, and refreshes the list.
    """
    instance, tags = context.instance, context.run.tags
    with as_failure():
        build = Build(context.op_execution_context, config, workspace)
        _ = build.project.auxiliary  # So that a table which cannot be read fails the run.
        listed = StaleList(instance, Outlook(read_results(instance, build.project)))
        if _BACKFILL_TAG in tags:
            yield from _build_what_has_no_partition(build, instance, listed.surveys)
        elif _PARTITION_TAGS.isdisjoint(tags):
            yield from build.refresh(listed.surveys, listed.needs_source)
        listed = StaleList(instance, (yield from build.report()))
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(listed.version),
        metadata=listed.metadata(),
        check_results=[check.result(graph.STALE_SURVEYS) for check in listed.checks()],
    )
    build.raise_for_failures()


def _build_what_has_no_partition(
    build: Build, instance: dg.DagsterInstance, surveys: list[str]
) -> Iterator[Any]:
    """The backfill's other runs cannot reach superseded files, or surveys and countries that are new."""
    surveys = sorted(set(surveys).difference(partitions.registered(instance, Key.SURVEY)))
    countries = sorted(set(map(country_of, surveys)).difference(partitions.registered(instance, Key.COUNTRY)))
    for scope, names in ((Key.SURVEY, surveys), (Key.COUNTRY, countries)):
        yield from build.run(
            [asset.step.name for asset in graph.assets_of(scope)], scope, names, may_force=False
        )


def _steps(scope: Key, assets: Sequence[StepAsset]) -> dg.AssetsDefinition:
    """One op for all the steps of a scope: with one each, a failure would skip every partition below it."""
    partitions_def = graph.PARTITIONS.get(scope)
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # Of partitioned checks.
        checks = [
            dg.AssetCheckSpec(name, asset=asset.name, description=claim, partitions_def=partitions_def)
            for asset in assets
            for name, claim in checks_of(asset)
        ]

    @dg.multi_asset(
        name=_GROUPS[scope],
        specs=list(map(_spec, assets)),
        check_specs=checks,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run() if partitions_def else None,
        pool=STORE_POOL,
    )
    def steps(  # type: ignore[no-untyped-def]
        context: dg.AssetExecutionContext, config: BuildConfig, workspace: WorkspaceResource
    ):
        op = context.op_execution_context
        chosen = [asset for asset in assets if dg.AssetKey(asset.name) in context.selected_asset_keys]
        with as_failure():
            keys = _partition_keys(op, scope)
            names = [key for key in keys if key]
            build = Build(op, config, workspace, {(asset.name, key) for asset in chosen for key in keys})
            if scope is Key.COUNTRY:  # First these countries' surveys.
                yield from build.run(_survey_stages_of_backfill(op), scope, names, may_force=False)
            yield from build.run([asset.step.name for asset in chosen], scope, names)
            outlook = yield from build.report(context.selected_asset_check_keys)
            for asset in (asset for asset in assets if asset not in chosen):
                yield from _checks_alone(context, outlook.results, asset, keys)
        build.raise_for_failures()
        yield from outputs_without_events(op, [each.name for each in chosen if build.is_complete(each.name)])

    return steps


def _spec(asset: StepAsset) -> dg.AssetSpec:
    step = asset.step
    return dg.AssetSpec(
        asset.name,
        deps=[*asset.parents, asset.inputs_name],
        group_name=_GROUPS[asset.scope],
        description=cleandoc(step.__doc__ or ""),
        code_version=asset.current_code_version(code_versions(STEPS)),
        partitions_def=graph.PARTITIONS.get(asset.scope),
        skippable=True,
        kinds={extension_of(step.stores).replace("dta", "stata")} if step.stores else None,
        metadata=column_schema(step.fields) if step.fields else {},
    ).with_io_manager_key(STORE_IO_MANAGER)


def _inputs(asset: StepAsset) -> dg.AssetSpec | dg.AssetsDefinition:
    """An external asset, which `watch_sensor` and every run observe."""
    spec = dg.AssetSpec(
        asset.inputs_name,
        deps=[
            dg.AssetDep(name, partition_mapping=dg.AllPartitionMapping()) for name in asset.parents_of_inputs
        ],
        group_name="inputs",
        description=_INPUTS.get(asset.step.name, f"The table cells and settings that {asset.name} uses."),
        partitions_def=graph.PARTITIONS.get(asset.scope),
    )
    if spec.partitions_def:
        return spec

    # Without partitions, Dagster reads the observed version only of an asset that it can observe itself.
    def observe(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> dg.ObserveResult:
        with as_failure():
            outlook = Outlook(read_results(context.instance, workspace.open().project()))
            if (inputs := outlook.inputs(asset, None)) is None:
                raise NotBuiltError(outlook.error or f"Nothing that {asset.name} reads has been built yet.")
        return dg.ObserveResult(data_version=dg.DataVersion(digest(inputs)), metadata=inputs_metadata(inputs))

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.multi_observable_source_asset(specs=[spec], name=asset.inputs_name)(observe)


def _partition_keys(op: dg.OpExecutionContext, scope: Key) -> list[PartitionKey]:
    if scope is Key.NOTHING:
        return [None]
    if not (op.has_partition_key or op.has_partition_key_range):
        raise UsageError(f"No {scope.value} was chosen. Materialize `catalog`, then name a partition.")
    if scope is Key.SURVEY and (strange := [key for key in op.partition_keys if not is_survey_id(key)]):
        raise UsageError(
            f"The partition {strange[0][:80]!r} is not a survey_id such as {ID_EXAMPLE}. Delete it; "
            "materializing `catalog` registers the surveys."
        )
    return list(op.partition_keys)


def _survey_stages_of_backfill(op: dg.OpExecutionContext) -> list[str]:
    """A backfill may start the countries' run before the surveys' run, since no edge joins them.

    So that run first builds its own countries' surveys, in the stages that the backfill was asked for.
    """
    backfill = op.instance.get_backfill(op.run.tags[_BACKFILL_TAG]) if _BACKFILL_TAG in op.run.tags else None
    chosen = (backfill and backfill.asset_selection) or ()
    return [asset.step.name for asset in graph.assets_of(Key.SURVEY) if dg.AssetKey(asset.name) in chosen]


def _checks_alone(
    context: dg.AssetExecutionContext, results: Results, asset: StepAsset, keys: list[PartitionKey]
) -> Iterator[Any]:
    """Those that were selected without their asset. They take the time to read its tables."""
    names = {
        key.name for key in context.selected_asset_check_keys if key.asset_key == dg.AssetKey(asset.name)
    }
    checks, built = Checks(results), results.built(asset)
    for key, event in history.materializations(context.instance, asset.name, keys if names else ()).items():
        for check in checks.of(built[key], read_tables=True) if key in built else ():
            if check.name in names:
                yield check.evaluation(asset.name, key, event)


def definitions(assets: Sequence[StepAsset]) -> dg.Definitions:
    tables = [
        dg.AssetSpec(name, description=f"{text} It is a file of the auxiliary folder.", group_name="tables")
        for name, text in graph.TABLES.items()
        if any(name in asset.parents_of_inputs for asset in assets)
    ]
    by_scope = {scope: [asset for asset in assets if asset.scope is scope] for scope in graph.SCOPES}
    steps = [_steps(scope, own) for scope, own in by_scope.items() if own]
    return dg.Definitions(assets=[catalog, stale_surveys, *tables, *map(_inputs, assets), *steps])
