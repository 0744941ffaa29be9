"""What a run has to tell of the surveys that it built: those that look wrong, and those that are withheld."""

from collections import defaultdict
from collections.abc import Iterator

from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult
from pip_assets.model.wording import some_of
from pip_assets.quality.plausibility.units import is_unit_error
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

_UNIT_ERRORS_TOLD, _GAPS_TOLD = 5, 2


def notices_after(result: RunResult, project: Project, state: State) -> Iterator[Finding]:
    built = {node.survey_id for node in result.nodes if node.end == "succeeded"}
    withheld = project.decisions(state).withheld(state)
    if names := [name for name, each in withheld.items() if name in built or each.reason == "decision"]:
        message = f"Withheld from releases: {some_of(names, 3)}. `pip-assets release check` says why."
        yield Finding("warning", "surveys_withheld", message, count=len(names))
    yield from _of_world(result, project, state)
    estimated = {n.entity_id for n in result.nodes if (n.stage, n.end) == ("estimates", "succeeded")}
    if not estimated:
        return
    snapshot = StoreSnapshot("current", project, state, countries={pip_id[:3] for pip_id in estimated})
    # No record is read for this, so outputs without stored estimates are left to `findings`.
    snapshot.outputs = {
        pip_id: output
        for pip_id, output in snapshot.outputs.items()
        if pip_id not in snapshot.withheld and snapshot.has_estimates(output)
    }
    flagged = [each for each in warnings_of(snapshot) if each.key in estimated]
    errors = list(filter(is_unit_error, flagged))
    yield from errors[:_UNIT_ERRORS_TOLD]
    for code, what, findings in (
        ("unit_errors", "More means that look off by a unit", errors[_UNIT_ERRORS_TOLD:]),
        ("outputs_flagged", "Flagged as implausible", [each for each in flagged if not is_unit_error(each)]),
    ):
        if names := sorted({str(each.key) for each in findings}):
            message = f"{what}: {some_of(names, 3)}. `pip-assets findings` says why."
            yield Finding("warning", code, message, count=len(names))


def _of_world(result: RunResult, project: Project, state: State) -> Iterator[Finding]:
    """The gaps in the line-up and totals that were built, the first few of each kind."""
    by_code = defaultdict(list)
    for node in result.nodes:
        if node.end == "succeeded" and not node.survey_id:
            for finding in project.step(node.stage).receipts.of(state)[node.entity_id].findings:
                by_code[finding.code].append(finding)
    for code, findings in by_code.items():
        yield from findings[:_GAPS_TOLD]
        if rest := findings[_GAPS_TOLD:]:
            message = (
                f"The same goes for {some_of((each.key for each in rest), 8)}. `pip-assets totals --all` "
                "says more."
            )
            yield Finding("warning", code, message, count=len(rest))
