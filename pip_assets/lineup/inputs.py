"""What the line-up and the totals are computed from. Stored formats: add fields with defaults."""

from msgspec import Struct

from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.model.auxiliary import Model

Series = dict[int, float]  # By year.
WORLD_CODE = "WLD"
MOST_LACKING = 0.01  # The share of its people that a total may lack, for want of their population.


class CountryInputs(Struct, frozen=True, kw_only=True):
    """A country's surveys and table values. The series are by level."""

    code: str
    surveys: list[SurveyMean] = []  # Of every output that is not withheld.
    gdp: dict[str, Series] = {}
    pce: dict[str, Series] = {}
    pop: dict[str, Series] = {}
    # Each of these is blank under a method that does not use it.
    region: str = ""
    income_groups: dict[int, str] = {}
    models: dict[int, Model] = {}  # By year.

    @property
    def grouped(self) -> set[str]:
        return {each.pip_id for each in self.surveys if each.is_grouped}


class Economy(Struct, frozen=True, kw_only=True):
    """A row of country_list, with its national population and its income group in each year."""

    code: str
    groups: dict[str, str]  # By column. Blank cells have no key.
    population: Series = {}
    nearest_population: Series = {}  # For each year that `population` lacks, that of the nearest known year.
    income_groups: dict[int, str] = {}
    region_column: str = "pcn_region_code"

    def people(self, year: int) -> float:
        return self.population.get(year) or self.nearest_population.get(year, 0.0)

    @property
    def name(self) -> str:
        return self.groups.get("country_name", self.code)

    @property
    def region(self) -> str:
        return self.groups.get(self.region_column, "")


def income_group(known: dict[int, str], year: int) -> str | None:
    """Years before the first on record take its group, and years after the last take that one's."""
    if year in known or not known:
        return known.get(year)
    return known.get(min(max(year, min(known)), max(known)))
