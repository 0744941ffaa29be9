"""Adds up a diff's rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from math import fsum

from pip_assets.analysis.diff.changes import CAUSES, Cause, Change, CountrySummary, Diff, Entry, Summary


def summarize(diff: Diff, line: float, has_headcounts: bool, counted: Set[tuple[str, str]]) -> Summary:
    """Only the rows in `counted`, by pip_id and level, count people, so that no area is counted twice."""
    moves = [
        change
        for change in diff.changed
        if (change.measure, change.poverty_line) == ("headcount", line)
        and change.people
        and (change.pip_id, change.reporting_level) in counted
    ]
    added, removed = (
        [
            entry
            for entry in entries
            if entry.poor is not None and (entry.pip_id, entry.reporting_level) in counted
        ]
        for entries in (diff.added, diff.removed)
    )
    rows = {(change.pip_id, change.reporting_level): change.withheld for change in diff.changed}
    return Summary(
        changed=len(rows),
        added=len(diff.added),
        removed=len(diff.removed),
        renamed=len(diff.renamed),
        withheld=sum(rows.values()) + sum(entry.withheld for entry in (*diff.added, *diff.removed)),
        poverty_line=line,
        people=_people(moves) if has_headcounts else None,
        causes=_by_cause(moves),
        growth=fsum((move.growth or 0) * _population(move) for move in moves),
        redistribution=fsum((move.redistribution or 0) * _population(move) for move in moves),
        poor_added=_poor(added),
        poor_removed=_poor(removed),
        countries=_countries(moves, added, removed),
    )


def _countries(moves: list[Change], added: list[Entry], removed: list[Entry]) -> list[CountrySummary]:
    found = []
    for code in sorted({row.pip_id[:3] for rows in (moves, added, removed) for row in rows}):
        own = [move for move in moves if move.pip_id.startswith(code)]
        come, gone = ([e for e in entries if e.pip_id.startswith(code)] for entries in (added, removed))
        found.append(
            CountrySummary(
                country_code=code,
                surveys=len(own) + len(come) + len(gone),
                people=_people(own),
                causes=_by_cause(own),
                poor_added=_poor(come),
                poor_removed=_poor(gone),
            )
        )
    return sorted(found, key=lambda each: -(abs(each.people) + each.poor_added + each.poor_removed))


def _by_cause(moves: Sequence[Change]) -> dict[Cause, float]:
    amounts = defaultdict(list)
    for move in moves:
        for cause, amount in move.causes.items():
            amounts[cause].append(amount * _population(move))
    return {cause: fsum(amounts[cause]) for cause in CAUSES if cause in amounts}


def _population(move: Change) -> float:
    assert move.people is not None and move.old is not None and move.new is not None
    return move.people / (move.new - move.old)


def _people(moves: Iterable[Change]) -> float:
    return fsum(move.people or 0 for move in moves)


def _poor(entries: Iterable[Entry]) -> float:
    return fsum(entry.poor or 0 for entry in entries)
