"""Compares a node's inputs with its receipt."""

from collections.abc import Sequence

from pip_assets.engine.node import FORCED, Node, NotBuiltYet
from pip_assets.engine.reasons import differences
from pip_assets.engine.step import Key
from pip_assets.model.errors import SurveyError
from pip_assets.model.nodes import Fingerprint, Reason

RETRY = Reason("retry", "last attempt failed")


def find_reasons(node: Node, parents: Sequence[Node]) -> None:
    """Sets its `fingerprint` and `reasons`. Raises `SurveyError` if it is sure to fail."""
    step, scope, receipt = node.step, node.scope, node.receipt
    try:
        own = step.inputs(node)
        node.fingerprint = {**_outputs_read(node), **scope.context.versions[step.name], **own}
        for name in [name for name, value in own.items() if value is None] if None in own.values() else ():
            del node.fingerprint[name]
    except NotBuiltYet:
        node.fingerprint = {}
    except SurveyError as error:
        node.reasons = (Reason(step.fault_reason, error.error_type),)
        node.fingerprint = {"problem": str(error)}
        raise
    if receipt is None:
        is_lost = not step.intake and node.survey_id and scope.family.lacks_provenance(scope.state)
        reasons = [Reason("unknown_provenance" if is_lost else "new_entity", "no record")]
    else:
        reasons = differences(node, receipt.fingerprint, node.fingerprint or receipt.fingerprint)
        if scope.has_planned or not node.survey_id:
            reasons[:0] = map(_may_change, _changing(node, parents))
        for file in receipt.artifacts():
            if damage := scope.damage(file):
                reasons.append(Reason(damage, file.path))
    if not reasons and (node.reasons or node.key in scope.state.failures):
        reasons = list(node.reasons) or [RETRY]  # A failure withholds its output, so a plan must show it.
    is_forced = node.survey_id in scope.family.forced if node.survey_id else scope.context.request.force
    if is_forced and not step.intake and step.name in scope.context.stages:
        reasons.append(FORCED)
    node.reasons = tuple(reasons)
    if reasons and node.fingerprint:
        step.review(node)


def _outputs_read(node: Node) -> Fingerprint:
    parts: Fingerprint = {}
    for stage in node.step.reads:
        if node.step.keyed_by is not Key.PIP_ID and node.scope.context.keys[stage].is_finer_than(
            node.step.keyed_by
        ):
            parts |= {f"{stage}.{name}": each.output_hash(name) for name, each in node.parents(stage).items()}
        else:
            parts[stage] = node.parent(stage).output_hash(node.entity_id)
    return parts


def _changing(node: Node, parents: Sequence[Node]) -> list[str]:
    """In a plan, the steps that it reads whose outputs a run may change. The last one says enough."""
    scope = node.scope
    return [
        stage
        for stage in (node.step.reads if node.survey_id else (*node.step.after, *node.step.reads))
        if any(parent.may_change for parent in parents if parent.step.name == stage)
        or (stage not in scope.nodes and node.entity_id in scope.planner.changing.get(stage, ()))
    ][-1:]


def _may_change(stage: str) -> Reason:
    # Waivers hold a digest of a failed survey's reasons, so the first of these must stay as it is.
    what = "clean table, if cleaning" if stage == "clean" else f"output of {stage}, if that stage"
    return Reason("upstream_output_changed", f"{what} changes it")
