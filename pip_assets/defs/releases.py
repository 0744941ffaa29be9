"""A release's three steps, with the gates and the consumer contract as their blocking checks."""

from collections.abc import Iterator, Sequence

import dagster as dg
from pydantic import Field

from pip_assets.defs import graph
from pip_assets.defs.events import Check
from pip_assets.defs.inventories import check_result
from pip_assets.defs.resources import WorkspaceResource, as_failure
from pip_assets.engine.step import Key
from pip_assets.model.errors import UsageError
from pip_assets.model.nodes import digest
from pip_assets.model.release_check import GATES, GateSummary, ReleaseCheck
from pip_assets.release.frozen.contract import CLAUSES

GROUP = "release"
CANDIDATE, FROZEN, PROMOTED = "release_candidate", "frozen_release", "promoted_release"
_FINDINGS_SHOWN = 20


class FreezeConfig(dg.Config):
    stata: bool | None = Field(default=None, description="Add Stata files; by default as in pip-assets.yml.")


class PromoteConfig(dg.Config):
    name: str | None = Field(default=None, description="An earlier release, to roll back to it.")


@dg.asset(
    name=CANDIDATE,
    deps=list(graph.INVENTORIES),
    group_name=GROUP,
    code_version=graph.UNVERSIONED,
    kinds={"html"},
    check_specs=[
        dg.AssetCheckSpec(gate, asset=CANDIDATE, description=claim, blocking=True)
        for gate, claim in GATES.items()
    ],
)
def release_candidate(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.MaterializeResult[None]]:
    """The configured release before it is frozen: a report for its reviewer, and a check for each gate."""
    with as_failure():
        report, check = workspace.open_when_idle(context.log.info).check_and_report()
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(digest((check.release, check.manifest_version))),
        metadata={
            "release": check.release,
            "can_go": check.passed,
            "outputs": len(check.included),
            "withheld": len(check.withheld),
            "report": report,
        },
        check_results=[check_result(CANDIDATE, _gate_check(gate, check)) for gate in check.gates],
    )


def _gate_check(gate: GateSummary, check: ReleaseCheck) -> Check:
    messages = [finding.message for finding in check.blocking if finding.gate == gate.gate]
    counts = {"blocking": gate.blocking, "waived": gate.waived, "warnings": gate.warnings}
    return Check(gate.gate, gate.passed, "\n\n".join(messages[:_FINDINGS_SHOWN]) or gate.statement, counts)


@dg.asset(name=FROZEN, deps=[CANDIDATE], group_name=GROUP, code_version=graph.UNVERSIONED, kinds={"parquet"})
def frozen_release(
    context: dg.AssetExecutionContext, config: FreezeConfig, workspace: WorkspaceResource
) -> dg.MaterializeResult[None]:
    """The release's folder, written whole once the gates pass. Its name can never be used again."""
    with as_failure():
        _refuse_in_backfill(context)
        frozen = workspace.open_when_idle(context.log.info).freeze_release(stata=config.stata)
    report = frozen.path / "public" / "report.html"
    counts = {name: getattr(frozen, name) for name in ("outputs", "records", "withheld", "waivers", "bytes")}
    return dg.MaterializeResult(
        data_version=dg.DataVersion(frozen.name),
        metadata={"release": frozen.name, "path": frozen.path, "report": report, **counts},
    )


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(clause, asset=FROZEN, description=claim, blocking=True)
        for clause, claim in CLAUSES.items()
    ]
)
def release_contract(workspace: WorkspaceResource) -> Iterator[dg.AssetCheckResult]:
    with as_failure():
        contract = workspace.open().test_release()
    found = {finding.code: finding for finding in contract.findings}
    for clause, claim in CLAUSES.items():
        # Without a manifest no other clause is tried, and with one only `totals` may be left out.
        finding = found.get(clause, contract.findings[0])
        yield check_result(FROZEN, Check(clause, finding.severity == "success", finding.message or claim))


@dg.asset(name=PROMOTED, deps=[FROZEN], group_name=GROUP, code_version=graph.UNVERSIONED)
def promoted_release(
    context: dg.AssetExecutionContext, config: PromoteConfig, workspace: WorkspaceResource
) -> dg.MaterializeResult[None]:
    """latest.txt, which names the release that consumers read. It moves only if the contract holds."""
    with as_failure():
        _refuse_in_backfill(context)
        promotion = workspace.open().promote_release(config.name or None)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(promotion.name),
        metadata={"release": promotion.name, "replaced": promotion.replaced or "none"},
    )


def _refuse_in_backfill(context: dg.AssetExecutionContext) -> None:
    """The UI's "Materialize all" is a backfill, and one click should not spend a release's name."""
    if "dagster/backfill" in context.run.tags:
        raise UsageError("A backfill neither freezes nor promotes a release. Launch the job publish_release.")


def definitions(assets: Sequence[graph.Asset] = graph.ASSETS) -> dg.Definitions:
    # The world's figures can move while no inventory does.
    world = [asset.name for asset in assets if asset.scope is Key.NOTHING]
    candidate = release_candidate.map_asset_specs(lambda spec: spec.merge_attributes(deps=world))
    jobs = [
        dg.define_asset_job("check_release", [CANDIDATE], description="Run the gates, and write the report."),
        dg.define_asset_job(
            "test_release", dg.AssetSelection.checks_for_assets(FROZEN), description="Run the contract."
        ),
        dg.define_asset_job(
            "publish_release", dg.AssetSelection.groups(GROUP), description="Check, freeze, test and promote."
        ),
    ]
    return dg.Definitions(
        assets=[candidate, frozen_release, promoted_release],
        asset_checks=[release_contract],
        jobs=jobs,
    )
