"""Every check's findings, in groups of one kind, so that thousands can be taken in at a glance."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pip_assets.engine.results.outputs import current_outputs
from pip_assets.engine.results.warnings import findings_of_output
from pip_assets.model.findings import Finding
from pip_assets.model.release_check import GateFinding, ReleaseCheck
from pip_assets.store.state import State

# Room for them is shared among the groups. It keeps the page small enough to send by mail.
MOST_LISTED = 8000
SOURCES = {
    "gates": "Release gates",
    "validation": "Validation",
    "plausibility": "Plausibility",
    "processing": "Cleaning and prices",
    "estimates": "Estimates",
}
SEVERITIES = {"blocks": "Blocks", "error": "Error", "waived": "Waived", "warning": "Warning", "note": "Note"}

# A validation check's own description says what should hold, in a programmer's words.
_COLUMN_FAULTS = {
    "available": "No {} column",
    "non_empty": "No rows",
    "numeric": "{} is stored as text",
    "text": "{} is stored as a number",
    "positive": "{} is not above zero",
    "complete": "{} has missing values",
    "threshold": "{} has too many missing values",
    "non_negative": "{} is negative",
    "age_range": "{} is out of range",
    "urban": "{} is neither 0 nor 1",
    "gender": "{} is neither 0 nor 1",
    "unique": "{} repeat",
    "allowed": "{} has unknown values",
    "bbox_match": "Geography differs from what was expected",
}


class Item(NamedTuple):
    subject: str
    message: str


class Kind(NamedTuple):
    severity: str
    source: str
    title: str


class Group(NamedTuple):
    kind: Kind
    items: list[Item]
    total: int


Found = tuple[Kind, Item]


def findings_of(check: ReleaseCheck, state: State, of_estimates: Iterable[Finding]) -> list[Group]:
    """The gravest first, then by source, then the largest."""
    found = [
        *map(_of_gate, check.findings),
        *_of_validation(state),
        *_of_processing(state, check),
        *(_plain("estimates", finding.key or "", finding) for finding in of_estimates),
    ]
    items: defaultdict[Kind, list[Item]] = defaultdict(list)
    for kind, item in dict.fromkeys(found):
        if kind.severity in SEVERITIES:
            items[kind].append(item)
    room = _room_for_each(items)

    def rank(kind: Kind) -> tuple[int, int, int, str]:
        severity, source = list(SEVERITIES).index(kind.severity), list(SOURCES).index(kind.source)
        return severity, source, -len(items[kind]), kind.title

    return [Group(kind, sorted(items[kind])[:room], len(items[kind])) for kind in sorted(items, key=rank)]


def _room_for_each(items: Mapping[Kind, list[Item]]) -> int:
    """Only the longest groups are cut, and all to the same length."""
    sizes, left = sorted(map(len, items.values())), MOST_LISTED
    for done, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - done)):
            return max(share, 1)
        left -= size
    return MOST_LISTED


def _of_gate(finding: GateFinding) -> Found:
    severity = "blocks" if finding.blocks else "waived" if finding.waiver else finding.severity
    source = "plausibility" if finding.gate == "plausibility" else "gates"
    message = _without(finding.subject, finding.message)
    if finding.lapsed:
        message += f" {finding.lapsed}"
    title = _in_words(finding.code if source == "plausibility" else f"{finding.gate}: {finding.code}")
    return Kind(severity, source, title), Item(finding.subject, message)


def _of_validation(state: State) -> Iterator[Found]:
    for survey_id, validation in state.validations.items():
        for finding in (*validation.findings, *validation.geography):
            if finding.severity != "success":
                yield _plain("validation", survey_id, finding)


def _of_processing(state: State, check: ReleaseCheck) -> Iterator[Found]:
    included = set(check.included)
    for pip_id, output in current_outputs(state).items():
        if pip_id in included and output.deflate:
            for finding in findings_of_output(
                state, output.survey.text, pip_id, int(check.release.split("_")[1])
            ):
                yield _plain("processing", pip_id, finding)


def _plain(source: str, subject: str, finding: Finding) -> Found:
    fault = _COLUMN_FAULTS.get(finding.code) if source == "validation" else None
    title = fault.format(finding.key) if fault else _in_words(finding.code)
    return Kind(finding.severity, source, title), Item(subject, _without(subject, finding.message))


def _without(subject: str, message: str) -> str:
    return message.removeprefix(f"{subject}: ")


def _in_words(code: str) -> str:
    text = re.sub(r"\b(cpi|ppp|pfw|gdp|pce)\b", lambda name: name[0].upper(), code.replace("_", " "))
    return text[:1].upper() + text[1:]
