"""Release notes for people: the headline year, and then the country-years."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from pip_assets.cli.printing import print_figures, print_list, print_table, say
from pip_assets.release.notes import tables
from pip_assets.release.notes.contents import Notes

_LEVELS = ("region", "old rate", "new rate", "points", "old (m)", "new (m)", "change (m)")
_SURVEYS_SHOWN = 12


def print_notes(notes: Notes, out: Path | None) -> None:
    """With a file, only the summary is shown."""
    say(tables.title(notes), "bold")
    for sentence in tables.headline(notes):
        say(sentence)
    for caution in notes.cautions:
        say(caution, "yellow")
    if out:
        return say(f"Wrote {out}.")
    by_line = tables.by_line(notes)
    for at, totals in enumerate(by_line.values()):
        title = f"\n{notes.headline_year}, at {tables.line_title(notes, totals[0])}"
        _print(_LEVELS, tables.levels_table(totals), what="regions", title=title, is_minor=at > 0)
        if not at and any(each.causes for each in totals):
            causes = tables.causes_table(totals)
            _print(causes.headings, causes, what="regions' causes", title="\nThe change in people, by cause")
    print_list(tables.meanings(total for totals in by_line.values() for total in totals), what="marks")
    if notes.surveys:
        rows = [(each.status, each.pip_id or each.old_pip_id, each.reason) for each in notes.surveys]
        # The first of each status come first, so that a long list hides no kind.
        turns = [turn for _, own in groupby(rows, lambda row: row[0]) for turn, _ in enumerate(own)]
        headers = ("status", "survey", "reason")
        print_table(headers, rows, what="country-years", title="", ranks=turns, most=_SURVEYS_SHOWN)
    return say("\n--out notes.xlsx has every year and changed figure; notes.html is a page.", "dim")


def _print(headings: Sequence[str], table: tables.Table, **options: Any) -> None:
    rows = [[tables.written(cell).replace("\N{MINUS SIGN}", "-") for cell in row] for row in table.rows]
    print_figures(headings, rows, 1, **options)
