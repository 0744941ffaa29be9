"""The country-by-year grid of the surveys that the price framework expects."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from pip_assets.model.release_check import Expected, ReleaseCheck


class Look(NamedTuple):
    sign: str
    meaning: str


# A cell with several surveys takes the first of their states.
STATES = {
    "missing": Look("\N{MULTIPLICATION SIGN}", "Missing"),
    "failed": Look("!", "Failed"),
    "withheld": Look("w", "Withheld"),
    "excused": Look("\N{EN DASH}", "Missing, with a waiver"),
    "new": Look("+", "New since the last release"),
    "changed": Look("\N{BULLET}", "Figures changed"),
    "in": Look("\N{CHECK MARK}", "In the release"),
}
PRESENT = ("new", "changed", "in")


class Entry(NamedTuple):
    expected: Expected
    year: int
    state: str


class Cell(NamedTuple):
    state: str
    entries: list[Entry]


class Coverage(NamedTuple):
    years: list[int]
    cells: dict[str, dict[int, Cell]]  # By country and reporting year.
    counts: Counter[str]  # Of surveys, as the gates count them: one with two welfare measures is one.

    @property
    def present(self) -> int:
        return sum(self.counts[state] for state in PRESENT)

    def absent(self, country: str) -> list[Entry]:
        cells = self.cells.get(country, {}).values()
        return [entry for cell in cells for entry in cell.entries if entry.state not in PRESENT]


def coverage_of(check: ReleaseCheck, new: Collection[str], changed: Collection[str]) -> Coverage:
    """`new` and `changed` are pip_ids."""
    # A survey that failed has its finding under `current`, by the name of its file.
    about_absence = [f for f in check.findings if f.gate == "complete" or f.code == "failed"]
    waived = {survey_name(f.subject) for f in about_absence if f.waiver}
    waived -= {survey_name(f.subject) for f in about_absence if f.blocks}

    def entry(expected: Expected) -> Entry:
        if expected.status == "built":
            state = "new" if expected.pip_id in new else "changed" if expected.pip_id in changed else "in"
        elif expected.status == "withheld":
            state = "withheld"
        else:
            absence = "failed" if expected.status == "failed" else "missing"
            state = "excused" if expected.name in waived else absence
        return Entry(expected, expected.reporting_year or expected.surveyid_year, state)

    entries = sorted(map(entry, check.expected), key=lambda each: each.year)
    places = defaultdict(list)
    for each in entries:
        places[each.expected.country_code, each.year].append(each)
    cells: defaultdict[str, dict[int, Cell]] = defaultdict(dict)
    for (country, year), here in places.items():
        cells[country][year] = Cell(min((each.state for each in here), key=list(STATES).index), here)
    years = list(range(entries[0].year, entries[-1].year + 1)) if entries else []
    gravest_last = sorted(entries, key=lambda each: list(STATES).index(each.state), reverse=True)
    return Coverage(years, dict(cells), Counter({e.expected.name: e.state for e in gravest_last}.values()))


def survey_name(subject: str) -> str:
    """The country, year and acronym that a survey_id or a pip_id starts with."""
    return "_".join(subject.upper().split("_")[:3])
