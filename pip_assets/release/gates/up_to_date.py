"""The gates about the store itself: that it is up to date, sound, and on a disk that can be trusted."""

from collections import defaultdict
from collections.abc import Iterator

from pip_assets.config.key_checks import is_slip
from pip_assets.inventories.invariants import check_invariants
from pip_assets.model.nodes import Reason, node_key
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import some_of
from pip_assets.release.gates.candidate import Candidate, found
from pip_assets.release.gates.remedies import for_failure, running
from pip_assets.runs.plan import Plan, PlannedNode
from pip_assets.store.manifest import file_name
from pip_assets.store.probe import has_passed_probe
from pip_assets.surveys.receipts import ACQUISITIONS, file_version

_OF_WORLD = ("lineup", "totals")


def current(candidate: Candidate) -> Iterator[GateFinding]:
    """Asks the planner, so this gate and `pip-assets plan` agree."""
    (catalog, why_unread), plan = candidate.listing, candidate.plan
    if why_unread:
        held = {key: file_version(each) for key, each in ACQUISITIONS.of(candidate.state).items()}
        message = f"The source was not read, so it may hold newer surveys. {why_unread}"
        yield found("current", "source_unread", "catalog", message, held)
    yield from _unfinished(candidate, plan)
    yield from _unfinished_totals(candidate, plan)
    for survey_id in sorted(catalog.waiting if catalog else ()):
        if not candidate.is_out(survey_id):
            message = f"{survey_id} is still being copied. Run again when it has arrived."
            data = candidate.checksum(survey_id)
            yield found("current", "still_copying", survey_id, message, data, remedies=running(candidate))
    for finding in catalog.findings if catalog else ():
        subject, text = finding.file or finding.key or "catalog", finding.message
        if finding.severity in ("error", "warning") and not is_slip(finding):
            yield found("current", finding.code, subject, text, text, finding.severity)


def _unfinished(candidate: Candidate, plan: Plan) -> Iterator[GateFinding]:
    by_survey: defaultdict[str, list[PlannedNode]] = defaultdict(list)
    for node in plan.nodes:
        # Estimates that are only out of date do not block: the candidate computes them again.
        if node.stage not in _OF_WORLD and (node.stage != "estimates" or node.expected_failure):
            by_survey[node.survey_id or node.entity_id].append(node)
    for survey_id, nodes in by_survey.items():
        keys = [node_key(node.stage, node.entity_id) for node in nodes if node.expected_failure]
        failures = [candidate.state.failures[key] for key in keys if key in candidate.state.failures]
        reasons = [(node.stage, reason) for node in nodes for reason in node.reasons]
        changes = [
            (stage, reason.reason, reason.input, reason.new) for stage, reason in _with_deflate(reasons)
        ]
        data = candidate.checksum(survey_id), changes, [failure.inputs for failure in failures]
        remedies = for_failure(candidate, survey_id) if failures else running(candidate)
        if failures:
            failed = next(node.expected_failure for node in nodes if node.expected_failure)
            code, message, is_out = "failed", failed, candidate.is_out(survey_id)
        else:
            stage, first = reasons[0]
            code, message = "stale", f"{survey_id} is stale at {stage} ({first.reason}: {first.input})."
            message += " `pip-assets run` brings it up to date."
            # A corrected file may bring an invalid survey back, whereas one held by decision stays out.
            held = candidate.withheld.get(survey_id)
            is_out = held is not None and held.reason != "invalid"
        if is_out:
            yield found("current", code, survey_id, message, data, "warning")
        else:
            yield found("current", code, survey_id, message, data, remedies=remedies)
    caution = "".join(f" {each.message}" for each in plan.warnings if each.code == "too_many_retirements")
    for each in plan.retirements:
        if each.survey_id not in candidate.withheld:
            message = f"{each.survey_id} is due to be retired by `pip-assets run`: {each.reason}"
            message = f"{message.rstrip('.')}.{caution}"
            data_held = candidate.checksum(each.survey_id), each.reason
            yield found(
                "current", "to_retire", each.survey_id, message, data_held, remedies=running(candidate)
            )


def _unfinished_totals(candidate: Candidate, plan: Plan) -> Iterator[GateFinding]:
    """One finding for each failure, and one for all that is stale, as a new method makes every country so."""
    nodes = [node for node in plan.nodes if node.stage in _OF_WORLD]
    for node in (node for node in nodes if node.expected_failure):
        subject = "totals" if node.stage == "totals" else node.entity_id
        failure = candidate.state.failures.get(node_key(node.stage, node.entity_id))
        message = f"The {'line-up of ' * (subject != 'totals')}{subject} failed. {node.expected_failure}"
        yield found("current", "failed", subject, message, (failure and failure.inputs, _changes([node])))
    if stale := [node for node in nodes if not node.expected_failure]:
        first, countries = stale[0].reasons[0], [node.entity_id for node in stale if node.stage == "lineup"]
        what = f"The line-up of {some_of(countries, 3)} and the totals" if countries else "The totals"
        message = (
            f"{what} are stale ({first.reason}: {first.input}). `pip-assets run` brings them up to date."
        )
        yield found("current", "stale", "totals", message, _changes(stale), remedies=running(candidate))


def _changes(nodes: list[PlannedNode]) -> object:
    return [(node.entity_id, each.reason, each.input, each.new) for node in nodes for each in node.reasons]


def _with_deflate(reasons: list[tuple[str, Reason]]) -> Iterator[tuple[str, Reason]]:
    """The evidence of stored waivers names an unusable row twice: for metadata, and for deflation."""
    for stage, reason in reasons:
        yield stage, reason
        if (stage, reason.reason) == ("metadata", "auxiliary_row_unusable"):
            yield "deflate", reason


def lost_records(candidate: Candidate) -> Iterator[GateFinding]:
    if lost := candidate.state.newly_lost:
        message = (
            f"{file_name(min(lost))} in the store is missing or damaged, so no figure is known to be right. "
            "`pip-assets run` redoes the work that it recorded."
        )
        yield found("current", "manifest_damaged", "manifest", message, remedies=running(candidate))


def inventories(candidate: Candidate) -> Iterator[GateFinding]:
    state = candidate.state
    for finding in check_invariants(candidate.project, state):
        if finding.severity == "error":
            gate = "keys" if finding.code == "unique_keys" else "inventories"
            data = finding.count, finding.message, state.number
            message = f"{finding.key}: {finding.message}"
            yield found(gate, finding.code, str(finding.key), message, data, remedies=running(candidate))


def probe(candidate: Candidate) -> Iterator[GateFinding]:
    store = candidate.project.store
    if candidate.project.settings.identity == "PROD" and not has_passed_probe(store):
        message = "This is a PROD release, and the store has not passed `pip-assets store probe`. Run that."
        data = str(store.root), candidate.name
        yield found("probe", "not_passed", "store", message, data, remedies=["pip-assets store probe"])
