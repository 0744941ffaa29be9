"""A release check, for people."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pip_assets.cli.printing import console, print_table, say
from pip_assets.model.wording import and_more, counted, some_of

if TYPE_CHECKING:
    from pip_assets.model.release_check import GateFinding, ReleaseCheck

_TWO_SCREENS = 58  # `freeze` adds a line.
_SHOWN_OF_A_KIND = 5
_KINDS_IN_TURN = 3
_TABLE_HEADINGS = 2
_STANDINGS = {
    "blocks": ("red", "blocker"),
    "warning": ("yellow", "new warning"),
    "waived": ("dim", "waived blocker"),
    "as before": ("dim", "warning"),
}


class _Line(NamedTuple):
    text: str = ""
    style: str = ""


class _Kind(NamedTuple):
    standing: str
    gate: str
    code: str


Groups = dict[_Kind, "list[GateFinding]"]


def print_check(check: "ReleaseCheck", show_all: bool) -> None:
    """Blockers come first, then new warnings. The verdict comes last, where a terminal leaves it in view."""
    groups, ending = _grouped(check), list(_ending(check))
    shown = {kind: len(findings) for kind, findings in groups.items()}
    if not show_all:
        shown = _fitting(groups, _TWO_SCREENS - _TABLE_HEADINGS - len(check.gates) - _height(ending))
    for line in _findings(groups, shown):
        say(*line)
    rows = [(g.gate, _verdict(g.applies, g.passed), g.blocking, g.waived, g.warnings) for g in check.gates]
    print_table(("gate", "verdict", "blocking", "waived", "warnings"), rows)
    for line in ending:
        say(*line)


def _verdict(applies: bool, passed: bool) -> str:
    return "does not apply" if not applies else "passed" if passed else "failed"


def _grouped(check: "ReleaseCheck") -> Groups:
    groups: Groups = defaultdict(list)
    for f in check.findings:
        standing = "as before" if f.in_last_release else "warning"
        groups[_Kind("blocks" if f.blocks else "waived" if f.waiver else standing, f.gate, f.code)].append(f)
    return dict(sorted(groups.items(), key=lambda item: list(_STANDINGS).index(item[0].standing)))


def _fitting(groups: Groups, room: int) -> dict[_Kind, int]:
    """How many of each kind to show. Blockers and new warnings take turns, so neither hides the other."""
    steps = []
    for rank, standing in enumerate(("blocks", "warning", "waived")):
        for place, kind in enumerate(kind for kind in groups if kind.standing == standing):
            for count in range(1, min(len(groups[kind]), _SHOWN_OF_A_KIND) + 1):
                steps.append((standing == "waived", count, place // _KINDS_IN_TURN, rank, place, kind))
    shown = dict.fromkeys(groups, 0)
    for _, count, *_, kind in sorted(steps):
        more = shown | {kind: count}
        if count == shown[kind] + 1 and _height(list(_findings(groups, more))) <= room:
            shown = more
    return shown


def _height(lines: list[_Line]) -> int:
    """With the rows that a terminal wraps."""
    width = console().width
    return sum(math.ceil(len(part) / width) or 1 for line in lines for part in line.text.split("\n"))


def _findings(groups: Groups, shown: dict[_Kind, int]) -> Iterator[_Line]:
    for standing, (style, noun) in _STANDINGS.items():
        kinds = [kind for kind in groups if kind.standing == standing]
        for kind in (kind for kind in kinds if shown[kind]):
            rest = len(groups[kind]) - shown[kind]
            yield _Line(f"{standing}: {kind.gate} ({kind.code})", style)
            for finding in groups[kind][: shown[kind]]:
                yield from _finding(finding)
            if rest:
                yield _Line(f"  ... {and_more(rest)}. `release check --all` shows them.", "dim")
        if hidden := [kind for kind in kinds if not shown[kind]]:
            count = counted(sum(len(groups[kind]) for kind in hidden), noun)
            codes = some_of((f"{kind.code} {len(groups[kind]):,}" for kind in hidden), 4)
            what = f"The last release had {count} too" if standing == "as before" else f"Not shown: {count}"
            yield _Line(f"{what} ({codes}). `release check --all` shows them.", style)
        if kinds:
            yield _Line()


def _finding(finding: "GateFinding") -> Iterator[_Line]:
    waiver = finding.waiver
    text = f"{finding.subject}: {waiver.reason} ({waiver.who})" if waiver else finding.message
    yield _Line(f"  {text} {finding.lapsed or ''}".rstrip())
    for command in finding.remedies if finding.blocks else ():
        yield _Line(f"    {command}", "dim")


def _ending(check: "ReleaseCheck") -> Iterator[_Line]:
    yield _Line()
    if loose := [f"{link.name} {len(link.orphans):,}" for link in check.links if link.orphans]:
        unmatched = f"Rows of one table with no match in another: {', '.join(loose)}."
        yield _Line(f"{unmatched} `release check --json` lists them under links.", "dim")
    if check.unused_waivers:
        yield _Line(f"Waivers that match no finding: {len(check.unused_waivers):,}.", "dim")
    holds = f"{counted(len(check.included), 'output')}, {counted(len(check.withheld), 'survey')} withheld"
    if check.name_taken:
        yield _Line(
            f"{check.release} has been frozen. To freeze another, set a new `release` date.", "yellow"
        )
    if not check.passed:
        yield _Line(f"{check.release} is blocked by {counted(len(check.blocking), 'finding')}.", "red")
        yield _Line('Mend each cause, or give one of its commands, with your own words for "...".')
    elif check.name_taken:
        yield _Line(f"The gates pass: {holds}.", "green")
    else:
        yield _Line(f"{check.release} can go: {holds}. `pip-assets release freeze` writes it.", "green")
