"""The invented countries and their surveys. ISO 3166 leaves the codes XAA to XZZ to its users."""

from dataclasses import dataclass

from pip_assets.model.ids import WelfareType

BASE_YEAR = 2017
AREAS = ("urban", "rural")
PPP_VERSIONS = {2011: "ppp_2011_v2_v2", 2017: "ppp_2017_v1_v2", 2021: "ppp_2021_v1_v1"}

_DOLLAR_INFLATION = 0.018
_POPULATION_GROWTH = 0.017
_URBAN_SHARE_GAIN = 0.004
_LIVING_STANDARD = {"urban": 1.35, "rural": 1.0}
_PRICE_LEVEL = {"national": 1.0, "urban": 1.12, "rural": 0.88}
_EXTRA_INFLATION = {"national": 0.0, "urban": 0.004, "rural": -0.003}


@dataclass(frozen=True)
class Country:
    """An invented country, with its figures for the base year. A level is national, urban or rural."""

    code: str
    persons: int
    urban_share: float
    mean: float  # PPP dollars per person per day.
    growth: float
    spread: float  # The standard deviation of log welfare within an area.
    currency_per_dollar: float
    inflation: float

    def population(self, year: int, level: str) -> int:
        total = round(self.persons * (1 + _POPULATION_GROWTH) ** (year - BASE_YEAR))
        urban = round(total * self._share(year, "urban"))
        return {"national": total, "urban": urban, "rural": total - urban}[level]

    def daily_mean(self, year: float, level: str) -> float:
        national: float = self.mean * (1 + self.growth) ** (year - BASE_YEAR)
        if level == "national":
            return national
        average = sum(self._share(year, area) * _LIVING_STANDARD[area] for area in AREAS)
        return national * _LIVING_STANDARD[level] / average

    def cpi(self, year: float, base_year: int, level: str) -> float:
        return round((1 + self.inflation + _EXTRA_INFLATION[level]) ** (year - base_year), 6)

    def ppp(self, base_year: int, level: str) -> float:
        drift = self.cpi(base_year, BASE_YEAR, level) / (1 + _DOLLAR_INFLATION) ** (base_year - BASE_YEAR)
        return round(self.currency_per_dollar * _PRICE_LEVEL[level] * drift, 4)

    def pce(self, year: int, level: str) -> float:
        # In market dollars. Surveys miss some spending, and PPP dollars overstate it by a little more.
        return round(0.9 * 365 * self.daily_mean(year, level), 2)

    def gdp(self, year: int, level: str) -> float:
        return round(self.pce(year, level) / 0.68, 2)

    def _share(self, year: float, area: str) -> float:
        urban = self.urban_share + _URBAN_SHARE_GAIN * (year - BASE_YEAR)
        return urban if area == "urban" else 1 - urban


@dataclass(frozen=True)
class Survey:
    country: Country
    year: int
    acronym: str
    kind: str  # What it shows, for people.
    module: str = "GPWG"
    welfare_type: WelfareType = "consumption"
    shift: float = 0.0  # From `year` to the period that welfare refers to.
    by_area: bool = False  # Prices and population are urban and rural.
    two_measures: bool = False
    draws: int = 0
    gd_type: str = ""
    missing_share: float = 0.0

    @property
    def survey_id(self) -> str:
        return f"{self.country.code}_{self.year}_{self.acronym}_V01_M_V01_A_GMD_{self.module}"

    @property
    def survey_year(self) -> float:
        return self.year + self.shift

    @property
    def reporting_year(self) -> int:
        return int(self.survey_year)

    @property
    def levels(self) -> tuple[str, ...]:
        return AREAS if self.by_area else ("national",)

    def daily_mean_lcu(self, level: str) -> float:
        country, prices = self.country, level if self.by_area else "national"
        dollar = country.ppp(BASE_YEAR, prices) * country.cpi(self.survey_year, BASE_YEAR, prices)
        return country.daily_mean(self.survey_year, level) * dollar


XAA = Country("XAA", 24_000_000, 0.38, 4.2, 0.030, 0.66, 215.0, 0.055)
XAB = Country("XAB", 96_000_000, 0.44, 4.6, 0.040, 0.62, 18.5, 0.045)
XAC = Country("XAC", 58_000_000, 0.50, 5.0, 0.035, 0.60, 3.9, 0.025)
XAD = Country("XAD", 6_400_000, 0.56, 5.4, 0.020, 0.70, 11.2, 0.060)
XAE = Country("XAE", 3_100_000, 0.62, 7.4, 0.022, 0.78, 0.64, 0.020)
XAF = Country("XAF", 11_500_000, 0.27, 3.0, 0.015, 0.64, 730.0, 0.080)
COUNTRIES = (XAA, XAB, XAC, XAD, XAE, XAF)
WITHOUT_SURVEYS = Country("XAG", 2_300_000, 0.30, 3.2, 0.010, 0.65, 48.0, 0.050)

SURVEYS = (
    *(Survey(XAA, year, "HBS", "microdata") for year in (2009, 2012, 2015, 2018)),
    *(
        Survey(XAB, year, "NSS", "urban and rural prices, re-weighted", shift=0.5, by_area=True)
        for year in (2011, 2014, 2017)
    ),
    Survey(XAC, 2010, "HIES", "grouped, type 1 (cumulative shares)", "GROUP", gd_type="T01"),
    Survey(XAC, 2013, "HIES", "grouped, type 2 (shares)", "GROUP", gd_type="T02"),
    Survey(
        XAC, 2016, "HIES", "grouped, type 5 (means), urban and rural", "GROUP", gd_type="T05", by_area=True
    ),
    Survey(XAD, 2016, "LSMS", "two welfare measures", two_measures=True),
    Survey(XAE, 2019, "SILC", "binned, with the income of the year before", "BIN", "income", shift=-1),
    Survey(XAF, 2014, "IHS", "invalid: too much of its welfare is missing", missing_share=0.15),
    Survey(XAF, 2018, "IHS", "imputed", draws=5),
)
