"""A release's three steps, with the gates and the consumer contract as their blocking checks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import graph
from pip_assets.defs.events import Check
from pip_assets.defs.graph import CANDIDATE, FROZEN, PROMOTED
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.internals.instance import database_of, outputs_without_events
from pip_assets.defs.inventories import check_result
from pip_assets.defs.recording import releases
from pip_assets.defs.recording.partition import Partition
from pip_assets.defs.recording.recorder import Recorder
from pip_assets.defs.recording.shown import Shown
from pip_assets.defs.resources import NO_VALUE, WorkspaceResource, as_failure
from pip_assets.defs.running import chosen_assets, dagster_event
from pip_assets.engine.step import Key
from pip_assets.model.release_check import GATES, GateFinding, GateSummary, ReleaseCheck
from pip_assets.model.wording import some_of
from pip_assets.release.freeze import freeze
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.gates.candidate import release_name
from pip_assets.release.publishing import promote

GROUP = "release"
NAME_CHECK, _NAME_CLAIM = "name_is_free", "No release of this name has been frozen."
_JOBS = _CHECK_JOB, _TEST_JOB, _PUBLISH_JOB = "check_release", "test_release", "publish_release"
_FINDINGS_SHOWN = 20
_LEFT_ALONE = f"It was left as it is. To change it, materialize it alone or launch the job {_PUBLISH_JOB}."


class FreezeConfig(dg.Config):
    stata: bool | None = Field(default=None, description="Add Stata files; by default as in pip-assets.yml.")


class PromoteConfig(dg.Config):
    name: str | None = Field(default=None, description="An earlier release, to roll back to it.")


def release_candidate(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.MaterializeResult[None]]:
    """The configured release before it is frozen: a report for its reviewer, and a check for each gate."""
    with _sparing_the_live_release(context, workspace):
        opened, database = workspace.open_when_idle(context.log.info), database_of(context.instance)
        Recorder(project := opened.project(), database).record()
        version = releases.gates_version(project, project.store.read(), EventLog(database))
        report, check = opened.check_and_report()
        is_asked = _is_asked(context)
        # A warning stops nothing, and in "Materialize all" there is nothing to stop.
        severity = "ERROR" if is_asked else "WARN"
        checks = [*(_gate_check(gate, check, severity) for gate in check.gates), _name_check(check, severity)]
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(graph.FIXED_VERSIONS[CANDIDATE]),
            metadata={
                "release": check.release,
                "can_go": check.passed and not check.name_taken,
                "outputs": len(check.included),
                "withheld": len(check.withheld),
                "report": report,
                "version_id": version,
            },
            check_results=[check_result(CANDIDATE, each) for each in checks],
        )
        if is_asked and (failed := [each for each in checks if not each.passed]):
            found = "\n\n".join(f"{each.name}: {each.description}" for each in failed)
            description = f"Release {check.release} cannot go. The report has the details.\n\n{found}"
            raise dg.Failure(description, {"report": report}, allow_retries=False)
        Recorder(project, database).show_releases(project.store.read())


def _gate_check(gate: GateSummary, check: ReleaseCheck, severity: str) -> Check:
    blockers = [_with_next_steps(finding) for finding in check.blocking if finding.gate == gate.gate]
    description = "\n".join([gate.statement, some_of(blockers, _FINDINGS_SHOWN, "\n")]).strip()
    counts = {"blocking": gate.blocking, "waived": gate.waived, "warnings": gate.warnings}
    return Check(gate.gate, gate.passed, description, counts, severity)


def _with_next_steps(finding: GateFinding) -> str:
    return "\n".join([f"- {finding.message}", *(f"    {command}" for command in finding.remedies)])


def _name_check(check: ReleaseCheck, severity: str) -> Check:
    taken = (
        f"The name {check.release} has been used, and a name is never used again. "
        "Set another `release` date in pip-assets.yml."
    )
    return Check(NAME_CHECK, not check.name_taken, taken if check.name_taken else _NAME_CLAIM, {}, severity)


@dg.asset(
    name=FROZEN,
    deps=[CANDIDATE],
    group_name=GROUP,
    code_version=graph.UNVERSIONED,
    kinds={"parquet"},
    dagster_type=NO_VALUE,
)
def frozen_release(  # type: ignore[no-untyped-def]  # Dagster would read an annotation as the output's type.
    context: dg.AssetExecutionContext, config: FreezeConfig, workspace: WorkspaceResource
):
    """The release's folder, written whole once the gates pass. Its name can never be used again."""
    with _sparing_the_live_release(context, workspace):
        if _is_asked(context):
            freeze(workspace.open_when_idle(context.log.info).project(), stata=config.stata)
        yield from _result(context, workspace, releases.frozen(workspace.open().project()))


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(clause, asset=FROZEN, description=claim, blocking=True)
        for clause, claim in CLAUSES.items()
    ]
)
def release_contract(
    context: dg.AssetCheckExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.AssetCheckResult]:
    with as_failure():
        shown = releases.frozen(workspace.open().project())
        if shown.status == "skipped" and not _is_asked(context):
            yield from (check_result(FROZEN, Check(clause, True, shown.description)) for clause in CLAUSES)
            return
        contract = workspace.open().test_release(shown.metadata.get("release"))
    found = {finding.code: finding for finding in contract.findings}
    for clause, claim in CLAUSES.items():
        # Without a manifest no other clause is tried, and with one only `totals` may be left out.
        finding = found.get(clause, contract.findings[0])
        yield check_result(FROZEN, Check(clause, finding.severity == "success", finding.message or claim))


@dg.asset(
    name=PROMOTED, deps=[FROZEN], group_name=GROUP, code_version=graph.UNVERSIONED, dagster_type=NO_VALUE
)
def promoted_release(  # type: ignore[no-untyped-def]
    context: dg.AssetExecutionContext, config: PromoteConfig, workspace: WorkspaceResource
):
    """latest.txt, which names the release that consumers read. It moves only if the contract holds."""
    with _sparing_the_live_release(context, workspace):
        if _is_asked(context):
            folder = ReleaseFolder(project := workspace.open().project())
            promote(project, folder.folder(config.name or release_name(project)))
        yield from _result(context, workspace, releases.promoted(workspace.open().project()))


def _result(context: dg.AssetExecutionContext, workspace: WorkspaceResource, now: Partition) -> Iterator[Any]:
    """Also of a run that changed nothing, since a backfill fails unless each asset has an event."""
    if now.status == "failed":
        raise dg.Failure(now.description, allow_retries=False)
    if not _is_asked(context):
        context.log.info(f"{now.description} {_LEFT_ALONE}")
    project, database = workspace.open().project(), database_of(context.instance)
    shown = Shown(EventLog(database), project.store, graph.RELEASES.values(), [None])
    yield from map(dagster_event, shown.events_for(now, repeat=True))
    yield from outputs_without_events(context.op_execution_context, [now.asset.name])
    if now.asset.name == FROZEN:  # Or a live release would look stale beside the new one.
        Recorder(project, database).show_releases(project.store.read())


def _is_asked(context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext) -> bool:
    """Whether the run is meant to make a release.

    "Materialize all" and "Materialize unsynced" take these assets along, and one click should not spend a
    release's name. So in the UI it takes a job, or one asset alone.
    """
    run, chosen = context.run, chosen_assets(context.op_execution_context)
    if "dagster/backfill" in run.tags or not chosen <= graph.RELEASES.keys():
        return False
    return run.job_name in _JOBS or len(chosen) <= 1 or "dagster/from_ui" not in run.tags


@contextmanager
def _sparing_the_live_release(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource
) -> Iterator[None]:
    """A failed run turns red all that it had planned, though a release that is frozen or live is unharmed."""
    try:
        with as_failure():
            yield
    except dg.Failure:
        with as_failure():
            project = workspace.open().project()
            recorder = Recorder(project, database_of(context.instance))
            recorder.show_releases(
                project.store.read(), chosen_assets(context.op_execution_context), context.run.run_id
            )
        raise


def definitions(assets: Sequence[graph.Asset] = graph.ASSETS) -> dg.Definitions:
    # The world's figures can move while no inventory does.
    world = [asset.name for asset in assets if asset.scope is Key.NOTHING]
    candidate = dg.asset(
        release_candidate,
        deps=[*graph.RELEASES[CANDIDATE].parents, *world],
        group_name=GROUP,
        code_version=graph.UNVERSIONED,
        kinds={"html"},
        check_specs=[
            dg.AssetCheckSpec(gate, asset=CANDIDATE, description=claim, blocking=True)
            for gate, claim in {**GATES, NAME_CHECK: _NAME_CLAIM}.items()
        ],
    )
    jobs = [
        dg.define_asset_job(_CHECK_JOB, [CANDIDATE], description="Run the gates, and write the report."),
        dg.define_asset_job(
            _TEST_JOB, dg.AssetSelection.checks_for_assets(FROZEN), description="Run the contract."
        ),
        dg.define_asset_job(
            _PUBLISH_JOB, dg.AssetSelection.groups(GROUP), description="Check, freeze, test and promote."
        ),
    ]
    return dg.Definitions(
        assets=[candidate, frozen_release, promoted_release],
        asset_checks=[release_contract],
        jobs=jobs,
    )
