"""Releases. The candidate is an asset, with the gates as its checks. Freezing and promoting are jobs.

A release's name can be used only once, so its assets are external: "Materialize all" cannot reach them.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from pip_assets.defs import history
from pip_assets.defs.catch_up import home_lock
from pip_assets.defs.checks import Check
from pip_assets.defs.graph import CANDIDATE, FROZEN, PROMOTED, StepAsset
from pip_assets.defs.inventory_events import INVENTORIES
from pip_assets.defs.release_events import NO_TOTALS, last_frozen, release_events
from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.engine.step import Key
from pip_assets.model.release_check import GATES, GateFinding, ReleaseCheck
from pip_assets.model.wording import some_of
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets.release.frozen.folder import ReleaseFolder

GROUP = "release"
_NAME_CHECK, _NAME_CLAIM = "name_is_free", "No release of this name has been frozen."
_CHECK_JOB = "check_release"
_FINDINGS_SHOWN = 20
_AFTER = {"after": dg.In(dg.Nothing)}


class FreezeConfig(dg.Config):
    stata: bool | None = Field(default=None, description="Add Stata files; by default as in pip-assets.yml.")


class PromoteConfig(dg.Config):
    name: str | None = Field(default=None, description="An earlier release, to roll back to it.")


def release_candidate(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.MaterializeResult[None]]:
    """The configured release before it is frozen: a report for its reviewer, and a check for each gate."""
    with as_failure():
        report, check = workspace.open_when_idle(context.log.info).check_and_report()
    is_asked = context.run.job_name == _CHECK_JOB  # A closed gate should not fail "Materialize all".
    checks = _gate_checks(check, "ERROR" if is_asked else "WARN")
    yield dg.MaterializeResult(
        metadata=_candidate_metadata(report, check), check_results=[each.result(CANDIDATE) for each in checks]
    )
    if is_asked:
        _require_passed(report, check, checks)


@dg.op
def check_gates(context: dg.OpExecutionContext, workspace: WorkspaceResource) -> None:
    """Materializes the candidate, and fails if a gate blocks it."""
    with as_failure():
        report, check = workspace.open_when_idle(context.log.info).check_and_report()
    context.log_event(dg.AssetMaterialization(CANDIDATE, metadata=_candidate_metadata(report, check)))
    checks, candidate = (
        _gate_checks(check, "ERROR"),
        history.last_materialization(context.instance, CANDIDATE),
    )
    for each in checks:
        context.instance.report_runless_asset_event(each.evaluation(CANDIDATE, None, candidate))
    _require_passed(report, check, checks)


# These two ops are named after their assets, which is what a run's config calls them.
@dg.op(ins=_AFTER, out=dg.Out(dg.Nothing))
def frozen_release(
    context: dg.OpExecutionContext, config: FreezeConfig, workspace: WorkspaceResource
) -> Iterator[Any]:
    """Passes the gates, writes the release, and tests it against the contract."""
    with as_failure():
        workspace.open_when_idle(context.log.info).freeze_release(stata=config.stata)
    yield from _events(context, workspace)


@dg.op(ins=_AFTER, out=dg.Out(dg.Nothing))
def promoted_release(
    context: dg.OpExecutionContext, config: PromoteConfig, workspace: WorkspaceResource
) -> Iterator[Any]:
    """Moves latest.txt, if the contract holds."""
    with as_failure():
        workspace.open().promote_release(config.name)
    yield from _events(context, workspace)


@dg.job
def publish_release() -> None:
    """Check, freeze, test and promote the configured release."""
    promoted_release(frozen_release(check_gates()))


@dg.job
def freeze_release() -> None:
    """Check, freeze and test the configured release, without promoting it."""
    frozen_release(check_gates())


@dg.job
def promote_release() -> None:
    """Promote the configured release, or roll back to the one that the config names."""
    promoted_release()


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(clause, asset=FROZEN, description=claim, blocking=True)
        for clause, claim in CLAUSES.items()
    ]
)
def release_contract(workspace: WorkspaceResource) -> Iterator[dg.AssetCheckResult]:
    """Tests the release that was frozen last."""
    with as_failure():
        opened = workspace.open()
        contract = opened.test_release(last_frozen(ReleaseFolder(opened.project())))
    found = {finding.code: finding for finding in contract.findings}
    for clause, claim in CLAUSES.items():
        # Without a manifest no other clause is tried, and with one only `totals` may be left out.
        finding = found.get(clause, contract.findings[0])
        passed = finding.severity == "success"
        words = NO_TOTALS if passed and clause not in found else finding.message or claim
        yield Check(clause, passed, words).result(FROZEN)


def _events(context: dg.OpExecutionContext, workspace: WorkspaceResource) -> Iterator[Any]:
    with home_lock(context.instance.root_directory):
        yield from release_events(context.instance, workspace.open().project())
    yield dg.Output(None)


def _candidate_metadata(report: Path, check: ReleaseCheck) -> dict[str, Any]:
    return {
        "release": check.release,
        "can_go": check.passed and not check.name_taken,
        "outputs": len(check.included),
        "withheld": len(check.withheld),
        "report": report,
    }


def _gate_checks(check: ReleaseCheck, severity: str) -> list[Check]:
    checks = []
    for gate in check.gates:
        blockers = [_with_next_steps(finding) for finding in check.blocking if finding.gate == gate.gate]
        description = "\n".join([gate.statement, some_of(blockers, _FINDINGS_SHOWN, "\n")]).strip()
        counts = {"blocking": gate.blocking, "waived": gate.waived, "warnings": gate.warnings}
        checks.append(Check(gate.gate, gate.passed, description, counts, severity))
    taken = (
        f"The name {check.release} has been used, and a name is never used again. "
        "Set another `release` date in pip-assets.yml."
    )
    return [
        *checks,
        Check(_NAME_CHECK, not check.name_taken, taken if check.name_taken else _NAME_CLAIM, {}, severity),
    ]


def _with_next_steps(finding: GateFinding) -> str:
    return "\n".join([f"- {finding.message}", *(f"    {command}" for command in finding.remedies)])


def _require_passed(report: Path, check: ReleaseCheck, checks: list[Check]) -> None:
    if found := "\n\n".join(f"{each.name}: {each.description}" for each in checks if not each.passed):
        description = f"Release {check.release} cannot go. The report has the details.\n\n{found}"
        raise dg.Failure(description, {"report": report}, allow_retries=False)


def definitions(assets: Sequence[StepAsset]) -> dg.Definitions:
    # The world's figures can move while no inventory does.
    world = [asset.name for asset in assets if asset.scope is Key.NOTHING]
    candidate = dg.asset(
        release_candidate,
        deps=[*INVENTORIES, *world],
        group_name=GROUP,
        code_version="1",
        kinds={"html"},
        check_specs=[
            dg.AssetCheckSpec(gate, asset=CANDIDATE, description=claim, blocking=True)
            for gate, claim in {**GATES, _NAME_CHECK: _NAME_CLAIM}.items()
        ],
    )
    frozen = dg.AssetSpec(
        FROZEN,
        deps=[CANDIDATE],
        group_name=GROUP,
        kinds={"parquet"},
        description="The release's folder. The job publish_release or freeze_release makes it.",
    )
    promoted = dg.AssetSpec(
        PROMOTED,
        deps=[FROZEN],
        group_name=GROUP,
        description="latest.txt, which names the live release. publish_release or promote_release moves it.",
    )
    jobs = [
        dg.define_asset_job(_CHECK_JOB, [CANDIDATE], description="Run the gates, and write the report."),
        dg.define_asset_job(
            "test_release", dg.AssetSelection.checks_for_assets(FROZEN), description="Run the contract."
        ),
    ]
    return dg.Definitions(
        assets=[candidate, frozen, promoted],
        asset_checks=[release_contract],
        jobs=[*jobs, publish_release, freeze_release, promote_release],
    )
