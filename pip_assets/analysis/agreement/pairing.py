"""Pairs their rows with ours by what they are about, since no id of theirs equals ours."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pip_assets.analysis.agreement.our_rows import OurRow
from pip_assets.analysis.agreement.their_table import Marks, TheirRow, TheirTable


def paired(table: TheirTable, our_rows: Iterable[OurRow]) -> list[tuple[TheirRow, OurRow | None]]:
    """Each of their rows, in its order. One of ours stands beside at most one of theirs at each line."""
    ours = defaultdict[tuple[str, int], list[OurRow]](list)
    for own in our_rows:
        ours[own.place.country_code, own.place.reporting_year].append(own)
    theirs = defaultdict[tuple[str, int, float | None], list[TheirRow]](list)
    for row in table.rows:
        theirs[row.place.country_code, row.place.reporting_year, row.place.poverty_line].append(row)
    # A lined-up year has one figure, whichever welfare it rests on. A survey's income is not its consumption.
    fewest_marks = 0 if table.kind == "lineup" else 1
    found = {
        row.place.row: own
        for (code, year, _), rows in theirs.items()
        for row, own in _pairs(rows, ours[code, year], fewest_marks)
    }
    return [(row, found.get(row.place.row)) for row in table.rows]


def _pairs(
    theirs: list[TheirRow], ours: list[OurRow], fewest_marks: int
) -> Iterator[tuple[TheirRow, OurRow]]:
    """The closest first: an acronym decides between two surveys, and a renamed one still pairs."""
    free, left = sorted(ours, key=_usual_first), list(theirs)
    for count in range(len(left[0].marks), fewest_marks - 1, -1):
        for row in list(left):
            level = row.place.reporting_level
            fitting = (own for own in free if level in (None, own.place.reporting_level))
            if own := next((own for own in fitting if _alike(row.marks, own.marks, count)), None):
                free.remove(own)
                left.remove(row)
                yield row, own


def _alike(theirs: Marks, ours: Marks, count: int) -> bool:
    return all(a is None or b is None or a == b for a, b in zip(theirs[:count], ours[:count], strict=True))


def _usual_first(row: OurRow) -> tuple[bool, bool]:
    """What a table means if it gives no level or welfare type."""
    return row.place.reporting_level != "national", row.place.welfare_type != "consumption"
