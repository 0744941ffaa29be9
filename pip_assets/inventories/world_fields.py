"""The columns of the line-up and of the totals."""

from pip_assets.inventories.fields import Field, Fields
from pip_assets.model.auxiliary import LEVELS

_YEAR = Field("reporting_year", int, "The reference year.", key=True)
_PROJECTED = Field("projected", bool, "Whether the year's national accounts are a forecast.")


def _estimate_type(actual: str) -> Field:
    description = f"nowcast on forecast growth; else actual {actual}, and projection otherwise."
    return Field("estimate_type", str, description, allowed=("actual", "projection", "nowcast"))


def _figures(population: str) -> Fields:
    def figure(name: str, description: str, kind: type = float) -> Field:
        return Field(name, kind, description, nullable=True)

    return (
        figure("population", population),
        figure("mean_ppp", "Mean welfare, in PPP dollars per person per day."),
        Field("ppp_year", int, "The PPP round whose dollars the row is in."),
        Field("poverty_line", float, "The poverty line, in PPP dollars per person per day.", key=True),
        figure("headcount", "The share of people below the line, from 0 to 1."),
        figure("poverty_gap", "The mean shortfall as a share of the line, counting zero for the non-poor."),
        figure("poverty_severity", "The mean of that shortfall squared."),
        figure(
            "watts",
            "The Watts index. It is the mean log of line over welfare, counting zero for the non-poor.",
        ),
        figure("poor", "The number of people below the line: headcount times population.", int),
        figure(
            "prosperity_gap",
            "The mean factor by which welfare falls short of $25 (2017) or $28 (2021) a day.",
        ),
        figure("societal_headcount", "The share of people below their own country's societal line."),
    )


LINEUP: Fields = (
    Field("country_code", str, "The country's ISO3 code.", key=True),
    Field("country_name", str, "The country's name, from country_list.", nullable=True),
    Field("region_code", str, "The country's region, from country_list.", nullable=True),
    Field("reporting_level", str, "The population that the row describes.", key=True, allowed=LEVELS),
    _YEAR,
    Field("welfare_type", str, "What welfare measures.", allowed=("income", "consumption")),
    Field(
        "estimation_type",
        str,
        "Whether it rests on a survey of that year, on two around it, on one of another year, or on a model.",
        allowed=("survey", "interpolation", "extrapolation", "modelled"),
    ),
    Field(
        "surveys",
        str,
        "The chosen surveys. Each has its pip_id, survey_year, weight, survey_mean_ppp and "
        "predicted_mean_ppp; "
        "files hold them as JSON. A modelled row has none, nor has a national row that averages two areas.",
    ),
    *_figures("The level's people. Under pip-2025, an urban-only country's row has all of its people."),
    Field("societal_line", float, "The societal line, in PPP dollars per person per day.", nullable=True),
    Field("follows", str, "The series that the mean was carried by: gdp, pce or index.", nullable=True),
    Field("covered", bool, "Whether a chosen survey is near enough to cover the year."),
    Field("in_totals", bool, "Whether the totals count this row. These rows count nobody twice."),
    Field("after_last_survey", bool, "Whether the year lies beyond the last survey."),
    _PROJECTED,
    _estimate_type("with a survey of that year"),
    Field("median_ppp", float, "The whole country's median welfare, in PPP dollars a day.", nullable=True),
)
TOTALS: Fields = (
    Field("group", str, "A region's code, a value of the chosen column of country_list, or WLD.", key=True),
    Field("group_name", str, "Its name, if country_list gives one.", nullable=True),
    _YEAR,
    *_figures(
        "All the people of the group, in countries with and without data. Blank if over 1% are unknown."
    ),
    Field("coverage", float, "The percentage of those people that a survey covers."),
    Field(
        "low_income_coverage",
        float,
        "For the world, the same among the countries then of low and lower-middle income.",
        nullable=True,
    ),
    Field("withheld", bool, "Whether the row has low coverage or no figures. `estimate_type` says more."),
    _PROJECTED,
    _estimate_type("if surveys cover enough people"),
    Field("modelled_poor", int, "Those of the poor who live in modelled economies.", nullable=True),
)
