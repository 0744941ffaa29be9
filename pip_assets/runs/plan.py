"""What a run would do, and why. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pip_assets.engine.node import FORCED, Node
from pip_assets.engine.staleness import next_node
from pip_assets.engine.step import WORLD
from pip_assets.model.decisions import Decision
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Reason, Stage, digest
from pip_assets.runs.preflight import discover, mass_retirement, provenance_message, warnings_about
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS, changes_outputs
from pip_assets.surveys.request import Request
from pip_assets.surveys.scope import Scope, phases
from pip_assets.surveys.settled import Settled


class PlannedNode(Struct, frozen=True):
    stage: Stage
    entity_id: str
    survey_id: str  # Empty for a country or the world.
    action: Literal["create", "rebuild", "refresh"]
    state: Literal["stale", "forced"]
    reasons: tuple[Reason, ...]
    # Its error, where it is sure to fail or failed last time on these same inputs.
    expected_failure: str | None = None


class Retirement(Struct, frozen=True):
    survey_id: str
    reason: str


class Plan(Struct, frozen=True):
    nodes: list[PlannedNode]  # Those that are not current, in the order of the stages.
    retirements: list[Retirement]
    warnings: list[Finding]
    decisions: list[Decision] = []


def plan(project: Project, request: Request) -> Plan:
    state = project.store.read()
    catalog = discover(project, request, state)
    return plan_with(Planner(project, request, state, catalog, settled=Settled(project, request)))


def plan_with(planner: Planner) -> Plan:
    stages, nodes, retired = planner.context.stages, list[PlannedNode](), list[Retirement]()
    for scope in planned_scopes(planner):
        nodes += (
            as_planned(scope, node)
            for stage in stages
            for node in scope.nodes.get(stage, ())
            if node.end in ("planned", "failed")
        )
        retired += retirements(scope)
    nodes.sort(key=lambda node: stages.index(node.stage))
    warnings = [*warnings_about(planner, planner.state.newly_lost), *_sweeping_code_changes(nodes, planner)]
    if message := provenance_message(planner):
        warnings.append(Finding("warning", "unknown_provenance", message))
    if message := mass_retirement(planner):
        warnings.append(Finding("warning", "too_many_retirements", message))
    return Plan(nodes, retired, warnings, planner.context.decisions.all)


def planned_scopes(planner: Planner) -> Iterator[Scope]:
    """Every scope with its nodes decided. Those that a run would compute end as "planned"."""
    for phase in phases(planner):
        for scope in phase:
            while node := next_node(scope):
                node.end = "planned"
            for stage in _changing_stages(scope):
                planner.changing[stage] |= {scope.name[:3], WORLD}
            yield scope


def _changing_stages(scope: Scope) -> Iterator[Stage]:
    """Those whose outputs would be built, changed or taken away."""
    before, after = scope.planner.state, scope.state
    loses_outputs = any(changes and changes_outputs(changes) for changes, _ in scope.entries)
    newly_fails = after is not before and not after.failures.keys() <= before.failures.keys()
    for stage, nodes in scope.nodes.items():
        if loses_outputs or newly_fails or any(_may_differ(scope, node) for node in nodes):
            yield stage


def _may_differ(scope: Scope, node: Node) -> bool:
    """Its output cannot change if a node of its scope is bound to fail as it did last time."""
    return node.may_change and not any(
        _repeated_failure(scope, earlier) for nodes in scope.nodes.values() for earlier in nodes
    )


def _repeated_failure(scope: Scope, node: Node) -> str | None:
    last = scope.planner.state.failures.get(node.key)
    return last.message if last and last.inputs == digest(node.fingerprint) else None


def as_planned(scope: Scope, node: Node) -> PlannedNode:
    is_new = any(reason.reason == "new_entity" for reason in node.reasons)
    return PlannedNode(
        node.step.name,
        node.entity_id,
        node.survey_id,
        "create" if is_new else node.step.action,
        "forced" if FORCED in node.reasons else "stale",
        node.reasons,
        node.problem.message if node.problem else _repeated_failure(scope, node),
    )


def retirements(scope: Scope) -> Iterator[Retirement]:
    for changes, outcome in scope.entries:
        for survey_id in CLEANINGS.changed_by(changes) if changes else ():
            is_listed = any(survey.text == survey_id for survey in scope.listed)
            why = scope.why_superseded() if is_listed else "no longer in the catalog"
            yield Retirement(survey_id, outcome.message if outcome else why)


def _sweeping_code_changes(nodes: list[PlannedNode], planner: Planner) -> Iterator[Finding]:
    affected = Counter(
        node.stage
        for node in nodes
        if node.survey_id
        and any(reason.reason.endswith(("_code_changed", "recode_spec_changed")) for reason in node.reasons)
    )
    for step in (step for step in planner.context.steps if affected[step.name] and not step.intake):
        total = len(step.receipts.of(planner.state))
        if affected[step.name] > total / 2:
            yield Finding(
                "warning",
                "code_change",
                f"A code change will rebuild {affected[step.name]:,} of the store's {total:,} {step.name} "
                "nodes. To try it on a few surveys first, run with --countries or --surveys.",
            )
