"""The titles, tables and notes on method that the page, the workbook and the screen share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pip_assets.analysis.diff.changes import CAUSES, Cause
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import MEANINGS, counted, in_millions, line_name
from pip_assets.release.notes.contents import FigureNote, Notes, SurveyNote, TotalNote
from pip_assets.report.movers import CAUSE_NAMES
from pip_assets.report.poverty_profile.sheet import Cell
from pip_assets.report.poverty_profile.wording import CENTS, DOLLARS, INDEX, PERCENT, Format

YEAR, MEAN = Format("{:.0f}", "0"), Format("${:,.3f}", '"$"#,##0.000')
PEOPLE = Format("{:+,.0f}", "+#,##0;-#,##0;0")
TWO_PLACES, FOUR_PLACES = (
    Format("{:+,.2f}", "+#,##0.00;-#,##0.00;0.00"),
    Format("{:+,.4f}", "+0.0000;-0.0000;0"),
)
# Each measure's name and format, and the factor and format of a change in it.
_MEASURES = {
    "headcount": ("Poverty rate", PERCENT, 100, TWO_PLACES),
    "mean_ppp": ("Mean", MEAN, 1, FOUR_PLACES),
    "gini": ("Gini", INDEX, 1, FOUR_PLACES),
}
_SHORT_NAMES = {"headcount": "rate", "mean_ppp": "mean", "gini": "Gini"}
_RATES = ("Old rate", "New rate", "Change, points")
_MILLIONS = ("Old poor, millions", "New poor, millions", "Change, millions")
METHOD = {
    "Causes": "Each cause's part is its average effect over every order of the revisions, so the parts "
    "add up to the change. Each total is rounded by itself, so the regions may miss the world by a few "
    "people.",
    "Country-years": "Each is a survey and welfare type. It is revised if its mean, Gini or a poverty "
    "rate has moved, and renamed if a survey of another name has taken its year.",
    "Rounding": "Means and Ginis are rounded as in each release's public tables, and their causes no more "
    "finely. A smaller move is not listed, so a revised country-year may have no changed figure. Rates and "
    "numbers of poor are exact.",
    "Blanks": "A figure that rests on too few households, in either release, is not given.",
}


class Table(NamedTuple):
    headings: Sequence[str]
    rows: list[Sequence[Cell]]


def written(cell: Cell) -> str:
    """A change that rounds to nothing has no sign."""
    if not isinstance(cell, tuple):
        return cell or ""
    text = cell[1](cell[0])
    return text if text.strip("+\N{MINUS SIGN}0.") else text.lstrip("+\N{MINUS SIGN}")


def title(notes: Notes) -> str:
    return f"What's new: from {notes.old} to {notes.new}"


def headline(notes: Notes) -> list[str]:
    """The world at the first line, and then the numbers of country-years."""
    found = []
    for world in (t for t in by_line(notes).get(notes.poverty_line, ()) if t.group == WORLD_CODE):
        if world.old is not None and world.new is not None:
            change = world.new - world.old
            moved = f"{in_millions(abs(change))} {'more' if change > 0 else 'fewer'} than" if change else "as"
            was = f" at {line_name(world.old_poverty_line)}" * (notes.old_ppp_year != notes.ppp_year)
            found.append(
                f"{in_millions(world.new)} people lived on less than {line_name(world.poverty_line)} a day "
                f"in {world.reporting_year}{f' ({mark(world)})' * bool(mark(world))}, {moved} before{was}."
            )
    counts = ", ".join(f"{n:,} {status}" for status, n in Counter(s.status for s in notes.surveys).items())
    if counts:
        return [*found, f"Country-years: {counts}. Changed: {counted(len(notes.figures), 'figure')}."]
    return [*found, "No country-year is new, dropped, renamed or revised."]


def by_line(notes: Notes) -> dict[float, list[TotalNote]]:
    """The headline year's totals. The first line comes first."""
    own = (each for each in notes.totals if each.reporting_year == notes.headline_year)
    lines = {line: list(totals) for line, totals in groupby(own, lambda each: each.poverty_line)}
    return dict(sorted(lines.items(), key=lambda pair: pair[0] != notes.poverty_line))


def line_title(notes: Notes, total: TotalNote) -> str:
    was = f", against {line_name(total.old_poverty_line)} in {notes.old_ppp_year} PPPs"
    now = f"{line_name(total.poverty_line)} a day in {notes.ppp_year} PPPs"
    return now + was * (notes.old_ppp_year != notes.ppp_year)


def mark(total: TotalNote) -> str:
    """Empty if both figures are actual."""
    was, now = total.old_estimate_type, total.estimate_type
    if not (was and now):
        return ("new only" if now else "old only") + f", {now or was}" * ((now or was) != "actual")
    return f"{now}, was {was}" if was != now else "" if now == "actual" else now


def meanings(totals: Iterable[TotalNote]) -> list[str]:
    marks = {kind for each in totals for kind in (each.old_estimate_type, each.estimate_type)}
    return [f"{kind.capitalize()}: {meaning}." for kind, meaning in MEANINGS.items() if kind in marks]


def levels_table(totals: Sequence[TotalNote], by_year: bool = False) -> Table:
    """Old against new, in rates and millions."""
    rows: list[Sequence[Cell]] = [[_label(each, by_year), *_levels(each)] for each in totals]
    return Table(["Year" if by_year else "Region", *_RATES, *_MILLIONS], rows)


def causes_table(totals: Sequence[TotalNote]) -> Table:
    """To the person, so that the parts add up as they are shown."""
    causes = _causes_in(totals)
    rows: list[Sequence[Cell]] = [
        [each.name, *_people(each, causes)] for each in totals if None not in (each.old, each.new)
    ]
    return Table(["Region", *(CAUSE_NAMES[cause] for cause in causes), "Change"], rows)


def totals_table(totals: Sequence[TotalNote]) -> Table:
    """All that the two above have, with a column for each thing that a reader may filter by."""
    causes, has_old_lines = _causes_in(totals), any(t.old_poverty_line != t.poverty_line for t in totals)
    rows: list[Sequence[Cell]] = [
        [
            *(each.name, each.group, (each.reporting_year, YEAR), (each.poverty_line, DOLLARS)),
            *[(each.old_poverty_line, DOLLARS)] * has_old_lines,
            *(*_levels(each), *_people(each, causes), each.old_estimate_type, each.estimate_type),
        ]
        for each in totals
    ]
    headings = ["Region", "Code", "Year", "Line", *["Old line"] * has_old_lines, *_RATES, *_MILLIONS]
    headings += [f"{CAUSE_NAMES[cause]}, people" for cause in causes]
    return Table([*headings, "Change, people", "Old estimate", "New estimate"], rows)


def surveys_table(surveys: Sequence[SurveyNote], line: float, is_full: bool = False) -> Table:
    """The full one has each one's status and both ids."""
    measures = [name for name in _MEASURES if any(name in each.figures for each in surveys)]
    rows: list[Sequence[Cell]] = [
        [
            *(each.country_name, (each.reporting_year, YEAR)),
            *([each.status, each.old_pip_id, each.pip_id] if is_full else [each.pip_id or each.old_pip_id]),
            each.reason,
            *((each.figures.get(name), _MEASURES[name][1]) for name in measures),
        ]
        for each in surveys
    ]
    ids = ["Status", "Old survey", "New survey"] if is_full else ["Survey"]
    return Table(["Country", "Year", *ids, "Reason", *(_measure_name(name, line) for name in measures)], rows)


def figures_table(figures: Sequence[FigureNote]) -> Table:
    """A row for each figure, with its causes."""
    causes, rows = _causes_in(figures), list[Sequence[Cell]]()
    for each in figures:
        _, format, factor, of_change = _MEASURES[each.measure]
        parts = (_change(each.old, each.new), *(each.causes.get(cause) for cause in causes))
        rows.append(
            [
                *(each.country_name, (each.reporting_year, YEAR), each.pip_id, each.reporting_level),
                _measure_name(each.measure, each.poverty_line, each.old_poverty_line),
                *((each.old, format), (each.new, format)),
                *((part and part * factor, of_change) for part in parts),
            ]
        )
    headings = ["Country", "Year", "Survey", "Level", "Measure", "Old", "New", "Change"]
    return Table([*headings, *(CAUSE_NAMES[cause] for cause in causes)], rows)


def brief_figures_table(notes: Notes) -> Table:
    """A row for each survey and level, with the rate at the first line alone."""
    first = [each for each in notes.figures if each.poverty_line in (None, notes.poverty_line)]
    measures = [name for name in _MEASURES if any(each.measure == name for each in first)]
    rows: list[Sequence[Cell]] = []
    for (pip_id, level), group in groupby(first, lambda each: (each.pip_id, each.reporting_level)):
        own = {each.measure: each for each in group}
        one, causes = next(iter(own.values())), _causes_in(own.values())
        # Without the country and year, which have their own columns.
        survey = pip_id.split("_", 2)[2] + f", {level}" * (level != "national")
        reason = ", ".join(CAUSE_NAMES[cause] for cause in causes)
        rows.append([one.country_name, (one.reporting_year, YEAR), survey, *_sides(own, measures), reason])
    sides = (f"{side} {_SHORT_NAMES[name]}" for name in measures for side in ("Old", "New"))
    return Table(["Country", "Year", "Survey", *sides, "Causes"], rows)


def _sides(figures: Mapping[str, FigureNote], measures: Sequence[str]) -> Iterator[Cell]:
    for name in measures:
        each, format = figures.get(name), _MEASURES[name][1]
        yield from ((figure, format) for figure in ((each.old, each.new) if each else (None, None)))


def _measure_name(measure: str, line: float | None, old_line: float | None = None) -> str:
    if measure != "headcount" or line is None:
        return _MEASURES[measure][0]
    was = f" (old: {line_name(old_line)})" if old_line and old_line != line else ""
    return f"Poverty rate at {line_name(line)}{was}"


def _label(total: TotalNote, by_year: bool) -> str:
    name = str(total.reporting_year) if by_year else total.name
    return f"{name} ({mark(total)})" if mark(total) else name


def _levels(total: TotalNote) -> Iterator[Cell]:
    points = _change(total.old_headcount, total.new_headcount)
    yield from (
        (total.old_headcount, PERCENT),
        (total.new_headcount, PERCENT),
        (points and 100 * points, TWO_PLACES),
    )
    for people, format in (
        (total.old, CENTS),
        (total.new, CENTS),
        (_change(total.old, total.new), TWO_PLACES),
    ):
        yield people and people / 1e6, format


def _people(total: TotalNote, causes: Sequence[Cause]) -> Iterator[Cell]:
    yield from ((total.causes.get(cause), PEOPLE) for cause in causes)
    yield _change(total.old, total.new), PEOPLE


def _change(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else new - old


def _causes_in(rows: Iterable[TotalNote | FigureNote]) -> list[Cause]:
    found = {cause for each in rows for cause in each.causes}
    return [cause for cause in CAUSES if cause in found]
