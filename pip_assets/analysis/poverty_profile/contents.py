"""What a poverty profile holds. None is a figure that is unknown or left blank."""

from pathlib import Path
from typing import Literal

from msgspec import Struct


class Figure(Struct, frozen=True):
    """An estimate, its standard error and the ends of its 95% confidence interval."""

    value: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    degrees_of_freedom: float | None = None  # Of the interval.

    def times(self, factor: float) -> "Figure":
        parts = (self.value, self.se, self.low, self.high)
        value, se, low, high = (None if part is None else part * factor for part in parts)
        return Figure(value, se, low, high, self.degrees_of_freedom)


class Headline(Struct, frozen=True):
    headcount: Figure
    poverty_gap: Figure
    poverty_severity: Figure
    mean: Figure
    gini: Figure
    poor: Figure


class Group(Struct, frozen=True):
    label: str
    headcount: Figure = Figure()
    population_share: float | None = None
    share_of_poor: float | None = None
    poor: float | None = None
    households: int | None = None
    observations: int | None = None
    note: str | None = None  # Why it is blank.


class Breakdown(Struct, frozen=True):
    column: str
    groups: list[Group]
    total: Group
    label: str = ""  # The column's, in the survey's file or its dataset file.


class Bin(Struct, frozen=True):
    """The people with welfare from `low` to just under `high`. An open end is None."""

    low: float | None
    high: float | None
    share: float
    height: float | None  # The share for each `Histogram.width` that the bin spans.
    is_poor: bool  # Whether all of it is below the line.


class Histogram(Struct, frozen=True):
    width: float  # Of a bin that was not joined to another.
    bins: list[Bin]


class Point(Struct, frozen=True):
    """A curve's value for the people up to `rank`, or for the slice of them that ends there."""

    rank: float
    value: float | None


class Growth(Struct, frozen=True):
    """Real growth a year in welfare per head."""

    against: str
    years: float
    price_ratio: float | None  # None if both surveys are in PPP dollars.
    of_mean: float
    points: list[Point]
    against_name: str  # Such as "HBS survey of 2015".


class PovertyProfile(Struct, frozen=True, kw_only=True):
    """Amounts are PPP dollars a day or local currency a year, as `line_unit` says."""

    pip_id: str
    survey_id: str
    country: str
    survey: str
    year: int
    welfare_type: str
    level: str
    data: Literal["records", "imputed", "binned", "grouped"]
    observations: int
    households: int | None
    has_household_ids: bool  # Without them, the policy takes records of equal welfare and weight for one.
    households_are_known: bool  # If not, each count of them is the fewest that there can be.
    citation: str
    poverty_line: float
    line_unit: str
    line_rule: str | None
    line_is_rounded: bool
    line_varies: bool
    ppp_year: int
    floor: float
    is_equivalised: bool
    poor_counted_by: Literal["weights", "population"]
    design: str
    degrees_of_freedom: float | None
    negative_rows: int
    negative_share: float
    negative_treatment: str | None
    min_households: int
    headline: Headline
    breakdowns: list[Breakdown]
    histogram: Histogram | None
    lorenz: list[Point] | None
    growth: Growth | None
    left_out: dict[str, str]  # Why there is no `histogram`, `lorenz` or `growth`. It is not printed.
    cautions: list[str]
    workbook: Path | None = None
    page: Path | None = None
