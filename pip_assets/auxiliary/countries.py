"""The list of economies with their groups, and each one's income group by year."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pip_assets.auxiliary.header import Layout, year_label
from pip_assets.auxiliary.index import Key
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table, is_blank
from pip_assets.formats.sheets import normal_name, text_of
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding

_COUNTRY_LIST = Layout(
    required=("country_code", "pcn_region_code"),
    optional=("country_name", "region_code", "regionpcn_code"),
    aliases={"country_code": ["code"], "pcn_region_code": ["regionpcn_code", "region_code"]},
)
_INCOME_GROUPS = Layout(
    required=("country_code",),
    optional=("reporting_year", "income_group_code"),
    aliases={
        "country_code": ["code"],
        "reporting_year": ["year_data", "year"],
        "income_group_code": ["incgroup_historical", "income_group", "incgroup_code", "incgroup"],
    },
    numeric=("reporting_year",),
    value_label=year_label,
)
_SPELLINGS = {
    "LIC": ("lic", "l", "lowincome"),
    "LMIC": ("lmic", "lmc", "lm", "lowermiddleincome"),
    "UMIC": ("umic", "umc", "um", "uppermiddleincome"),
    "HIC": ("hic", "h", "highincome"),
    "": ("inx", "notclassified"),
}
_GROUPS = {spelling: group for group, spellings in _SPELLINGS.items() for spelling in spellings}


class CountryList:
    """Every total rests on all of it, so any faulty row raises `TableError`."""

    def __init__(self, path: Path, region_column: str = "pcn_region_code") -> None:
        """If the list has only one column of regions, that one is taken whichever is asked for."""
        table = self.table = Table(path, _COUNTRY_LIST)
        at = table.columns.get(region_column, table.columns["pcn_region_code"])
        names = ("region_code", "regionpcn_code", "pcn_region_code")
        self.region_column = next(name for name in names if table.columns.get(name) == at)
        columns = {column_name(name): at for at, name in enumerate(table.names) if name} | table.columns
        del columns["country_code"]
        self.groups: dict[str, dict[str, str]] = {}  # By country and column.
        self.rows: dict[str, int] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._regions: dict[str, str] = {}
        self._name_column = self.region_column.removesuffix("_code")
        self._named: dict[str, tuple[str, int]] = {}  # By a region's name, its code and first row.
        self.path = path
        try:
            for row in table.rows:
                self._add(row, columns)
        except RowFault as fault:
            raise TableError(str(fault)) from None
        if not self.groups:
            raise TableError(f"{path} lists no country. Check that the whole table was saved.")

    def findings(self) -> list[Finding]:
        return self.table.findings

    def region_of(self, country: str) -> str:
        return self.groups.get(country, {}).get(self.region_column, "")

    def _add(self, row: Row, columns: dict[str, int]) -> None:
        table = self.table
        if row.misfit:
            raise table.fault(row, row.misfit)
        code, cells = table.country(row), {name: row.cells[at] for name, at in sorted(columns.items())}
        groups = {name: self._group(name, cell) for name, cell in cells.items() if not is_blank(cell)}
        if self.groups.setdefault(code, groups) != groups:
            raise table.fault(row, f"{code} is also in row {self.rows[code]}, with other values. Remove one.")
        self.rows.setdefault(code, row.number)
        # A stray character would make a region of its own, and so move the world's figure.
        region = groups.get(self.region_column, "")
        if (first := self._regions.setdefault(re.sub(r"[\W_]", "", region), region)) != region:
            raise table.fault(row, f"the region is {region!r}, and {first!r} in an earlier row. Correct one.")
        if region and (name := groups.get(self._name_column)):
            first, number = self._named.setdefault(name, (region, row.number))
            if first != region:
                text = f"{name} has the code {region} here, and {first} in row {number}. Correct one."
                raise table.fault(row, text)

    def _group(self, column: str, cell: object) -> str:
        """One spelling for each group, since a second would take a country out of its total."""
        text = " ".join(unicodedata.normalize("NFKC", text_of(cell)).split())
        if column.endswith("_code"):
            return text.upper().rstrip(".,;")
        return self._spellings.setdefault((column, text.casefold().rstrip(".,;")), text)


def column_name(typed: str) -> str:
    """In lower case with underscores, however its words were joined."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", typed)).strip("_").lower()


class IncomeGroups:
    """Years go down or across. Any faulty row raises `TableError`."""

    def __init__(self, path: Path) -> None:
        table = self.table = Table(path, _INCOME_GROUPS)
        self.by_country: dict[str, dict[int, str]] = {}
        self.path = path
        if not table.values and len(table.columns) < 3:
            raise TableError(
                f"{path}, row {table.header_row}: the header needs the columns reporting_year and "
                "income_group_code, or one column for each year. Add them or correct their names."
            )
        try:
            for finding in table.mistyped_years().values() if len(table.columns) < 3 else ():
                raise RowFault(finding)
            for row in table.rows:
                own = self.by_country.setdefault(table.country(row), {})
                for year, group in self._groups(row):
                    if group and own.setdefault(year, group) != group:
                        raise table.fault(row, f"an earlier row gives {own[year]} for {year}. Remove one.")
        except RowFault as fault:
            raise TableError(str(fault)) from None

    def findings(self) -> list[Finding]:
        return self.table.findings

    def countries(self) -> set[str]:
        return set(self.by_country)

    def filled(self, country: str) -> set[Key]:
        return {(year,) for year in self.by_country.get(country, ())}

    def _groups(self, row: Row) -> Iterator[tuple[int, str]]:
        table = self.table
        if row.misfit:
            raise table.fault(row, row.misfit)
        if len(table.columns) == 3:
            cells = [(table.year(row, "reporting_year"), table.columns["income_group_code"])]
        else:
            cells = [(int(year), at) for year, at in table.values.items()]
        for year, at in cells:
            if (group := _group_of(row.cells[at])) is None:
                raise table.cell_fault(row, at, "is not LIC, LMIC, UMIC or HIC, or one of those in words")
            yield year, group


@lru_cache(maxsize=64)
def _group_of(cell: object) -> str | None:
    return "" if is_blank(cell) else _GROUPS.get(normal_name(cell))
