"""The CPI and PPP tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, Key, KeyPart, require_values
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


class Conversion(NamedTuple):
    """A change of currency that the CPI of one survey year includes."""

    year: float
    factor: float  # Above 1, whichever way it goes.


class CpiTable(Index):
    """CPI ratios by country, acronym, survey year and level, labelled by base year."""

    def __init__(self, path: Path) -> None:
        table = Table(path, _CPI)
        require_values(table, table.values, "cpi2017")
        key_parts: list[KeyPart] = [
            table.country,
            table.acronym,
            # Not `year`, which is sometimes the year in the survey's name and sometimes the income year.
            lambda row: table.survey_year(row, "ref_year"),
            lambda row: _level(table, row, "cpi_domain", "cpi_data_level"),
        ]
        super().__init__(table, key_parts, table.values)
        self._in_calendar_year: dict[Key, list[float]] = {}
        for country, acronym, year, level in self.rows:
            assert isinstance(year, float)
            self._in_calendar_year.setdefault((country, acronym, int(year), level), []).append(year)

    def conversions(self) -> dict[str, list[Conversion]]:
        table, found = self.table.with_column("cur_adj", is_numeric=True), defaultdict(list)
        for row in table.rows if "cur_adj" in table.columns else ():
            with suppress(RowFault):
                if not row.misfit and (rate := table.number(row, table.columns["cur_adj"])) and 0 < rate != 1:
                    conversion = Conversion(table.survey_year(row, "ref_year"), max(rate, 1 / rate))
                    found[table.country(row)].append(conversion)
        return dict(found)

    def stand_in_year(self, country: str, acronym: str, survey_year: float, level: str) -> float | None:
        """For a survey without a row, the year of the only row in the same calendar year."""
        years = self._in_calendar_year.get((country, acronym, int(survey_year), level), [])
        if len(years) != 1 or self.find((country, acronym, survey_year, level)):
            return None
        return years[0]

    def findings(self) -> Iterator[Finding]:
        yield from super().findings()
        for base_year, at in self.table.values.items():
            yield from self._index_of_100(base_year, at)

    def _index_of_100(self, base_year: str, at: int) -> Iterator[Finding]:
        """Warns of an index of 100 in place of a ratio, which would make welfare 100 times too small."""
        rows = []
        for key in self.rows:
            if isinstance(key[2], float) and abs(key[2] - int(base_year)) < 1:
                with suppress(RowFault):
                    values = self.lookup(key, {base_year: at}).values()
                    rows += [each.row for each in values if 80 < each.value < 125]
        if rows:
            name = self.table.names[at]
            text = (
                f"{name} is near 100 for a survey of about {base_year} ({len(rows)} in all), but it must be "
                "a ratio that is 1 in the base year. If it is an index, divide it by 100."
            )
            yield self.table.finding("warning", "cpi_index_of_100", min(rows), text, name)


class PppTable(Index):
    """PPP factors by country and level, labelled by version."""

    def __init__(self, path: Path) -> None:
        table = Table(path, _PPP)
        require_values(table, table.values, "ppp_2017_v1_v2")
        key_parts = [table.country, lambda row: _level(table, row, "ppp_domain", "datalevel")]
        super().__init__(table, key_parts, table.values)
