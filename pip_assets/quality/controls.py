"""The five quality controls, counted from the work that a run did. Cached work is not counted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pip_assets.model.controls import Control, Dimension
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import NodeOutcome, Problem

CATALOG = "catalog"
_CORRUPT = ("corrupt_file",)
_OUTAGES = ("outage",)
_ABSENT_INPUTS = ("missing_", "alt_welf_issue", "gd_type_miss", "bad_auxiliary_row")
_WORST_FIRST: tuple[Dimension, ...] = ("failure", "warning", "success")


class Kind(NamedTuple):
    stage: Literal["download", "load", "process"]
    check_type: str
    description: str


KINDS = {
    "third-party-outage": Kind("download", "third-party-error", "The source answered for the catalog and each file."),
    "corrupt-files": Kind("load", "file-count", "Each file that was read is a whole Stata file."),
    "process-files": Kind("process", "valid-conversion", "Each survey that was processed came through."),
    "required-inputs": Kind("process", "variable-exists", "Each survey has the columns and prices it needs."),
    "bbox-match": Kind("process", "bbox-match", "Each new file's geography matches what we held."),
}


class Checked(NamedTuple):
    control_id: str
    item: str  # A survey_id, or CATALOG.
    dimension: Dimension
    message: str = ""


def check_source(problem: Problem | None) -> Checked:
    """For a run that asked a server for its catalog."""
    if problem is None:
        return Checked("third-party-outage", CATALOG, "success")
    return Checked("third-party-outage", CATALOG, "failure", problem.message)


def check_node(node: NodeOutcome, remote: bool) -> Iterable[Checked]:
    if node.end not in ("succeeded", "failed"):
        return
    failed = node.end == "failed"

    def checked(control_id: str, dimension: Dimension) -> Checked:
        return Checked(control_id, node.survey_id, dimension, node.message if dimension != "success" else "")

    if node.stage == "acquire" and remote:
        # A server that answers, but with an error, is no outage and no delivery either.
        yield checked("third-party-outage", "failure" if node.code in _OUTAGES else "warning" if failed else "success")
    if node.code in _CORRUPT:
        yield checked("corrupt-files", "failure")
    elif node.stage in ("validate", "clean") and not failed:
        yield checked("corrupt-files", "success")
    if node.stage != "acquire" and node.code not in _CORRUPT:
        yield checked("process-files", "failure" if failed else "success")
        if not failed or node.code.startswith(_ABSENT_INPUTS):
            yield checked("required-inputs", "failure" if failed else "success")


def check_validation(survey_id: str, findings: Sequence[Finding], geography: Sequence[Finding]) -> Iterable[Checked]:
    for finding in findings:
        if finding.severity == "error" and finding.code == "available":
            yield Checked("required-inputs", survey_id, "failure", finding.message)
    yield from check_geography(survey_id, geography)


def check_geography(survey_id: str, geography: Sequence[Finding]) -> Iterable[Checked]:
    dimensions: dict[str, Dimension] = {"error": "failure", "warning": "warning"}
    for finding in geography:
        yield Checked("bbox-match", survey_id, dimensions.get(finding.severity, "success"), finding.message)


def worst_per_item(checks: Iterable[Checked]) -> list[Checked]:
    """A survey counts once in each control, however many of its nodes ran."""
    worst: dict[tuple[str, str], Checked] = {}
    for check in sorted(checks, key=lambda check: _WORST_FIRST.index(check.dimension)):
        worst.setdefault((check.control_id, check.item), check)
    return list(worst.values())


def tally_controls(checks: Iterable[Checked], thresholds: Mapping[str, float]) -> list[Control]:
    """A warning is no success, so it lowers the rate."""
    items, controls = worst_per_item(checks), []
    for control_id, kind in KINDS.items():
        own = [check for check in items if check.control_id == control_id]
        failure, warning, success = (sum(c.dimension == d for c in own) for d in _WORST_FIRST)
        threshold = thresholds[control_id.replace("-", "_")]
        rate = success / len(own) if own else None
        controls.append(
            Control(
                control_id,
                kind.stage,
                kind.check_type,
                "active" if own else "inactive",
                success,
                failure,
                warning,
                len(own),
                rate,
                threshold,
                None if rate is None else rate >= threshold,
                {check.item: check.message for check in own if check.dimension != "success"},
            )
        )
    return controls
