"""A release check, for people."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pip_assets.cli.printing import print_table, say
from pip_assets.cli.screenful import Listing, screen
from pip_assets.model.wording import counted, some_of

if TYPE_CHECKING:
    from pip_assets.model.release_check import GateFinding, ReleaseCheck

_SHOWN_OF_A_KIND = 5
_ADVICE = "`release check --all` shows them."
# In the order of printing: the style, and what several are called.
_STATUSES = {
    "blocks": ("red", "blockers"),
    "warning": ("yellow", "new warnings"),
    "waived": ("dim", "waived blockers"),
    "as before": ("dim", "warnings"),
}


def print_check(check: "ReleaseCheck") -> None:
    """Blockers come first, then new warnings. The verdict comes last, where a terminal leaves it in view."""
    for status in _STATUSES:
        if not (findings := [each for each in check.findings if _status(each) == status]):
            continue
        if status == "as before" and not screen().shows_all:
            count = counted(len(findings), "warning")
            say(f"The last release had {count} too ({_codes(findings)}). {_ADVICE}", "dim")
        else:
            _print_findings(status, findings)
        say()
    rows = [(g.gate, _verdict(g.applies, g.passed), g.blocking, g.waived, g.warnings) for g in check.gates]
    print_table(("gate", "verdict", "blocking", "waived", "warnings"), rows)
    _print_conclusion(check)


def _status(finding: "GateFinding") -> str:
    if finding.blocks:
        return "blocks"
    if finding.waiver:
        return "waived"
    return "as before" if finding.in_last_release else "warning"


def _verdict(applies: bool, passed: bool) -> str:
    return "does not apply" if not applies else "passed" if passed else "failed"


def _codes(findings: Sequence["GateFinding"]) -> str:
    return some_of((f"{code} {count:,}" for code, count in Counter(f.code for f in findings).items()), 4)


def _print_findings(status: str, findings: Sequence["GateFinding"]) -> None:
    """Under a heading for each kind. A list that is cut has the first of every kind before any second."""
    style, plural = _STATUSES[status]
    by_kind: dict[tuple[str, str], list[GateFinding]] = {}
    for finding in findings:
        by_kind.setdefault((finding.gate, finding.code), []).append(finding)
    kinds = list(by_kind.values())
    turns = sorted((turn, kind) for kind, own in enumerate(kinds) for turn in range(len(own)))

    def draw(count: int) -> None:
        for kind, shown in sorted(Counter(kind for _, kind in turns[:count]).items()):
            say(f"{status}: {kinds[kind][0].gate} ({kinds[kind][0].code})", style)
            for finding in kinds[kind][:shown]:
                _print_finding(finding)

    most = sum(turn < _SHOWN_OF_A_KIND for turn, _ in turns)
    advice = f"In all: {_codes(findings)}. {_ADVICE}"
    screen().add(Listing(len(findings), draw, plural, most, advice, is_minor=status == "waived"))


def _print_finding(finding: "GateFinding") -> None:
    waiver = finding.waiver
    text = f"{finding.subject}: {waiver.reason} ({waiver.who})" if waiver else finding.message
    say(f"  {text} {finding.lapsed or ''}".rstrip())
    for command in finding.remedies if finding.blocks else ():
        say(f"    {command}", "dim")


def _print_conclusion(check: "ReleaseCheck") -> None:
    say()
    if loose := [f"{link.name} {len(link.orphans):,}" for link in check.links if link.orphans]:
        unmatched = f"Rows of one table with no match in another: {', '.join(loose)}."
        say(f"{unmatched} `release check --json` lists them under links.", "dim")
    if check.unused_waivers:
        say(f"Waivers that match no finding: {len(check.unused_waivers):,}.", "dim")
    holds = f"{counted(len(check.included), 'output')}, {counted(len(check.withheld), 'survey')} withheld"
    if check.name_taken:
        say(f"{check.release} has been frozen. To freeze another, set a new `release` date.", "yellow")
    if not check.passed:
        say(f"{check.release} is blocked by {counted(len(check.blocking), 'finding')}.", "red")
        say('Mend each cause, or give one of its commands, with your own words for "...".')
    elif check.name_taken:
        say(f"The gates pass: {holds}.", "green")
    else:
        say(f"{check.release} can go: {holds}. `pip-assets release freeze` writes it.", "green")
