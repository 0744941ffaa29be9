"""The columns that only a release has: further measures, bins, percentiles and indicators."""

from pip_assets.inventories.fields import ESTIMATES, Field, Fields
from pip_assets.inventories.world_fields import LINEUP

_OF_ESTIMATES = {field.name: field for field in ESTIMATES}
_OF_LINEUP = {field.name: field for field in LINEUP}
_LEVEL = _OF_ESTIMATES["reporting_level"]
_PPP_YEAR = Field("ppp_year", int, "The PPP round whose dollars the row is in.")

SURVEY_OR_MODEL = Field(
    "pip_id", str, "The output whose distribution it is, or MODEL_ and a model's slope.", key=True
)
FURTHER_MEASURES: Fields = (
    _OF_LINEUP["watts"],
    Field("polarization", float, "Wolfson's index of polarization.", nullable=True),
    _OF_LINEUP["societal_line"],
    _OF_LINEUP["societal_headcount"],
    _OF_LINEUP["prosperity_gap"],
    Field("half_median_headcount", float, "The share of people below half their median.", nullable=True),
)
BINS: Fields = (
    *(SURVEY_OR_MODEL, _LEVEL),
    Field("bin", int, "The bin's place, from 1 for the poorest.", key=True),
    Field("households", int, "The households in it; blank for grouped and binned data.", nullable=True),
    Field("share", float, "Its share of the people, from 0 to 1."),
    Field("lower_ppp", float, "Where it is taken to start, in PPP dollars a day of the survey's year."),
    Field("mean_ppp", float, "Its mean welfare, in the same dollars."),
    Field("upper_ppp", float, "Where it is taken to end, in the same dollars."),
    _PPP_YEAR,
)
PERCENTILES: Fields = (
    *map(_OF_ESTIMATES.__getitem__, ("pip_id", "country_code", "reporting_year", "welfare_type")),
    *(_LEVEL, _OF_ESTIMATES["series"], _PPP_YEAR),
    Field("percentile", int, "The hundredth of the people, from 1 for the poorest.", key=True),
    Field("avg_welfare", float, "Its mean welfare, in PPP dollars per person per day."),
    Field("welfare_share", float, "Its share of all welfare, from 0 to 1."),
    Field("quantile", float, "The welfare at which it ends, in the same dollars."),
)
INDICATORS: Fields = (
    Field("country_code", str, "The country's ISO3 code, a region's code, or WLD.", key=True),
    Field("country_name", str, "Its name, from the auxiliary tables.", nullable=True),
    Field("indicator_code", str, "The code in the World Development Indicators.", key=True),
    Field("indicator_name", str, "What it measures, and in what unit."),
    Field("sdg", str, "Its number among the Sustainable Development Goals' indicators.", nullable=True),
    Field("reporting_year", int, "The year. For growth, that of the later survey.", key=True),
    Field("value", float, "The figure. Rates, shares, growth and the Gini are in percent."),
    _LEVEL._replace(key=False),
    _OF_ESTIMATES["welfare_type"]._replace(nullable=True),
    Field("pip_id", str, "The output that it is from; blank for a region and the world.", nullable=True),
    Field("from_year", int, "For growth, the year of the earlier survey.", nullable=True),
    Field("from_pip_id", str, "For growth, the earlier output.", nullable=True),
    _OF_LINEUP["estimate_type"]._replace(description="A total's kind. A survey's figure is actual."),
    _PPP_YEAR,
)
