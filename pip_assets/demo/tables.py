"""The auxiliary values that go with the synthetic surveys."""

from math import log, pi, sin, sqrt

from pip_assets.demo.countries import (
    BASE_YEAR,
    COUNTRIES,
    PPP_VERSIONS,
    SURVEYS,
    WITHOUT_SURVEYS,
    Country,
    Survey,
)
from pip_assets.demo.layouts import PublishedTables, framework_row, urban_rural_fields
from pip_assets.model.auxiliary import LEVELS

YEARS = range(2005, 2026)
_REGIONS = {"NTH": ("North", ("XAA", "XAB", "XAC")), "STH": ("South", ("XAD", "XAE", "XAF", "XAG"))}
_INCOME_GROUPS = {"XAC": "UMIC", "XAE": "UMIC", "XAF": "LIC", "XAG": "LIC"}  # The others are LMIC.


def demo_tables() -> PublishedTables:
    tables = PublishedTables()
    for country in (*COUNTRIES, WITHOUT_SURVEYS):
        _add_country(tables, country)
    for survey in SURVEYS:
        _add_survey(tables, survey)
    return tables


def revised_tables() -> PublishedTables:
    """The tables after a CPI revision that raises prices for the first survey of two countries."""
    tables = demo_tables()
    for country, rise in zip(COUNTRIES[1:], (1.04, 1.08), strict=False):
        first_year = min(year for code, year, _, _ in tables.cpi if code == country.code)
        for key in (key for key in tables.cpi if key[:2] == (country.code, first_year)):
            tables.cpi[key] = {base: round(ratio * rise, 6) for base, ratio in tables.cpi[key].items()}
    return tables


def country_tables() -> dict[str, list[list[object]]]:
    """The rows of country_list, income_groups and missing_countries."""
    countries: list[list[object]] = [
        ["country_code", "country_name", "region_code", "region", "income_level"]
    ]
    groups: list[list[object]] = [["country_code", "reporting_year", "income_group_code"]]
    for region, (name, codes) in _REGIONS.items():
        for code in codes:
            group = _INCOME_GROUPS.get(code, "LMIC")
            countries.append([code, f"Country {code[-1]}", region, name, group])
            groups += ([code, year, group] for year in YEARS)
    return {"country_list": countries, "income_groups": groups, "missing_countries": _models(WITHOUT_SURVEYS)}


def _models(country: Country) -> list[list[object]]:
    """Log-logistic distributions that have the country's means. The slope is also their Gini."""
    slope = round(country.spread * sqrt(3) / pi, 4)
    to_median = sin(pi * slope) / (pi * slope)
    to_2021 = country.ppp(BASE_YEAR, "national") * country.cpi(2021, BASE_YEAR, "national")
    to_2021 /= country.ppp(2021, "national")
    rows: list[list[object]] = [["code", "year", "t1_comp1", "t1_qf", "t2_comp1", "t2_qf"]]
    for year in YEARS:
        median = country.daily_mean(year, "national") * to_2021 * to_median
        rows.append([country.code, year, round(log(median), 4), slope, None, None])
    return rows


def _add_country(tables: PublishedTables, country: Country) -> None:
    by_area = any(survey.by_area for survey in SURVEYS if survey.country is country)
    for level in LEVELS:
        tables.pop |= {(country.code, year, level): country.population(year, level) for year in YEARS}
        if level == "national" or by_area:
            tables.ppp[country.code, level] = {
                version: country.ppp(year, level) for year, version in PPP_VERSIONS.items()
            }
            tables.gdp |= {(country.code, year, level): country.gdp(year, level) for year in YEARS}
            tables.pce |= {(country.code, year, level): country.pce(year, level) for year in YEARS}


def _add_survey(tables: PublishedTables, survey: Survey) -> None:
    country, year = survey.country, survey.survey_year
    key = country.code, survey.year, survey.acronym
    tables.pfw[key] = framework_row(*key) | _framework_fields(survey)
    for level in survey.levels:
        tables.cpi[country.code, year, survey.acronym, level] = {
            base_year: country.cpi(year, base_year, level) for base_year in PPP_VERSIONS
        }
        if survey.gd_type:
            monthly_mean = round(survey.daily_mean_lcu(level) * 365 / 12, 2)
            tables.gdm[country.code, year, survey.welfare_type, level] = monthly_mean, survey.gd_type


def _framework_fields(survey: Survey) -> dict[str, object]:
    fields: dict[str, object] = {
        "datatype": survey.welfare_type[0].upper(),
        "ref_year": f"{survey.survey_year:g}",
        "rep_year": survey.reporting_year,
        "use_imputed": int(survey.draws > 0),
        "use_microdata": int(survey.module == "GPWG"),
        "use_bin": int(survey.module == "BIN"),
        "use_groupdata": int(survey.module == "GROUP"),
    }
    if survey.by_area:
        fields |= urban_rural_fields()
    if survey.two_measures:
        other = "C" if survey.welfare_type == "income" else "I"
        fields |= {"oth_welfare1_type": other, "oth_welfare1_var": "welfareother"}
    return fields
