"""A scenario's files of growth and of population: a number for each country and year, across or down."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pip_assets.auxiliary.header import Layout, year_label
from pip_assets.auxiliary.index import require_values
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.formats.percent_cells import percent_cells
from pip_assets.formats.sheets import text_of
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of, years_in_words

LEAST_GROWTH, MOST_GROWTH = -75, 100  # Percent in a year. Wars and recoveries have come near both.
_LIKE_A_SHARE = 0.2  # As a share it is 20%, and as a percentage it is next to no growth.
_NATIONAL = ("", "national", "sp.pop.totl")
_NAMES = {
    "growth": ["value", "growth_rate", "gdp_growth", "growth_pct", "growth (%)", "rate", "percent"],
    "population": ["value", "pop"],
}


class Forecast(NamedTuple):
    values: dict[str, dict[int, float]]  # By country and year.
    findings: list[Finding]


class _Cell(NamedTuple):
    value: float
    row: Row
    at: int


class _Table(Table):
    """Its numbers may be written, or formatted, as percentages."""

    def number(self, row: Row, at: int) -> float | None:
        cell = row.cells[at]
        if type(cell) is float and self.is_percent(row, at):
            return round(cell * 100, 12)
        try:
            return self.numbers.read(_without_sign(cell))
        except ValueError as error:
            raise self.cell_fault(row, at, str(error)) from None

    def is_percent(self, row: Row, at: int) -> bool:
        cell = row.cells[at]
        return (row.number, at) in self._formatted if type(cell) is float else text_of(cell).endswith("%")

    @cached_property
    def _formatted(self) -> set[tuple[int, int]]:
        return percent_cells(self.path, self._sheet.title, len(self._sheet.rows), len(self.names))

    def _number_cells(self) -> Iterator[object]:
        return map(_without_sign, super()._number_cells())


def read_growth(path: Path, countries: Collection[str], years: range) -> Forecast:
    """In percent, for each of these countries in every one of these years. Raises `TableError`."""
    table, cells = _read(path, "growth", countries, years)
    every = [cell for own in cells.values() for cell in own.values()]
    if odd := next((cell for cell in every if not LEAST_GROWTH <= cell.value <= MOST_GROWTH), None):
        cause = f"is not a yearly growth from {LEAST_GROWTH}% to {MOST_GROWTH}%"
        raise TableError(str(table.cell_fault(odd.row, odd.at, cause)))
    bare = [cell for cell in every if cell.value and not table.is_percent(cell.row, cell.at)]
    if bare and median(abs(cell.value) for cell in bare) < _LIKE_A_SHARE:
        _, row, at = first = next(cell for cell in bare if abs(cell.value) < _LIKE_A_SHARE)
        raise TableError(
            f"{path.name} seems to give shares where percentages are needed: row {row.number} has "
            f"{text_of(row.cells[at])[:40]}. For growth of {first.value * 100:g}%, write "
            f"{first.value * 100:g} or {first.value * 100:g}%. If {first.value:g}% is meant, add the sign."
        )
    _require_all(table, "growth", cells, countries, years)
    findings = list(table.findings)
    sizes = defaultdict[str, list[float]](list)
    for cell in bare:
        sizes[table.country(cell.row)].append(abs(cell.value))
    if small := [code for code, own in sizes.items() if len(own) > 1 and max(own) < _LIKE_A_SHARE / 2]:
        message = (
            f"{path.name} gives {some_of(small)} growth of under 0.1% in every year. If those are shares, "
            "multiply them by 100."
        )
        findings.append(Finding("warning", "growth_like_shares", message, count=len(small)))
    return Forecast(_values(cells), findings)


def read_population(path: Path, countries: Collection[str], years: range) -> Forecast:
    """Every one of these years, for those of these countries that the file has. Raises `TableError`."""
    table, cells = _read(path, "population", countries, years)
    for value, row, at in (cell for own in cells.values() for cell in own.values()):
        if value <= 0 or table.is_percent(row, at):
            raise TableError(str(table.cell_fault(row, at, "is not a number of people")))
    _require_all(table, "population", cells, cells or countries, years)
    return Forecast(_values(cells), table.findings)


def _read(
    path: Path, measure: str, countries: Collection[str], years: range
) -> tuple[_Table, dict[str, dict[int, _Cell]]]:
    """Other codes are passed over, since downloads also have regions and territories."""
    levels = ["reporting_level", "pop_data_level", "gdp_data_level"]
    layout = Layout(
        required=("country_code",),
        optional=("year", measure, "data_level"),
        aliases={
            "country_code": ["code", "iso3", "iso3_code", "country"],
            "year": ["reporting_year"],
            measure: _NAMES[measure],
            "data_level": levels + ["series_code", "series"] * (measure == "population"),
        },
        numeric=(measure,),
        counts_persons=measure == "population",
        value_label=year_label,
    )
    table, cells = _Table(path, layout), defaultdict[str, dict[int, _Cell]](dict)
    is_long = "year" in table.columns and measure in table.columns
    if not is_long:
        require_values(table, table.values, f"{years[0]}, or the pair year and {measure}")
    try:
        for row in table.rows:
            if (code := table.text(row, "country_code").upper()) not in countries:
                continue
            if row.misfit:
                raise table.fault(row, row.misfit)
            if "data_level" in table.columns and table.text(row, "data_level").lower() not in _NATIONAL:
                continue
            places = {table.year(row, "year"): table.columns[measure]} if is_long else table.values
            for year, at in ((int(year), at) for year, at in places.items() if int(year) in years):
                if (value := table.number(row, at)) is None:
                    continue
                if (first := cells[code].setdefault(year, _Cell(value, row, at))).value != value:
                    text = f"{code} has another {measure} for {year} in row {first.row.number}. Remove one."
                    raise table.fault(row, text)
    except RowFault as fault:
        raise TableError(str(fault)) from None
    return table, dict(cells)


def _require_all(
    table: Table, measure: str, cells: dict[str, dict[int, _Cell]], countries: Collection[str], years: range
) -> None:
    lacking = defaultdict[str, list[str]](list)
    for code in sorted(countries):
        if own := [year for year in years if year not in cells.get(code, ())]:
            lacking[years_in_words(own)].append(code)
    if lacking:
        named = (
            f"{'any economy' if len(codes) == len(countries) > 1 else some_of(codes, 12)} in {when}"
            for when, codes in lacking.items()
        )
        raise TableError(
            f"{table.path.name} has no {measure} for {some_of(named, 4, '; ')}. Each economy needs a value "
            f"for every year of {years_in_words(years)}, under its three-letter code. Add them."
        )


def _values(cells: dict[str, dict[int, _Cell]]) -> dict[str, dict[int, float]]:
    return {code: {year: cell.value for year, cell in own.items()} for code, own in cells.items()}


def _without_sign(cell: object) -> object:
    return cell.strip().removesuffix("%") if type(cell) is str else cell
