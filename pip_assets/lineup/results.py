"""What the line-up and the totals store. Stored formats: add fields with defaults, and rename none."""

from collections.abc import Container
from typing import Literal, NamedTuple

from msgspec import Struct

from pip_assets.lineup.inputs import WORLD_CODE, CountryInputs, Economy
from pip_assets.lineup.methods import Method
from pip_assets.model.auxiliary import Model

EstimateType = Literal["actual", "projection", "nowcast"]


class Poverty(NamedTuple):
    headcount: float
    poverty_gap: float
    poverty_severity: float
    watts: float


class Terms(Struct, frozen=True, kw_only=True):
    """The settings that every country of a line-up shares."""

    method: Method
    ppp_year: int
    lines: tuple[float, ...]
    first_year: int
    last_year: int
    projected_from: int | None = None  # The first year whose national accounts are a forecast.
    min_households: int = 1

    @property
    def years(self) -> range:
        return range(self.first_year, self.last_year + 1)

    def is_forecast(self, year: int) -> bool:
        return self.projected_from is not None and year >= self.projected_from

    def estimate_type(self, row: "LinedUp | Total") -> EstimateType:
        """A total is actual if surveys cover it, and a country's figure if it has a survey of that year."""
        if self.is_forecast(row.year):
            return "nowcast"
        is_actual = not row.withheld if isinstance(row, Total) else row.estimation_type == "survey"
        return "actual" if is_actual else "projection"


class Chosen(Struct, frozen=True, gc=False):
    """One of the one or two surveys behind a reference year."""

    pip_id: str
    survey_year: float
    weight: float
    survey_mean_ppp: float
    predicted_mean_ppp: float
    accounts: float | None = None  # The series that the mean follows, in the survey's year.

    @property
    def scale(self) -> float:
        return self.predicted_mean_ppp / self.survey_mean_ppp


class LinedUp(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One reporting level of a country in one reference year."""

    level: str
    year: int
    welfare_type: str
    estimation_type: Literal["survey", "interpolation", "extrapolation", "modelled"]
    surveys: tuple[Chosen, ...]
    mean_ppp: float
    follows: str | None = None  # gdp, pce or index.
    accounts: float | None = None  # That series in the reference year.
    population: float | None = None
    covered: bool = False
    after_last_survey: bool = False
    in_totals: bool = True
    model: Model | None = None  # In place of surveys.
    # The rest come from the distributions.
    poverty: tuple[Poverty, ...] = ()  # By line.
    prosperity_gap: float | None = None
    median_ppp: float | None = None  # The whole country's, also in an area's row.
    societal_line: float | None = None
    societal_headcount: float | None = None


class CountryLineup(Struct, frozen=True, kw_only=True):
    inputs: CountryInputs
    rows: list[LinedUp]
    withheld: list[str] = []  # The pip_ids that took no part for that reason.


class Total(Struct, frozen=True, kw_only=True, gc=False):
    """One group of countries in one year. It has no figures if none is lined up, or it is not whole."""

    group: str
    year: int
    population: float
    coverage: float  # Percent.
    withheld: bool  # It has low coverage, or no figures.
    is_whole: bool = True  # Whether nearly all of its people are in `population`.
    low_income_coverage: float | None = None  # Only of the world.
    poverty: tuple[Poverty, ...] = ()  # By line.
    mean_ppp: float | None = None
    prosperity_gap: float | None = None
    societal_headcount: float | None = None

    def poor(self, line: int) -> int | None:
        """At the line in that place."""
        return round(self.poverty[line].headcount * self.population) if self.poverty else None


class WorldTotals(Struct, frozen=True, kw_only=True):
    terms: Terms
    economies: list[Economy]
    rows: list[Total]  # Of the regions and the world.

    def headline(self, years: Container[int] | None = None) -> Total | None:
        """The world in its last year with an actual figure, or else with enough coverage, or with any."""
        world = [each for each in self.rows if each.group == WORLD_CODE and each.poverty]
        chosen = (each for each in world if years is None or each.year in years)
        kind = self.terms.estimate_type
        return max(
            chosen, key=lambda each: (kind(each) == "actual", not each.withheld, each.year), default=None
        )
