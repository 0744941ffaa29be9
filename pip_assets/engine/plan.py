"""What a run would do, and why. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pip_assets.engine import fingerprints
from pip_assets.engine.planner import FORCED, Node, Planner
from pip_assets.engine.preflight import discover, provenance_message, warnings_about
from pip_assets.engine.project import Project
from pip_assets.engine.request import Request
from pip_assets.engine.selection import Family
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import DURABLE_STAGES, STAGES, Reason, Stage, node_key
from pip_assets.model.outcomes import Problem
from pip_assets.store.state import State

_SAME_CONTENT_EXPECTED = {"forced", "retry", "output_missing", "output_drift"}
_UPSTREAM = Reason("upstream_output_changed", "clean table, if cleaning changes it")


class PlannedNode(Struct, frozen=True):
    stage: Stage
    entity_id: str
    survey_id: str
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


def plan(project: Project, request: Request) -> Plan:
    state = project.store.read()
    return plan_with(Planner(project, request, state, discover(project, request, state)))


def plan_with(planner: Planner) -> Plan:
    request, state = planner.request, planner.state
    nodes: list[Node] = []
    retirements: list[Retirement] = []
    for family in planner.families:
        newest = planner.newest(family)
        for survey in filter(planner.is_listed, family.selected):
            nodes += _nodes_of(planner, family, survey, newest)
        if "clean" in request.stages:
            retirements += _retirements(planner, family, newest)
    planned = [_planned(node, state) for node in nodes if node.reasons and node.stage in request.stages]
    planned.sort(key=lambda node: STAGES.index(node.stage))
    warnings = [*warnings_about(planner, state.newly_lost), *_sweeping_code_changes(planned, state)]
    if message := provenance_message(planner):
        warnings.append(Finding("warning", "unknown_provenance", message))
    return Plan(planned, retirements, warnings)


def _nodes_of(planner: Planner, family: Family, survey: SurveyId, newest: SurveyId | None) -> Iterator[Node]:
    held = planner.held(survey)
    checksum, raw = (held.entry.checksum, held.raw.sha256) if held and held.raw else ("", "")
    if planner.catalog and not planner.not_fetched(survey):
        yield planner.acquire(survey)
        listed = planner.catalog.entries[survey.text].checksum or "not hashed yet"
        if listed != checksum:
            checksum = raw = listed
    if not raw:
        return
    validation = planner.validate(survey, checksum, raw)
    yield validation
    record = planner.state.validations.get(survey.text)
    validates = bool(validation.reasons) and "validate" in planner.request.stages
    if not planner.request.builds or not (validates or (record and record.raw.sha256 == raw)):
        return
    if planner.request.bootstrap and planner.lacks_provenance(family) and not family.may_bootstrap:
        return
    if not planner.not_admitted(survey, newest, record.status if record and not validates else None):
        yield from _durable_nodes(planner, survey, raw, survey.text in family.forced)


def _durable_nodes(planner: Planner, survey: SurveyId, raw: str, forced: bool) -> Iterator[Node]:
    cleans = "clean" in planner.request.stages
    clean, frameworks = planner.clean(survey, raw, forced and cleans), planner.frameworks(survey)
    yield clean
    if isinstance(frameworks, Problem) or (clean.reasons and not cleans):
        return
    receipt = planner.state.clean.get(survey.text)
    may_change = any(reason.reason not in _SAME_CONTENT_EXPECTED for reason in clean.reasons)
    for framework in frameworks:
        output = receipt.outputs.get(survey.pip_id(framework.welfare_type)) if receipt else None
        nodes = planner.outputs(survey, framework, output, forced)
        for node, receipts in (
            (nodes.metadata, planner.state.metadata),
            (nodes.deflate, planner.state.deflate),
        ):
            if may_change and node.entity_id in receipts:
                node.reasons = (_UPSTREAM, *node.reasons)
            if may_change and node.stage == "deflate":
                node.problem = None  # The new table may have other areas.
            yield node


def _retirements(planner: Planner, family: Family, newest: SurveyId | None) -> Iterator[Retirement]:
    for survey in family.members:
        if survey.text not in planner.state.clean or not {survey, newest} & set(family.selected):
            continue
        record = planner.state.validations.get(survey.text)
        if not planner.is_listed(survey):
            yield Retirement(survey.text, "no longer in the catalog")
        elif skip := planner.not_admitted(survey, newest, record.status if record else None):
            yield Retirement(survey.text, skip.message)


def _planned(node: Node, state: State) -> PlannedNode:
    codes = {reason.reason for reason in node.reasons}
    action: Literal["create", "rebuild", "refresh"] = "rebuild" if node.stage == "clean" else "refresh"
    last = state.failures.get(node_key(node.stage, node.entity_id))
    repeats = last.message if last and last.inputs == fingerprints.digest(node.fingerprint) else None
    return PlannedNode(
        node.stage,
        node.entity_id,
        node.survey_id,
        "create" if "new_entity" in codes else action,
        "forced" if FORCED in node.reasons else "stale",
        node.reasons,
        node.problem.message if node.problem else repeats,
    )


def _sweeping_code_changes(nodes: list[PlannedNode], state: State) -> Iterator[Finding]:
    affected = Counter(
        node.stage
        for node in nodes
        if any(reason.reason.endswith(("_code_changed", "recode_spec_changed")) for reason in node.reasons)
    )
    for stage in DURABLE_STAGES:
        if (total := len(getattr(state, stage))) and affected[stage] > total / 2:
            yield Finding(
                "warning",
                "code_change",
                f"A code change will rebuild {affected[stage]:,} of the store's {total:,} {stage} nodes. "
                "To try it on a few surveys first, run with --countries or --surveys.",
            )
