"""The CPI and PPP tables."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, Key, Source, require_values
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.findings import Finding

_IS_BY_AREA = {"national": False, "urban/rural": True, "1": False, "2": True, "": None}
_LEVEL_CODES = {"0": "rural", "1": "urban", "2": "national", "": "national"} | {name: name for name in LEVELS}


def _base_year(name: str) -> str | None:
    match = re.fullmatch(r"cpi(\d{4})", name)
    return match[1] if match else None


def _ppp_version(name: str) -> str | None:
    match = re.fullmatch(r"ppp(\d{4})v(\d{1,2})v(\d{1,2})", name)
    return f"ppp_{match[1]}_{int(match[2]):02}_{int(match[3]):02}" if match else None


_CPI = Layout(
    required=("code", "survname", "ref_year", "cpi_domain", "cpi_data_level"),
    aliases={"code": ["country_code"], "survname": ["survey_acronym"], "ref_year": ["survey_year"]},
    numeric=("ref_year",),
    value_label=_base_year,
)
_PPP = Layout(
    required=("code", "ppp_domain", "datalevel"),
    aliases={"code": ["country_code"], "datalevel": ["ppp_data_level"]},
    value_label=_ppp_version,
)


def _level(table: Table, row: Row, domain_column: str, level_column: str) -> str:
    by_area = table.choice(row, domain_column, _IS_BY_AREA)
    level = table.choice(row, level_column, _LEVEL_CODES)
    if by_area is not None and by_area == (level == "national"):
        wanted = "an urban/rural row has 1 or 0" if by_area else "a national row has 2"
        raise table.cell_fault(row, table.columns[level_column], f"contradicts {domain_column}: {wanted}")
    return level


class CpiTable:
    def __init__(self, path: Path) -> None:
        table = self._table = Table(path, _CPI)
        require_values(table, table.values, "cpi2017")
        self._index = Index(
            table,
            [
                table.country,
                table.acronym,
                # Not `year`, which is sometimes the year in the survey's name and sometimes the income year.
                lambda row: table.survey_year(row, "ref_year"),
                lambda row: _level(table, row, "cpi_domain", "cpi_data_level"),
            ],
        )
        self._in_calendar_year: dict[Key, list[float]] = {}
        for country, acronym, year, level in self._index.rows:
            assert isinstance(year, float)
            self._in_calendar_year.setdefault((country, acronym, int(year), level), []).append(year)

    def sources(self, country: str, acronym: str, survey_year: float, level: str) -> dict[str, Source]:
        """By base year."""
        return self._index.sources((country, acronym, survey_year, level), self._table.values)

    def stand_in_year(self, country: str, acronym: str, survey_year: float, level: str) -> float | None:
        """For a survey without a row, the year of the only row in the same calendar year."""
        years = self._in_calendar_year.get((country, acronym, int(survey_year), level), [])
        if len(years) != 1 or self._index.find((country, acronym, survey_year, level)):
            return None
        return years[0]

    def findings(self) -> Iterator[Finding]:
        yield from self._index.findings(self._table.values)
        for base_year, at in self._table.values.items():
            yield from self._index_of_100(base_year, at)

    def _index_of_100(self, base_year: str, at: int) -> Iterator[Finding]:
        """Statistical offices publish an index of 100, which would make welfare 100 times too small."""
        rows = []
        for key in self._index.rows:
            if isinstance(key[2], float) and abs(key[2] - int(base_year)) < 1:
                with suppress(RowFault):
                    sources = self._index.sources(key, {base_year: at}).values()
                    rows += [source.row for source in sources if 80 < source.value < 125]
        if rows:
            name = self._table.names[at]
            text = (
                f"{name} is near 100 for a survey of about {base_year} ({len(rows)} in all), but it must be "
                "a ratio that is 1 in the base year. If it is an index, divide it by 100."
            )
            yield self._table.finding("warning", "cpi_index_of_100", min(rows), text, name)


class PppTable:
    def __init__(self, path: Path) -> None:
        table = self._table = Table(path, _PPP)
        require_values(table, table.values, "ppp_2017_v1_v2")
        self._index = Index(table, [table.country, lambda row: _level(table, row, "ppp_domain", "datalevel")])
        self._read: dict[Key, dict[str, Source]] = {}

    def sources(self, country: str, level: str) -> dict[str, Source]:
        """By version."""
        key = country, level
        if key not in self._read:
            self._read[key] = self._index.sources(key, self._table.values)
        return self._read[key]

    def findings(self) -> Iterator[Finding]:
        return self._index.findings(self._table.values)
