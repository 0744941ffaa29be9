"""What a comparison finds."""

from collections import Counter
from datetime import datetime
from typing import Literal

from msgspec import Struct

from pip_assets.analysis.diff.changes import Cause
from pip_assets.estimates.query import DECILES
from pip_assets.model.findings import Finding
from pip_assets.model.wording import counted

Kind = Literal["surveys", "lineup", "lineup_means", "totals"]
KINDS: dict[Kind, str] = {
    "surveys": "survey years",
    "lineup": "lined-up years",
    "lineup_means": "lined-up means, by survey",
    "totals": "regions and the world",
}


class Place(Struct, frozen=True, kw_only=True, gc=False):
    """What a row is about. In a table of totals, `country_code` is the region's."""

    country_code: str
    reporting_year: int
    reporting_level: str | None = None
    welfare_type: str | None = None
    survey_acronym: str | None = None
    poverty_line: float | None = None
    pip_id: str | None = None  # Ours, in a survey year.
    row: int | None = None  # Of their table, as a spreadsheet numbers it.

    @property
    def name(self) -> str:
        level = None if self.reporting_level == "national" else self.reporting_level
        parts = self.country_code, self.reporting_year, self.survey_acronym, level, self.welfare_type
        return " ".join(str(part) for part in parts if part)


class Difference(Place, frozen=True, kw_only=True, gc=False):
    """`ours` is None where they have a figure and we leave it blank."""

    measure: str
    ours: float | None
    theirs: float
    likely_cause: Cause | None


def apart(ours: float | None, theirs: float) -> float:
    """By which differences are ranked."""
    return 1.0 if ours is None else abs(ours - theirs) / max(abs(ours), abs(theirs), 1)


class Tally(Struct, kw_only=True):
    """How one measure fared."""

    compared: int = 0
    differing: int = 0
    blank: int = 0  # Figures that we have, in paired rows, and that their table leaves blank.
    largest: float = 0.0  # The largest difference, in the terms of the tolerance.


class Agreement(Struct, frozen=True, kw_only=True):
    """`matched` counts rows of their table. `differing` has an entry for each figure."""

    matched: int
    no_result: int  # Paired rows that neither match nor differ, as no result of theirs could be compared.
    differing: list[Difference]
    only_ours: list[Place]
    only_theirs: list[Place]
    measures: dict[str, Tally]
    findings: list[Finding]
    kind: Kind
    file: str
    sha256: str
    codes: list[str]  # The countries or regions in their table.
    against: str  # A release's name, or the store's version.
    ppp_year: int
    tolerance: float
    compared_at: datetime

    @property
    def agrees(self) -> bool:
        return not self.differing

    def summary(self) -> dict[str, Tally]:
        """`measures`, with the ten deciles as one."""
        found: dict[str, Tally] = {}
        for name, tally in self.measures.items():
            whole = found.setdefault("deciles" if name in DECILES else name, Tally())
            whole.compared += tally.compared
            whole.differing += tally.differing
            whole.blank += tally.blank
            whole.largest = max(whole.largest, tally.largest)
        return found

    def by_row(self) -> list[list[Difference]]:
        """Each differing row's figures, the most telling first."""
        rows: dict[int | None, list[Difference]] = {}
        for each in self.differing:
            rows.setdefault(each.row, []).append(each)
        return list(rows.values())

    def causes(self) -> list[tuple[Cause | None, int]]:
        """How many differing rows have each likely cause, going by their most telling figure."""
        return Counter(own[0].likely_cause for own in self.by_row()).most_common()

    def not_covered(self) -> list[str]:
        """Our countries or regions of which their table has no row at all."""
        return sorted({each.country_code for each in self.only_ours} - set(self.codes))

    def lacking_there(self) -> list[Place]:
        """Our other rows that their table lacks."""
        codes = set(self.codes)
        return [each for each in self.only_ours if each.country_code in codes]

    def verdict(self) -> str:
        differing, unpaired = len(self.by_row()), len(self.only_theirs)
        paired = counted(self.matched + differing + self.no_result, "paired row" if unpaired else "row")
        if differing:
            text = f"{differing:,} of {paired} {'differs' if differing == 1 else 'differ'}"
        elif self.no_result:
            text = f"{self.matched:,} of {paired} {'matches' if self.matched == 1 else 'match'}"
        else:
            text = f"All {paired} match" if self.matched > 1 else f"The {paired} matches"
        text += f"; {self.no_result:,} had no result to compare" * bool(self.no_result)
        return text + f", and we lack {counted(unpaired, 'row')} of the table" * bool(unpaired)
