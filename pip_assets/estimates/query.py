"""The options of an estimate, and the rows that result. This module imports no array library."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Literal, cast, get_args

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pip_assets.config.poverty_lines import MAX_LINES, lines_in
from pip_assets.config.settings import Settings
from pip_assets.estimates.exposure import Exposure
from pip_assets.model.errors import UsageError

INTERNATIONAL_LINES = {2005: 1.25, 2011: 1.90, 2017: 2.15, 2021: 3.00}
FLOORS = {2011: 0.22, 2017: 0.25, 2021: 0.28}
DAYS_PER_YEAR = 365
_LARGEST_SHARE = 5  # A relative line above it is taken for a percentage.

DECILES = tuple(f"decile{k}" for k in range(1, 11))
AMOUNTS = ("population", "mean_lcu", "mean_ppp", "median_ppp")
INEQUALITY = ("gini", "mld", "theil", *DECILES)
POVERTY = ("headcount", "poverty_gap", "poverty_severity")
MEASURES = (*AMOUNTS, *INEQUALITY, *POVERTY)

Lines = float | Iterable[float] | None
LineUnit = Literal["ppp_per_day", "lcu_per_year"]
Centre = Literal["median", "mean"]

WITH_ERRORS = ("mean_lcu", "mean_ppp", "gini", *POVERTY, "weighted_poor")
ERROR_PARTS = ("_se", "_low", "_high", "_df")  # The endings of each one's further columns.
TOTAL = "Total"  # The `group` of a breakdown's row for everyone.


class Line(Struct, frozen=True):
    amount: float
    unit: LineUnit = "ppp_per_day"

    @property
    def name(self) -> str | None:
        """Set for a line that the records decide."""
        return None


class RelativeLine(Line, frozen=True, kw_only=True):
    """`amount` is a share of the whole survey's median or mean."""

    of: Centre

    @property
    def name(self) -> str:
        return f"{100 * self.amount:.10g}% of the {self.of}"


class ColumnLine(Line, frozen=True, kw_only=True):
    """Each record has its own."""

    column: str

    @property
    def name(self) -> str:
        return f"column {self.column}"


ANY_LINE = (Line(1.0),)  # For a caller that needs no poverty figure.


class Query(Struct, frozen=True):
    """The PPP year, poverty lines and other options that figures are computed with."""

    ppp_year: int
    lines: tuple[Line, ...]
    floor: float = 0.0  # PPP dollars a day.
    by: str | None = None
    min_households: int = 1  # For the disclosure policy. No figure is computed from it.
    se: bool = False

    @property
    def has_local_line(self) -> bool:
        return any(line.unit == "lcu_per_year" for line in self.lines)

    @property
    def line_columns(self) -> list[str]:
        return [line.column for line in self.lines if isinstance(line, ColumnLine)]


class Estimate(Struct, frozen=True, kw_only=True, gc=False):
    """One output at one reporting level and poverty line. Money is per person per day; None is unknown."""

    pip_id: str = ""
    survey_id: str = ""
    country_code: str = ""
    reporting_year: int = 0
    survey_year: float = 0.0
    welfare_type: str = ""
    reporting_level: str
    preferred: bool = True
    by: str | None = None
    group: str | None = None  # The value of `by`; None for the records that lack one.
    ppp_version: str = ""
    observations: int
    population: float | None = None
    mean_lcu: float | None = None
    mean_ppp: float | None = None
    median_ppp: float | None = None
    gini: float | None = None
    mld: float | None = None
    theil: float | None = None
    poverty_line: float
    line_unit: LineUnit
    headcount: float | None = None
    poverty_gap: float | None = None
    poverty_severity: float | None = None
    # Each tenth's share of all welfare, poorest first.
    decile1: float | None = None
    decile2: float | None = None
    decile3: float | None = None
    decile4: float | None = None
    decile5: float | None = None
    decile6: float | None = None
    decile7: float | None = None
    decile8: float | None = None
    decile9: float | None = None
    decile10: float | None = None
    note: str | None = None  # Why figures are blank or need care.
    households: int | None = None  # None for grouped and binned data.
    weighted_poor: float | None = None
    share_of_poor: float | None = None  # Only in a breakdown.
    is_total: bool = False
    line_rule: str | None = None  # For a line that the records decide.
    exposure: Exposure | UnsetType = UNSET  # Of records of households. It is never shown.
    # The rest are not stored with the figures, since they depend on other surveys and on the tables.
    poor: int | None = None
    withheld: bool = False
    series: bool = False
    country_name: str | None = None
    region_code: str | None = None
    survey_comparability: str | None = None
    comparable_spell: str | None = None
    negative_rows: int = 0
    negative_share: float = 0.0
    negative_treatment: str | None = None
    ppp_year: int | None = None


class EstimateWithErrors(Estimate, frozen=True, kw_only=True, gc=False):
    """With standard errors, and the ends of 95% confidence intervals."""

    mean_lcu_se: float | None = None
    mean_lcu_low: float | None = None
    mean_lcu_high: float | None = None
    mean_ppp_se: float | None = None
    mean_ppp_low: float | None = None
    mean_ppp_high: float | None = None
    gini_se: float | None = None
    gini_low: float | None = None
    gini_high: float | None = None
    headcount_se: float | None = None
    headcount_low: float | None = None
    headcount_high: float | None = None
    poverty_gap_se: float | None = None
    poverty_gap_low: float | None = None
    poverty_gap_high: float | None = None
    poverty_severity_se: float | None = None
    poverty_severity_low: float | None = None
    poverty_severity_high: float | None = None
    degrees_of_freedom: float | None = None
    design: str | None = None  # What the errors assume, in words.
    weighted_poor_se: float | None = None
    weighted_poor_low: float | None = None
    weighted_poor_high: float | None = None
    mean_lcu_df: float | None = None
    mean_ppp_df: float | None = None
    gini_df: float | None = None
    headcount_df: float | None = None
    poverty_gap_df: float | None = None
    poverty_severity_df: float | None = None
    weighted_poor_df: float | None = None


def rows_for(query: Query, stored: Query, rows: Sequence[Estimate]) -> list[Estimate] | None:
    """Picks the rows for `query` from those computed for `stored`. None if they do not cover it."""
    same = replace(query, lines=stored.lines, min_households=stored.min_households)
    if same != stored or not set(query.lines) <= set(stored.lines):
        return None
    by_line = {(row.reporting_level, Line(row.poverty_line, row.line_unit)): row for row in rows}
    levels = dict.fromkeys(row.reporting_level for row in rows)
    return [by_line[level, line] for level in levels for line in query.lines]


def query_of(
    settings: Settings,
    ppp_year: int | None = None,
    lines: Lines = None,
    lines_lcu: Lines = None,
    floor: bool | None = None,
    by: str | None = None,
    published: Query | None = None,
    *,
    line_columns: str | Iterable[str] | None = None,
    lines_relative: Lines = None,
    of: str | None = None,
    se: bool = False,
) -> Query:
    """Builds a query, taking omitted options from a release's `published` query or the settings."""
    if ppp_year is not None and (isinstance(ppp_year, bool) or not isinstance(ppp_year, int)):
        raise UsageError("--ppp-year should be a year, such as 2017.")
    own, own_year = settings.estimates, published.ppp_year if published else settings.ppp_year
    year = own_year if ppp_year is None else ppp_year
    dollars, local = _listed(lines), _listed(lines_lcu)
    own_lines = _own_lines(line_columns, lines_relative, of)
    if not (dollars or local or own_lines):  # Lines are in their own PPP year's dollars.
        dollars = (
            [line.amount for line in published.lines]
            if published and year == own_year
            else list(lines_in(own.lines, year, settings.ppp_year))
        )
    usual = published.floor if published else settings.lineup_floor
    if floor is None and not published:
        floor = own.floor
    if floor is None:
        floor = bool(usual) and (year == own_year or year in FLOORS)
    query = make_query(
        year,
        dollars,
        local,
        floor=floor and not (usual and year == own_year),
        by=by,
        min_households=own.min_households,
        own_lines=own_lines,
        se=se,
    )
    return replace(query, floor=usual) if floor and not query.floor else query


def _own_lines(columns: str | Iterable[str] | None, relative: Lines, of: str | None) -> list[Line]:
    shares, centre = (
        [_amount(share, "--line-relative") for share in _listed(relative)],
        (of or "median").lower(),
    )
    if of and not shares:
        raise UsageError("--of goes with --line-relative, as in --line-relative 0.5 --of mean.")
    if centre not in get_args(Centre):
        raise UsageError(f"--of should be median or mean, not {of!r}.")
    if large := [share for share in shares if share > _LARGEST_SHARE]:
        raise UsageError(f"--line-relative is a share: for {large[0]:g}%, give {large[0] / 100:g}.")
    named = [columns] if isinstance(columns, str) else columns or ()
    return [
        *(ColumnLine(0.0, "lcu_per_year", column=name.strip().lower()) for name in named),
        *(RelativeLine(share, "lcu_per_year", of=cast(Centre, centre)) for share in shares),
    ]


def make_query(
    ppp_year: int,
    lines: Iterable[float] = (),
    lines_lcu: Iterable[float] = (),
    *,
    floor: bool = False,
    by: str | None = None,
    min_households: int = 1,
    own_lines: Iterable[Line] = (),
    se: bool = False,
) -> Query:
    """Builds a query. `lines` are PPP dollars a day and `lines_lcu` local currency a year.

    With neither, PIP's poverty line is used.
    """
    wanted = [
        *(Line(_amount(line, "--line")) for line in lines),
        *(Line(_amount(line, "--line-lcu"), "lcu_per_year") for line in lines_lcu),
        *own_lines,
    ]
    if not wanted and ppp_year not in INTERNATIONAL_LINES:
        raise UsageError(f"No international poverty line is known for {ppp_year} PPPs. Give one with --line.")
    if len(wanted) > MAX_LINES:
        raise UsageError(f"{len(wanted):,} poverty lines were given. Ask for up to {MAX_LINES} at a time.")
    if floor and ppp_year not in FLOORS:
        raise UsageError(f"No floor on welfare is known for {ppp_year} PPPs. Turn the floor off.")
    return Query(
        ppp_year,
        tuple(dict.fromkeys(wanted)) or (Line(INTERNATIONAL_LINES[ppp_year]),),
        FLOORS[ppp_year] if floor else 0.0,
        by,
        min_households,
        se,
    )


def dollar_lines(lines: Lines, ppp_year: int) -> tuple[float, ...]:
    """Those that a caller gave, checked. Empty if there are none."""
    given = _listed(lines)
    return tuple(line.amount for line in make_query(ppp_year, given).lines) if given else ()


def _listed(lines: Lines) -> list[float]:
    if lines is None:
        return []
    return list(lines) if isinstance(lines, Iterable) and not isinstance(lines, str) else [lines]


def _amount(line: object, option: str) -> float:
    if isinstance(line, bool) or not isinstance(line, Real) or not 0 < float(line) < math.inf:
        raise UsageError(f"{option} should be a number above 0, not {line!r}.")
    return float(line)
