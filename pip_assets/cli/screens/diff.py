"""A diff for people: a summary, then the rows in which most people cross the line."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from pip_assets.analysis.diff.changes import (
    CAUSES,
    RENAME_AWAITED,
    Change,
    Diff,
    Entry,
    Rebuilt,
    SampledChange,
    Summary,
)
from pip_assets.analysis.diff.compare import ABOUT_TOTALS
from pip_assets.cli.printing import precisely, print_figures, print_finding, print_findings, print_list, say
from pip_assets.cli.screens.world_change import print_world_change
from pip_assets.estimates.query import POVERTY
from pip_assets.model.wording import counted, line_name

_LISTED, _INPUTS_SHOWN = 10, 6


def print_diff(diff: Diff) -> None:
    blocks = [list(group) for _, group in groupby(diff.changed, lambda c: (c.pip_id, c.reporting_level))]
    say(f"From {diff.old} to {diff.new}, in {diff.ppp_year} PPPs", "bold")
    others = [each for each in diff.findings if each.code not in ABOUT_TOTALS]
    for finding in (each for each in diff.findings if each.code in ABOUT_TOTALS):
        print_finding(finding)
    if diff.totals:
        print_world_change(diff)
        say("\nSurveys, in their own years", "bold")
    if diff.summary:
        _print_summary(diff, diff.summary)
    print_findings((each for each in others if each.severity == "error"), what="errors", most=_LISTED)
    for title, entries in (("Removed", diff.removed), ("Added", diff.added)):
        _print_entries(title, entries)
    _print_renamed(diff)
    _print_sampling(diff.sampling)
    print_list(blocks, _print_block, what="changed rows", most=_LISTED)
    _print_rebuilt(diff.rebuilt)
    print_findings((each for each in others if each.severity != "error"), what="warnings", most=_LISTED)


def _print_summary(diff: Diff, summary: Summary) -> None:
    counts = (
        f"{counted(summary.changed, 'row')} changed, {summary.added:,} added, {summary.removed:,} removed."
    )
    is_all = not any(finding.code in ABOUT_TOTALS for finding in diff.findings)
    same = "No figure changed." if is_all else "The surveys' own figures are the same."
    notes = (
        counts if summary.changed or summary.added or summary.removed else same,
        summary.withheld and f"Withheld: {summary.withheld:,} of them.",
        summary.renamed and f"{counted(summary.renamed, 'survey')} renamed.",
        diff.hidden and f"{counted(diff.hidden, 'move')} of up to {diff.threshold:g} hidden.",
    )
    say(" ".join(note for note in notes if note))
    if awaited := sum(finding.code == RENAME_AWAITED for finding in diff.findings):
        say(f"Of the surveys removed, {awaited:,} have a new name, but no file of it. See the warnings.")
    if not summary.countries:
        return
    line = line_name(summary.poverty_line)
    if summary.causes:
        say(f"People below {line}, summed over surveys: {_people(summary.people) or 0} net", "bold")
        causes = sorted(summary.causes, key=lambda cause: -abs(summary.causes[cause]))
        say("  " + ", ".join(f"{cause} {_people(summary.causes[cause]) or 0}" for cause in causes))
        say(f"  growth {_people(summary.growth) or 0}, redistribution {_people(summary.redistribution) or 0}")
    for kind, poor in (("removed", summary.poor_removed), ("added", summary.poor_added)):
        if poor:
            say(f"People below {line} in the surveys {kind}: {poor:,.0f}")
    shown = summary.countries
    columns = {
        "country": [each.country_code for each in shown],
        "main cause": [max(c.causes, key=lambda k: abs(c.causes[k])) if c.causes else "" for c in shown],
        "surveys": [f"{each.surveys:,}" for each in shown],
        "net change": [_people(each.people) for each in shown],
        "in removed": [_people(each.poor_removed, "") for each in shown],
        "in added": [_people(each.poor_added, "") for each in shown],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    rows, labels = list(zip(*filled.values(), strict=True)), 1 + ("main cause" in filled)
    # The world's change has ranked the countries already.
    is_minor = diff.world is not None
    print_figures(
        list(filled), rows, labels, what="countries' surveys", title="", most=_LISTED, is_minor=is_minor
    )


def _print_renamed(diff: Diff) -> None:
    ranks = {pip_id: at for at, pip_id in enumerate(dict.fromkeys(change.pip_id for change in diff.changed))}
    renamed = sorted(diff.renamed, key=lambda each: ranks.get(each.pip_id, len(ranks)))
    lines = [
        f"  {each.old_pip_id} -> {each.pip_id}{_mark(each.withheld)}"
        + ", figures moved" * (each.pip_id in ranks)
        for each in renamed
    ]
    print_list(lines, what="renamed surveys", title="\nRenamed", most=_LISTED)


def _print_sampling(changes: Sequence[SampledChange]) -> None:
    rates = sorted((c for c in changes if c.measure == "headcount"), key=lambda c: -abs(c.new - c.old))
    if not rates:
        return
    title = f"\nHeadcounts at {line_name(rates[0].poverty_line)} and their sampling error, in points"
    rows = [
        (
            c.pip_id + ("" if c.reporting_level == "national" else f" ({c.reporting_level})"),
            "its old file" if c.is_revision else str(c.old_reporting_year),
            f"{100 * (c.new - c.old):+.2f}",
            f"{100 * c.margin:.2f}",
            "yes" if c.exceeds_sampling_error else "no",
        )
        for c in rates
    ]
    headers = ("survey", "against", "change", "95% margin", "exceeds it")
    print_figures(headers, rows, 2, what="sampling errors", title=title, most=_LISTED, is_minor=True)


def _print_rebuilt(nodes: Sequence[Rebuilt]) -> None:
    if counts := Counter(node.stage for node in nodes):
        say(f"\nA run would build: {', '.join(f'{stage} {count:,}' for stage, count in counts.items())}.")
    lines = [
        f"  {node.stage} {node.entity_id}, {name}: {precisely(old)} -> {precisely(new)}"
        for node in nodes
        for name, (old, new) in node.figures.items()
    ]
    print_list(lines, what="figures of other steps", is_minor=True)


def _print_block(changes: list[Change]) -> None:
    first = changes[0]
    switch = "" if first.old_pip_id == first.pip_id else f" (was {first.old_pip_id})"
    crossing = ""
    if people := round(first.people or 0):
        crossing = (
            f": {abs(people):,} {'more' if people > 0 else 'fewer'} below {line_name(first.poverty_line)}"
        )
    say(f"\n{first.pip_id}{switch}, {first.reporting_level}{_mark(first.withheld)}{crossing}", "bold")
    if decision := next((change.decision for change in changes if change.decision), None):
        say(f"  {decision}")
    inputs = [f"  {item.input}: {precisely(item.old)} -> {precisely(item.new)}" for item in first.inputs]
    print_list(inputs, what="inputs", most=_INPUTS_SHOWN)
    causes = [cause for cause in CAUSES if any(cause in change.causes for change in changes)]
    several_lines = len({change.poverty_line for change in changes}) > 1
    rows = [
        (
            c.measure
            + (f" at {line_name(c.poverty_line)}" if several_lines and c.measure in POVERTY else ""),
            *(_precise(c.measure, value) for value in (c.old, c.new)),
            *(_precise(c.measure, c.causes.get(k), "+") + ("*" if k == c.remainder else "") for k in causes),
        )
        for c in changes
    ]
    print_figures(("measure", "old", "new", *causes), rows, labels=1)
    for c in (change for change in changes if change.growth is not None):
        at = f" at {line_name(c.poverty_line)}" if several_lines else ""
        growth, rest = (_precise(c.measure, part, "+") for part in (c.growth, c.redistribution))
        parts = f"growth {growth}, redistribution {rest}" if c.redistribution else "all due to growth"
        say(f"  headcount{at}: {parts}")
    if any(change.remainder for change in changes):
        say("* The remainder: it includes what could not be recomputed.", "dim")


def _print_entries(title: str, entries: Sequence[Entry]) -> None:
    def show(levels: list[Entry]) -> None:
        first, names = levels[0], ", ".join(entry.reporting_level for entry in levels)
        poor = "" if first.poor is None else f"{first.poor:,.0f} poor; "
        say(f"  {first.pip_id} ({names}){_mark(first.withheld)}: {poor}cause: {first.cause}")
        if first.reason:
            say(f"    {'Until now: ' if title == 'Added' and not first.decision else ''}{first.reason}")

    outputs = [list(group) for _, group in groupby(entries, lambda entry: (entry.pip_id, entry.reason))]
    outputs.sort(key=lambda levels: -max(entry.poor or 0 for entry in levels))
    print_list(outputs, show, what=f"{title.lower()} outputs", title=f"\n{title}", most=_LISTED)


def _mark(is_withheld: bool) -> str:
    return " [withheld]" if is_withheld else ""


def _people(count: float | None, sign: str = "+") -> str:
    return f"{round(count):{sign},}" if count and round(count) else ""


def _precise(measure: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    if measure == "population":
        return f"{value:{sign},.0f}"
    return f"{value:{sign}.4%}" if measure in POVERTY else f"{value:{sign},.6f}"
