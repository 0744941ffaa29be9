"""A release check, for people."""

from itertools import groupby
from typing import TYPE_CHECKING

from pip_assets.cli.printing import first, print_table, say, say_rest
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    from pip_assets.model.release_check import GateFinding, ReleaseCheck

_SHOWN_OF_A_KIND = 5


def print_check(check: "ReleaseCheck", show_all: bool) -> None:
    """Blockers come first. The verdict comes last, where a terminal leaves it in view."""
    for kind, style in (("blocks", "red"), ("warning", "yellow"), ("waived", "dim")):
        findings = sorted((f for f in check.findings if _kind(f) == kind), key=lambda f: (f.gate, f.code))
        groups = [list(group) for _, group in groupby(findings, lambda f: (f.gate, f.code))]
        for group in sorted(groups, key=len, reverse=True):
            say(f"{kind}: {group[0].gate} ({group[0].code})", style)
            _print_group(group, show_all)
    rows = [
        (g.gate, "passed" if g.passed else "failed", g.blocking, g.waived, g.warnings) for g in check.gates
    ]
    print_table(("gate", "verdict", "blocking", "waived", "warnings"), rows)
    say()
    if loose := [f"{link.name} {len(link.orphans):,}" for link in check.links if link.orphans]:
        unmatched = f"Rows of one table with no match in another: {', '.join(loose)}."
        say(f"{unmatched} `release check --json` lists them under links.", "dim")
    if check.unused_waivers:
        say(f"Waivers that match no finding: {len(check.unused_waivers):,}.", "dim")
    holds = f"{counted(len(check.included), 'output')}, {counted(len(check.withheld), 'survey')} withheld"
    if check.name_taken:
        say(f"{check.release} has been frozen. To freeze another, set a new `release` date.", "yellow")
    if check.passed and check.name_taken:
        return say(f"The gates pass: {holds}.", "green")
    if check.passed:
        return say(f"{check.release} can go: {holds}. `pip-assets release freeze` writes it.", "green")
    say(f"{check.release} is blocked by {counted(len(check.blocking), 'finding')}.", "red")
    if gates := dict.fromkeys(finding.gate for finding in check.blocking if finding.waivable):
        say("Mend the causes, or waive a gate's findings together:")
        for gate in gates:
            say(f'  pip-assets release waive {gate} --reason "..." --who "..."')
    return None


def _print_group(findings: "list[GateFinding]", show_all: bool) -> None:
    shown = first(findings, show_all, _SHOWN_OF_A_KIND)
    for finding in shown:
        waiver = finding.waiver
        text = f"{finding.subject}: {waiver.reason} ({waiver.who})" if waiver else finding.message
        say(f"  {text} {finding.lapsed or ''}".rstrip())
        for command in finding.remedies if finding.blocks else ():
            if command not in text:
                say(f"    {command}", "dim")
    say_rest(len(findings) - len(shown), "`release check --all` shows them.")
    say()


def _kind(finding: "GateFinding") -> str:
    return "blocks" if finding.blocks else "waived" if finding.waiver else "warning"
