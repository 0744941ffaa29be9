"""The country-by-year grid of the surveys that the price framework expects."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pip_assets.model.auxiliary import Country
from pip_assets.model.release_check import Expected, ReleaseCheck


class Look(NamedTuple):
    sign: str
    meaning: str


# A cell with several surveys takes the first of their states.
STATES = {
    "missing": Look("\N{MULTIPLICATION SIGN}", "Missing or failed"),
    "withheld": Look("w", "Withheld"),
    "excused": Look("\N{EN DASH}", "Missing, with a waiver"),
    "new": Look("+", "New since the last release"),
    "changed": Look("\N{BULLET}", "Figures changed"),
    "in": Look("", "In the release"),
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
    counts: Counter[str]  # Of entries, by state.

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
    waived = {_survey_name(f.subject) for f in about_absence if f.waiver}
    waived -= {_survey_name(f.subject) for f in about_absence if f.blocks}

    def entry(expected: Expected) -> Entry:
        if expected.status == "built":
            state = "new" if expected.pip_id in new else "changed" if expected.pip_id in changed else "in"
        elif expected.status == "withheld":
            state = "withheld"
        else:
            state = "excused" if expected.name in waived else "missing"
        return Entry(expected, expected.reporting_year or expected.surveyid_year, state)

    entries = sorted(map(entry, check.expected), key=lambda each: each.year)
    places = defaultdict(list)
    for each in entries:
        places[each.expected.country_code, each.year].append(each)
    cells: defaultdict[str, dict[int, Cell]] = defaultdict(dict)
    for (country, year), here in places.items():
        cells[country][year] = Cell(min((each.state for each in here), key=list(STATES).index), here)
    years = list(range(entries[0].year, entries[-1].year + 1)) if entries else []
    return Coverage(years, dict(cells), Counter(each.state for each in entries))


def _survey_name(subject: str) -> str:
    return "_".join(subject.upper().split("_")[:3])


def by_region(countries: Iterable[Country]) -> dict[str, list[Country]]:
    """Those of no known region come last."""
    regions = defaultdict(list)
    for country in sorted(countries, key=lambda country: (not country.region, country.region)):
        regions[country.region].append(country)
    return dict(regions)
