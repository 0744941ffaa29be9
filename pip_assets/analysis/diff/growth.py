"""Splits a moved headcount into growth and redistribution (Datt and Ravallion, averaged over both ends)."""

from collections.abc import Sequence

from msgspec.structs import replace

from pip_assets.analysis.diff.attribution import ROUNDING, SnapshotOutput, by_level_and_line
from pip_assets.estimates.query import INEQUALITY, Estimate, Line, Query
from pip_assets.model.errors import SurveyError

Move = tuple[Estimate, Estimate]  # The old row and the new.


def growth_parts(
    old: SnapshotOutput, new: SnapshotOutput, queries: tuple[Query, Query], moves: Sequence[Move]
) -> list[float | None]:
    """The part of each move that is due to the mean, relative to the line. The rest is redistribution.

    Records are read only if the distribution has changed its shape, and then once for all the moves.
    """
    is_same_file = old.output.clean_hash == new.output.clean_hash
    parts: list[float | None] = [None] * len(moves)
    reshaped: dict[int, Move] = {}
    for at, (before, after) in enumerate(moves):
        if not before.mean_ppp or not after.mean_ppp:
            continue
        if is_same_file and _has_same_shape(before, after):
            parts[at] = _headcount(after) - _headcount(before)
        else:
            reshaped[at] = before, after
    if not reshaped:
        return parts
    try:
        grown = _at_other_mean(old, queries[0], list(reshaped.values()))
        shrunk = _at_other_mean(new, queries[1], [(after, before) for before, after in reshaped.values()])
    except SurveyError:
        return parts
    for (at, (before, after)), old_shape, new_shape in zip(reshaped.items(), grown, shrunk, strict=True):
        if old_shape is not None and new_shape is not None:
            parts[at] = ((old_shape - _headcount(before)) + (_headcount(after) - new_shape)) / 2
    return parts


def _at_other_mean(held: SnapshotOutput, query: Query, moves: Sequence[Move]) -> list[float | None]:
    """Each first row's headcount with the second's mean and line. Scaling welfare is scaling the line."""
    wanted = [
        (own.reporting_level, other.poverty_line * ((own.mean_ppp or 0) / (other.mean_ppp or 1)))
        for own, other in moves
    ]
    lines = tuple(dict.fromkeys(Line(amount) for _, amount in wanted))
    rows = by_level_and_line(held.snapshot.estimates(held.output, replace(query, lines=lines)))
    return [rows[row].headcount for row in wanted]


def _has_same_shape(before: Estimate, after: Estimate) -> bool:
    figures = ((getattr(before, name), getattr(after, name)) for name in INEQUALITY)
    return before.gini is not None and all(abs((a or 0) - (b or 0)) <= ROUNDING for a, b in figures)


def _headcount(row: Estimate) -> float:
    assert row.headcount is not None
    return row.headcount
