"""Decides which of a scope's nodes need work, by comparing each one's inputs with its receipt.

`plan`, `run`, `what-if` and Dagster all go through `next_node`, so they agree on what is out of date.
"""

from collections.abc import Sequence

from pip_assets.engine.node import FORCED, RETRY, Node, NotBuiltYet
from pip_assets.engine.scope import Scope
from pip_assets.engine.step import Blocked, Key, Skipped
from pip_assets.model.errors import SurveyError
from pip_assets.model.nodes import Fingerprint, Reason
from pip_assets.model.outcomes import Problem


def next_node(scope: Scope) -> Node | None:
    """Ends each node that needs no work, up to the first that does. It stays the next until it ends."""
    while scope.queue or scope.steps_left:
        if not scope.queue:
            scope.begin_next_step()
            continue
        if (node := scope.queue[0]).end is None and not node.reasons:
            decide(scope, node)
        if node.end is None:
            scope.has_work = True
            return node
        scope.queue.popleft()
    return None


def decide(scope: Scope, node: Node) -> None:
    """Ends the node, or else gives it its reasons."""
    step = node.step
    node.receipt = step.receipts.of(scope.state).get(node.slot)
    parents = [parent for stage in step.parents for parent in scope.nodes_before(node, stage)]
    try:
        for parent in parents:
            if parent.end == "skipped" and parent.stops:
                node.inherited = True
                raise Skipped(parent.code, parent.message)
        step.admit(node)
        for parent in parents:
            if parent.stops:
                raise Blocked(parent.stops)
            if parent.end == "stale" and parent.step.name in step.reads:
                raise Blocked(f"its {parent.step.name} stage is not current")
        _find_reasons(scope, node, parents)
    except (Skipped, Blocked) as why:
        return scope.stop(node, why)
    except SurveyError as error:
        return scope.fail(node, Problem.of(error))
    if not node.reasons:
        scope.end(node, "cached")
    elif step.name not in scope.context.stages:
        node.end = "stale"
    return None


def _find_reasons(scope: Scope, node: Node, parents: Sequence[Node]) -> None:
    """Sets its `fingerprint` and `reasons`. Raises `SurveyError` if it is sure to fail."""
    step, receipt = node.step, node.receipt
    try:
        own = step.inputs(node)
        node.fingerprint = {**_outputs_read(scope, node), **scope.context.versions[step.name], **own}
        for name in [name for name, value in own.items() if value is None] if None in own.values() else ():
            del node.fingerprint[name]
    except NotBuiltYet:
        node.fingerprint = {}
    except SurveyError as error:
        node.reasons = (Reason(step.fault_reason, error.error_type),)
        node.fingerprint = {"problem": str(error)}
        raise
    if receipt is None:
        is_lost = not step.intake and scope.has_lost_record(node)
        reasons = [Reason("unknown_provenance" if is_lost else "new_entity", "no record")]
    else:
        is_same = not node.fingerprint or node.fingerprint == receipt.fingerprint
        reasons = [] if is_same else step.differences(node, receipt.fingerprint, node.fingerprint)
        if scope.has_work or not node.survey_id:
            reasons[:0] = _possible_change(scope, node, parents)
        for file in receipt.artifacts():
            if damage := scope.damage(file):
                reasons.append(Reason(damage, file.path))
    if not reasons and (node.reasons or node.key in scope.state.failures):
        reasons = list(node.reasons) or [RETRY]  # A failure withholds its output, so a plan must show it.
    if scope.is_forced(node) and not step.intake and step.name in scope.context.stages:
        reasons.append(FORCED)
    node.reasons = tuple(reasons)
    if reasons and node.fingerprint:
        step.review(node)


def _outputs_read(scope: Scope, node: Node) -> Fingerprint:
    parts: Fingerprint = {}
    for stage in node.step.reads:
        if node.step.keyed_by is not Key.PIP_ID and scope.context.keys[stage].is_finer_than(
            node.step.keyed_by
        ):
            parts |= {
                f"{stage}.{name}": each.output_hash(name) for name, each in scope.parents(node, stage).items()
            }
        else:
            parts[stage] = scope.parent(node, stage).output_hash(node.entity_id)
    return parts


def _possible_change(scope: Scope, node: Node, parents: Sequence[Node]) -> list[Reason]:
    """In a plan, a reason for the last of the steps that it reads whose output a run may change."""
    changing = [
        stage
        for stage in (node.step.reads if node.survey_id else (*node.step.after, *node.step.reads))
        if any(parent.may_change for parent in parents if parent.step.name == stage)
        or (stage not in scope.nodes and scope.may_change_elsewhere(node, stage))
    ]
    last = (step for step in scope.context.steps if step.name in changing[-1:])
    return [Reason("upstream_output_changed", step.possible_change) for step in last]
