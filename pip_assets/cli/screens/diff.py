"""A diff for people: the rows in which most people cross the line come first."""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from pip_assets.analysis.diff.changes import CAUSES, Change, Diff, Entry, Rebuilt
from pip_assets.cli.printing import ROWS_SHOWN, print_findings, print_table, say, say_rest
from pip_assets.estimates.query import POVERTY
from pip_assets.model.wording import counted, line_name

_BLOCKS_SHOWN = 10


def print_diff(diff: Diff, show_all: bool) -> None:
    whole = show_all or not sys.stdout.isatty()
    blocks = [list(group) for _, group in groupby(diff.changed, lambda c: (c.pip_id, c.reporting_level))]
    say(f"From {diff.old} to {diff.new}, in {diff.ppp_year} PPPs", "bold")
    shown = blocks if whole else blocks[:_BLOCKS_SHOWN]
    for block in shown:
        _print_block(block)
    say_rest(len(blocks) - len(shown))
    for title, entries in (("Added", diff.added), ("Removed", diff.removed)):
        _print_entries(title, entries, whole)
    if diff.findings:
        say()
        print_findings(diff.findings if whole else diff.findings[:ROWS_SHOWN])
        say_rest(0 if whole else len(diff.findings) - ROWS_SHOWN)
    _print_rebuilt(diff.rebuilt, whole)
    hidden = f" {counted(diff.hidden, 'move')} of up to {diff.threshold:g} hidden." if diff.hidden else ""
    counts = (
        f"{counted(len(blocks), 'row')} changed, {len(diff.added):,} added, {len(diff.removed):,} removed."
    )
    say(f"\n{counts if blocks or diff.added or diff.removed else 'No figure changed.'}{hidden}")


def _print_rebuilt(nodes: Sequence[Rebuilt], whole: bool) -> None:
    if counts := Counter(node.stage for node in nodes):
        say(f"\nA run would build: {', '.join(f'{stage} {count:,}' for stage, count in counts.items())}.")
    lines = [
        f"  {node.stage} {node.entity_id}, {name}: {_value(old)} -> {_value(new)}"
        for node in nodes
        for name, (old, new) in node.figures.items()
    ]
    for line in (shown := lines if whole else lines[:ROWS_SHOWN]):
        say(line)
    say_rest(len(lines) - len(shown))


def print_figures(
    headers: Sequence[str], rows: Sequence[Sequence[str]], labels: int, show_all: bool = True
) -> None:
    """The columns after the first `labels` hold formatted numbers, and are set to the right."""
    widths = [
        max(map(len, column)) * (at >= labels) for at, column in enumerate(zip(headers, *rows, strict=True))
    ]
    titles, *cells = (list(map(str.rjust, row, widths)) for row in (headers, *rows))
    print_table(titles, cells, show_all=show_all)


def _print_block(changes: list[Change]) -> None:
    first = changes[0]
    switch = "" if first.old_pip_id == first.pip_id else f" (was {first.old_pip_id})"
    crossing = ""
    if people := round(first.people or 0):
        crossing = (
            f": {abs(people):,} {'more' if people > 0 else 'fewer'} below {line_name(first.poverty_line)}"
        )
    say(f"\n{first.pip_id}{switch}, {first.reporting_level}{crossing}", "bold")
    for item in first.inputs:
        say(f"  {item.input}: {_value(item.old)} -> {_value(item.new)}")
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
    if any(change.remainder for change in changes):
        say("* The remainder: it includes what could not be recomputed.", "dim")


def _print_entries(title: str, entries: Sequence[Entry], whole: bool) -> None:
    outputs = [list(group) for _, group in groupby(entries, lambda entry: (entry.pip_id, entry.reason))]
    if outputs:
        say(f"\n{title}", "bold")
    shown = outputs if whole else outputs[: ROWS_SHOWN // 2]
    for levels in shown:
        first, names = levels[0], ", ".join(entry.reporting_level for entry in levels)
        reason = f": {'Until now: ' if title == 'Added' else ''}{first.reason}" if first.reason else ""
        say(f"  {first.pip_id} ({names}){reason}")
    say_rest(len(outputs) - len(shown))


def _precise(measure: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    if measure == "population":
        return f"{value:{sign},.0f}"
    return f"{value:{sign}.4%}" if measure in POVERTY else f"{value:{sign},.6f}"


def _value(value: object) -> str:
    return "none" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
