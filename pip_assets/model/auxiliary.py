"""The values from the auxiliary tables that the stages are given for one survey."""

from typing import Literal

from msgspec import Struct

from pip_assets.model.ids import WelfareType

# "area" means that the value is looked up by each row's area.
DataLevel = Literal["national", "area"]
LEVELS = ("national", "urban", "rural")
MEASURES = ("cpi", "ppp", "pop", "gdp", "pce")


class Framework(Struct, frozen=True):
    """The price framework's fields for one output. Each is fingerprinted, so add only what a stage uses."""

    welfare_type: WelfareType
    survey_year: float  # PFW's ref_year, to two decimals.
    reporting_year: int
    welfare_column: str = "welfare"
    coverage: str = "national"
    imputed: bool = False
    cpi_data_level: DataLevel = "national"
    ppp_data_level: DataLevel = "national"
    pop_data_level: DataLevel = "national"
    gdp_data_level: DataLevel = "national"
    pce_data_level: DataLevel = "national"

    def data_levels(self) -> dict[str, DataLevel]:
        return {measure: getattr(self, f"{measure}_data_level") for measure in MEASURES}


class AuxiliaryValues(Struct, frozen=True):
    """Every level that the tables hold for one output. A blank cell has no key."""

    cpi: dict[str, float] = {}  # "2017_national": base year and level.
    ppp: dict[str, float] = {}  # "ppp_2017_01_02_rural": version and level.
    pop: dict[str, float] = {}  # "2018_urban": reporting year and level.
    gdp: dict[str, float] = {}
    pce: dict[str, float] = {}
    gdm: dict[str, float] = {}  # "urban": monthly mean in local currency; grouped data only.
    cpi_stand_in_year: float | None = None  # Set when the CPI row only shares the calendar year.


class Country(Struct, frozen=True):
    code: str
    name: str
    region: str = ""


class Model(Struct, frozen=True, gc=False):
    """A row of missing_countries. Log welfare is `intercept` plus `slope` times the log-odds of a rank."""

    intercept: float
    slope: float
    tier: int = 1  # Which of the row's two pairs of coefficients it is.

    @property
    def columns(self) -> dict[str, float]:
        return {f"t{self.tier}_comp1": self.intercept, f"t{self.tier}_qf": self.slope}
