"""Writes auxiliary values as CSV, in the layouts in which PIP publishes its tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pip_assets.formats.delimited import to_csv

Row = list[object]
TABLES = ("pfw", "cpi", "ppp", "pop", "gdp", "pce", "gdm")

_LEVEL_CODES = {"rural": 0, "urban": 1, "national": 2}
_POPULATION_SERIES = {
    "national": ("SP.POP.TOTL", "Population, total"),
    "urban": ("SP.URB.TOTL", "Urban population"),
    "rural": ("SP.RUR.TOTL", "Rural population"),
}


def framework_row(country: str, year: int, acronym: str, **fields: object) -> dict[str, object]:
    """A national consumption survey of one calendar year, unless `fields` say otherwise."""
    return {
        "code": country, "ctryname": country_name(country), "year": year, "surveyid_year": year,
        "survname": acronym, "survey_coverage": "N", "datatype": "C", "use_imputed": 0,
        "use_microdata": 1, "use_bin": 0, "use_groupdata": 0, "rep_year": year, "comparability": 0,
        "ref_year": year, "cpi_domain": 1, "cpi_domain_var": "", "ppp_domain": 1, "ppp_domain_var": "",
        "inpovcal": 1, "oth_welfare1_type": "", "oth_welfare1_var": "", "gdp_domain": 1,
        "pce_domain": 1, "pop_domain": 1,
    } | fields  # fmt: skip


def urban_rural_fields() -> dict[str, object]:
    """The PFW fields of a survey whose prices and population are looked up by area."""
    domains: dict[str, object] = {f"{measure}_domain": 2 for measure in ("cpi", "ppp", "pop", "gdp", "pce")}
    return domains | {"cpi_domain_var": "urban", "ppp_domain_var": "urban"}


def country_name(country: object) -> str:
    return f"Synthetic {country}"


@dataclass
class PublishedTables:
    """Values by key. The last part of a key is the level: national, urban or rural."""

    # (country, the id's year, acronym): columns
    pfw: dict[tuple[str, int, str], dict[str, object]] = field(default_factory=dict)
    # (country, survey year, acronym, level): {base year: ratio}
    cpi: dict[tuple[str, float, str, str], dict[int, float]] = field(default_factory=dict)
    # (country, level): {"ppp_2017_v1_v2": local currency per dollar}
    ppp: dict[tuple[str, str], dict[str, float]] = field(default_factory=dict)
    # (country, year, level)
    pop: dict[tuple[str, int, str], float] = field(default_factory=dict)
    gdp: dict[tuple[str, int, str], float] = field(default_factory=dict)
    pce: dict[tuple[str, int, str], float] = field(default_factory=dict)
    # (country, survey year, welfare type, level): (monthly mean, gd_type)
    gdm: dict[tuple[str, float, str, str], tuple[float, str]] = field(default_factory=dict)
    vintage: str = "SYNTHETIC_v01"

    def rows(self, table: str) -> list[Row]:
        """A table's cells, its header included."""
        if table in ("gdp", "pce"):
            return _years_across(getattr(self, table))
        layouts = {"pfw": self._pfw, "cpi": self._cpi, "ppp": self._ppp, "pop": self._pop, "gdm": self._gdm}
        return layouts[table]()

    def _pfw(self) -> list[Row]:
        given = (name for row in self.pfw.values() for name in row)
        names = list(dict.fromkeys([*framework_row("", 0, ""), *given]))
        return [[*names, "pfw_id"], *([*map(row.get, names), self.vintage] for row in self.pfw.values())]

    def _cpi(self) -> list[Row]:
        base_years = sorted({2017}.union(*self.cpi.values()))
        keys = ["code", "countryname", "year", "survname", "ref_year", "cpi_domain", "cpi_data_level"]
        rows: list[Row] = [[*keys, "cur_adj", *(f"cpi{year}" for year in base_years), "cpi_id"]]
        for (country, survey_year, acronym, level), ratios in self.cpi.items():
            domain = "National" if level == "national" else "Urban/Rural"
            survey = [country, country_name(country), int(survey_year), acronym, f"{survey_year:g}"]
            rows.append([*survey, domain, _LEVEL_CODES[level], 1, *map(ratios.get, base_years), self.vintage])
        return rows

    def _ppp(self) -> list[Row]:
        versions = sorted({"ppp_2017_v1_v2"}.union(*self.ppp.values()))
        names = ["CountryName", "code", "CoverageType", *versions, "datalevel", "ppp_domain"]
        rows: list[Row] = [[*names, "ppp_2017_v1_v2_note"]]
        for (country, level), factors in self.ppp.items():
            place = [country_name(country), country, level.title()]
            domain = 1 if level == "national" else 2
            rows.append([*place, *map(factors.get, versions), _LEVEL_CODES[level], domain, self.vintage])
        return rows

    def _pop(self) -> list[Row]:
        (_, _, *years), *series = _years_across(self.pop)
        return [
            ["", "", "", "", "Time_Name", *years],
            ["", "", "", "", "Time", *(f"YR{year}" for year in years)],
            ["Country", "Country_Name", "Series", "Series_Name", "SCALE", *[""] * len(years)],
            *(
                [code, country_name(code), *_POPULATION_SERIES[str(level)], 0, *rest]
                for code, level, *rest in series
            ),
        ]

    def _gdm(self) -> list[Row]:
        keys = ["countryName", "Coverage", "CountryCode", "SurveyTime", "DataType"]
        rows: list[Row] = [[*keys, "SurveyMean_LCU", "DistributionFileName", "Comment"]]
        for (country, survey_year, welfare_type, level), (mean, gd_type) in self.gdm.items():
            data_type = "y" if welfare_type == "income" else "x"
            file_name = f"{country}{level[0].upper()}{int(survey_year)}{data_type}.{gd_type}"
            survey = [country_name(country), level.title(), country, f"{survey_year:g}", data_type]
            rows.append([*survey, mean, file_name, self.vintage])
        return rows


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    path.write_bytes(to_csv(rows, "\n").encode())


def _years_across(values: dict[tuple[str, int, str], float]) -> list[Row]:
    """A header, and a row for each country and level, with a column for each year."""
    known = [year for _, year, _ in values] or [2017]
    years = range(min(known), max(known) + 1)
    rows: list[Row] = [["country_code", "data_level", *years]]
    for country, level in sorted({(country, level) for country, _, level in values}):
        rows.append([country, level, *(values.get((country, year, level)) for year in years)])
    return rows
