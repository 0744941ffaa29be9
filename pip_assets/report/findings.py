"""Every check's findings, in groups of one kind, so that thousands can be taken in at a glance."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from pip_assets.estimates.provenance import Provenance
from pip_assets.model.findings import Finding
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.report.kinds import SEVERITIES, SOURCES, Kind, kind_at_gate, kind_of
from pip_assets.runs.warnings import findings_of_output
from pip_assets.store.state import State
from pip_assets.surveys.outputs import current_outputs
from pip_assets.surveys.receipts import VALIDATIONS

# Room for them is shared among the groups. It keeps the page small enough to send by mail.
MOST_LISTED = 8000
_SETTLED_BY_RUN = ("stale", "to_retire", "manifest_damaged")
_DECIDED = {"admit": "admitted", "use": "pinned"}


class Item(NamedTuple):
    subject: str
    message: str
    commands: tuple[str, ...] = ()
    is_new: bool = False  # A gate's warning that the last release did not have.


class Group(NamedTuple):
    anchor: str
    kind: Kind
    items: list[Item]  # The new ones first, then the largest.
    room: int

    @property
    def total(self) -> int:
        return len(self.items)

    @property
    def new(self) -> int:
        return sum(item.is_new for item in self.items)

    @property
    def listed(self) -> list[Item]:
        return self.items if self.kind.severity == "blocks" else self.items[: self.room]

    @property
    def waive_all(self) -> str | None:
        """A figure that looks wrong has to be judged on its own, so it gets no such command."""
        kind = self.kind
        if kind.severity != "blocks" or kind.source == "plausibility" or self.total < 2:
            return None
        start = f"pip-assets release waive {kind.gate} --code {kind.code}"
        is_waivable = all(item.commands and item.commands[-1].startswith(start) for item in self.items)
        return f'{start} --reason "..." --who "..."' if is_waivable else None


class Found(NamedTuple):
    kind: Kind
    item: Item


def is_out_of_date(check: ReleaseCheck) -> bool:
    """Whether an input has changed since the last run, so that the figures are not those that it gives."""
    return any(
        finding.blocks and finding.gate == "current" and finding.code in _SETTLED_BY_RUN
        for finding in check.findings
    )


def statuses_of(check: ReleaseCheck, state: State) -> dict[str, str]:
    """By survey_id and pip_id in upper case, such as "invalid admitted". A search goes by these words."""
    words = defaultdict[str, list[str]](list)
    for survey_id, validation in VALIDATIONS.of(state).items():
        words[survey_id.upper()].append(validation.facts.status)
    for held in check.withheld:
        words[held.survey_id.upper()].append("withheld")
    for each in check.decisions:
        if each.status == "in force" and each.decision in _DECIDED:
            words[each.survey_id.upper()].append(_DECIDED[each.decision])
    files = {pip_id: held.survey_id for held in check.withheld for pip_id in held.pip_ids}
    files |= {pip_id: output.survey.text for pip_id, output in current_outputs(state).items()}
    words |= {pip_id.upper(): words[survey_id.upper()] for pip_id, survey_id in files.items()}
    return {name: " ".join(own) for name, own in words.items()}


def findings_of(
    check: ReleaseCheck, state: State, of_estimates: Iterable[Finding], size: Callable[[str], float]
) -> list[Group]:
    """The gravest first, unit errors and new warnings before the rest. `size` ranks a group's subjects."""
    continued = {finding.key for finding in check.findings if finding.gate == "continuity"}
    others = [
        *_of_validation(state),
        *_of_processing(state, check),
        *(
            _plain("estimates", finding.key or "", finding)
            for finding in of_estimates
            if finding.code != "output_gone" or finding.key not in continued
        ),
    ]
    items: defaultdict[Kind, list[Item]] = defaultdict(list)
    at_gates = list(_of_gates(check))
    said = {(item.subject, item.message) for _, item in at_gates}
    for kind, item in (*at_gates, *(each for each in dict.fromkeys(others) if each.item[:2] not in said)):
        if kind.severity in SEVERITIES:
            items[kind].append(item)
    room = _room_for_each(items)

    def rank(kind: Kind) -> tuple[int, bool, bool, int, int, str]:
        severity, source = list(SEVERITIES).index(kind.severity), list(SOURCES).index(kind.source)
        is_known = not any(item.is_new for item in items[kind])
        return severity, not kind.is_unit_error, is_known, source, -len(items[kind]), kind.title

    return [
        Group(
            f"kind-{at}",
            kind,
            sorted(items[kind], key=lambda item: (not item.is_new, -size(item.subject), item)),
            room,
        )
        for at, kind in enumerate(sorted(items, key=rank), 1)
    ]


def by_output(groups: Iterable[Group], outputs: Mapping[str, Provenance]) -> dict[str, list[Found]]:
    """The findings about each output or its file, by pip_id and the gravest first."""
    pip_ids = defaultdict(list)
    for pip_id, output in outputs.items():
        for name in (pip_id, output.survey_id):
            pip_ids[name.upper()].append(pip_id)
    found = defaultdict(list)
    for group in (group for group in groups if group.kind.severity != "note"):
        for item in group.items:
            for pip_id in pip_ids.get(item.subject.upper(), ()):
                found[pip_id].append(Found(group.kind, item))
    return dict(found)


def _room_for_each(items: Mapping[Kind, list[Item]]) -> int:
    """Only the longest groups are cut, and all to the same length."""
    sizes, left = sorted(map(len, items.values())), MOST_LISTED
    for done, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - done)):
            return max(share, 1)
        left -= size
    return MOST_LISTED


def _of_gates(check: ReleaseCheck) -> Iterator[Found]:
    is_early = is_out_of_date(check)
    for finding in check.findings:
        message = _without(finding.subject, finding.message)
        if finding.lapsed:
            message += f" {finding.lapsed}"
        if finding.waiver and finding.waiver.who:
            message += f" Waived by {finding.waiver.who}: {finding.waiver.reason.rstrip('.')}."
        commands = () if finding.waiver else finding.remedies
        if is_early:  # Nothing should be waived or decided on figures that a run will replace.
            commands = tuple(command for command in commands if command == "pip-assets run")
        is_new = bool(check.previous) and finding.severity == "warning" and not finding.in_last_release
        yield Found(kind_at_gate(finding), Item(finding.subject, message, commands, is_new))


def _of_validation(state: State) -> Iterator[Found]:
    for survey_id, validation in VALIDATIONS.of(state).items():
        # A column with too many missing values also fails the check for any.
        too_many = {f.key for f in validation.findings if f.code == "threshold" and f.severity != "success"}
        for finding in (*validation.findings, *validation.facts.geography):
            is_implied = finding.code == "complete" and finding.key in too_many
            if finding.severity == "error" or (finding.severity != "success" and not is_implied):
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
    return Found(kind_of(source, finding), Item(subject, _without(subject, finding.message)))


def _without(subject: str, message: str) -> str:
    text = message.removeprefix(f"{subject}: ")
    return f"T{text[1:]}" if text.startswith("the ") else text
