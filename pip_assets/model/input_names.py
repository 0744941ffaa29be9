"""The names that people see for the parts of a fingerprint."""

from pip_assets.model.ids import SurveyId

_INPUTS = {
    "checksum": "catalog checksum",
    "raw": "survey file",
    "survey_id": "survey version",
    "delivery": "delivered files",
    "crosswalk": "crosswalk",
    "ingest": "ingest version",
    "mistakes": "mistakes in the dataset file",
    "recode_spec": "recode table",
    "clean": "clean table",
    "deflate": "deflated table",
    "clean.facts": "cleaning summary",
    "code.reader": "Stata reader version",
    "code.writer": "Parquet writer version",
}
_TABLES = {"pop": "Population", "gdp": "GDP", "pce": "PCE", "gdm": "Grouped mean"}


def input_name(
    stage: str, part: str, survey: SurveyId | None = None, survey_year: float | None = None
) -> str:
    """A part's readable name, such as "CPI COL GEIH 2018, 2017 base" for `cpi.2017_national`."""
    if part in _INPUTS:
        return _INPUTS[part]
    kind, _, key = part.partition(".")
    if kind == "code":
        return f"{stage} rules"
    if kind == "setting":
        return key
    if survey is None or kind not in ("pfw", "cpi", "ppp", *_TABLES):
        return part.replace(".", " ")
    country, acronym, year = survey.country_code, survey.survey_acronym, survey_year or survey.surveyid_year
    if kind == "pfw":
        return f"PFW {country} {acronym} {survey.surveyid_year}, {key.replace('.', ' ')}"
    if key == "stand_in_year":
        return f"CPI {country} {acronym} {year:g}, year that stands in"
    name, _, level = key.rpartition("_")
    level = "" if level == "national" else f", {level}"
    if kind == "cpi":
        return f"CPI {country} {acronym} {year:g}, {name} base{level}"
    if kind == "ppp":
        return f"PPP {country}, {name}{level}"
    return f"{_TABLES[kind]} {country} {name or format(year, 'g')}{level}"


def country_input_name(stage: str, country: str, part: str) -> str:
    """The same for a country's values, such as "GDP COL 2018" for `gdp.2018_national`."""
    kind, _, key = part.partition(".")
    if kind in _TABLES:
        year, _, level = key.partition("_")
        return f"{_TABLES[kind]} {country} {year}" + ("" if level == "national" else f", {level}")
    names = {
        "country_list": f"country_list {country}, {key}",
        "missing_countries": f"missing_countries {country} {key.replace('_', ', ', 1)}",
        "income_groups": f"Income group {country}",
        "decision": key,
        "estimates": f"estimates of {key}",
        "lineup": f"line-up of {key}",
    }
    return names.get(kind) or input_name(stage, part)
