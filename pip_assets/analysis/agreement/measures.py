"""The measures that can be compared, and what PIP's pipeline, its API and its clients call them."""

from typing import Literal, NamedTuple

from pip_assets.estimates.query import DECILES

# A `level` rises with everyone's welfare, `poverty` falls with it, and `inequality` ignores it.
Nature = Literal["level", "poverty", "inequality", "input"]


class Measure(NamedTuple):
    title: str
    nature: Nature
    aliases: tuple[str, ...] = ()
    is_share: bool = False  # The tolerance is then absolute, since a rate near zero has no useful size.
    needs_line: bool = False


# By our name, with the most telling first.
MEASURES = {
    "predicted_mean_ppp": Measure("Lined-up mean", "level"),
    "mean_ppp": Measure("Mean", "level", ("survey_mean_ppp", "mean")),
    "headcount": Measure("Poverty rate", "poverty", is_share=True, needs_line=True),
    "population": Measure("Population", "input", ("reporting_pop", "pop")),
    "poor": Measure("Number of poor", "poverty", ("pop_in_poverty",), needs_line=True),
    "gini": Measure("Gini", "inequality", is_share=True),
    "median_ppp": Measure("Median", "level", ("survey_median_ppp", "median")),
    "poverty_gap": Measure("Poverty gap", "poverty", is_share=True, needs_line=True),
    "poverty_severity": Measure("Severity", "poverty", is_share=True, needs_line=True),
    "watts": Measure("Watts index", "poverty", is_share=True, needs_line=True),
    "societal_line": Measure("Societal line", "level", ("spl",)),
    "societal_headcount": Measure("Societal rate", "poverty", ("spr",), is_share=True),
    "prosperity_gap": Measure("Prosperity gap", "poverty", ("pg",)),
    "polarization": Measure("Polarization", "inequality", is_share=True),
    "mld": Measure("MLD", "inequality", is_share=True),
    **{name: Measure("Deciles", "inequality", is_share=True) for name in DECILES},
    "mean_lcu": Measure("Local mean", "input", ("survey_mean_lcu",)),
    "cpi": Measure("CPI", "input"),
    "ppp": Measure("PPP", "input"),
}
PEOPLE = ("population", "poor")
# These explain a lined-up mean, and are not compared: only their growth counts, and not their level.
ACCOUNTS = {"gdp": ("reporting_gdp",), "pce": ("reporting_pce", "hfce")}
