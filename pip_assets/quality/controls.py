"""The five quality controls, counted from the work that a run did. Cached work is not counted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pip_assets.model.controls import Control, Dimension
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import NodeOutcome, Problem

CATALOG, ALL = "catalog", "all"
_CHECK_TYPES = {  # By the code of a validation finding.
    "non_empty": "row-count",
    "available": "variable-exists",
    **dict.fromkeys(("complete", "threshold"), "missing-values"),
    **dict.fromkeys(("positive", "non_negative", "age_range", "urban", "gender", "allowed"), "out-of-range"),
}
_UNREADABLE = ("corrupt_file", "unreadable_file")
_ABSENT_INPUTS = ("missing_", "alt_welf_issue", "gd_type_miss", "bad_auxiliary_row")
_WORST_FIRST: tuple[Dimension, ...] = ("failure", "warning", "success")


class Kind(NamedTuple):
    stage: Literal["download", "load", "process"]
    check_type: str
    description: str


KINDS = {
    "third-party-outage": Kind(
        "download", "third-party-error", "The source answered for the catalog and each file."
    ),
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
    variable: str = ""  # The column or table that it is about, if it is about one.


class VariableCheck(NamedTuple):
    """One check of a validated file. These are logged, and count towards no control."""

    check_type: str
    variable: str
    item: str
    dimension: Dimension


def check_source(problem: Problem | None) -> Checked:
    """The outage control's result for a run that asked a server for its catalog."""
    if problem is None:
        return Checked("third-party-outage", CATALOG, "success")
    return Checked("third-party-outage", CATALOG, _of_request(problem.error_type), problem.message)


def check_node(node: NodeOutcome, remote: bool) -> Iterable[Checked]:
    acquires = node.stage == "acquire"
    # A download is blocked only by a refused token, which is the server's answer too.
    if node.left_out or node.end in ("cached", "skipped") or (node.end == "blocked" and not acquires):
        return
    verdict: Dimension = "success" if node.end == "succeeded" else "failure"

    def checked(control_id: str, dimension: Dimension) -> Checked:
        absent = node.code.removeprefix("missing_") if node.code.startswith("missing_") else ""
        return Checked(control_id, node.survey_id, dimension, node.message, absent)

    if acquires and remote:
        yield checked("third-party-outage", verdict if verdict == "success" else _of_request(node.code))
    # A download is checked for being whole, whereas a file from a folder is copied as it is.
    reads = node.stage in ("validate", "clean") or (acquires and remote)
    if node.code in _UNREADABLE or (reads and verdict == "success"):
        yield checked("corrupt-files", verdict)
    if not acquires and node.code not in _UNREADABLE:
        yield checked("process-files", verdict)
        if verdict == "success" or node.code.startswith(_ABSENT_INPUTS):
            yield checked("required-inputs", verdict)


def _of_request(error_type: str) -> Dimension:
    """Rates a failed request: an outage is a failure, and any other error is a warning."""
    return "failure" if error_type == "outage" else "warning"


def check_validation(
    survey_id: str, findings: Sequence[Finding], geography: Sequence[Finding]
) -> Iterable[Checked]:
    for finding in findings:
        if finding.severity == "error" and finding.code == "available":
            yield Checked("required-inputs", survey_id, "failure", finding.message, finding.key or "")
    yield from check_geography(survey_id, geography)


def check_geography(survey_id: str, geography: Sequence[Finding]) -> Iterable[Checked]:
    for finding in geography:
        yield Checked("bbox-match", survey_id, _dimension(finding), finding.message, finding.key or "")


def check_variables(survey_id: str, findings: Sequence[Finding]) -> Iterable[VariableCheck]:
    """The file's rows, and each column's worst result in each type of check."""
    worst: dict[tuple[str, str], Dimension] = {}
    for finding in sorted(findings, key=lambda each: _WORST_FIRST.index(_dimension(each))):
        if check_type := _CHECK_TYPES.get(finding.code):
            worst.setdefault((check_type, finding.key or ALL), _dimension(finding))
    worst.setdefault((_CHECK_TYPES["non_empty"], ALL), "success")  # Only an empty file has that finding.
    return (VariableCheck(*key, survey_id, dimension) for key, dimension in worst.items())


def _dimension(finding: Finding) -> Dimension:
    dimensions: dict[str, Dimension] = {"error": "failure", "warning": "warning"}
    return dimensions.get(finding.severity, "success")


def worst_per_item(checks: Iterable[Checked]) -> list[Checked]:
    """Keeps each survey's worst result in each control, however many of its nodes ran."""
    worst: dict[tuple[str, str], Checked] = {}
    for check in sorted(checks, key=lambda check: _WORST_FIRST.index(check.dimension)):
        worst.setdefault((check.control_id, check.item), check)
    return list(worst.values())


def tally_controls(checks: Iterable[Checked], thresholds: Mapping[str, float]) -> list[Control]:
    """Computes each control's rate and verdict. A warning does not count as a success."""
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
                {check.item: check.message for check in sorted(own) if check.dimension != "success"},
            )
        )
    return controls
