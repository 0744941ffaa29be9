"""Yearly series by country and level: population, GDP and PCE. Years go across or down."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pip_assets.auxiliary.header import Layout, year_label
from pip_assets.auxiliary.index import Index, Key, KeyPart, Value, require_values
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import Table, is_blank
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.findings import Finding

_LEVEL_NAMES = {name: name for name in LEVELS}
_POPULATION_SERIES = {"sp.pop.totl": "national", "sp.urb.totl": "urban", "sp.rur.totl": "rural"}
_SERIES_CODE = re.compile(r"[a-z]{2}(\.[a-z0-9]+){2,}")


def _layout(measure: str) -> Layout:
    country, level = ("Country", "Series") if measure == "pop" else ("country_code", "data_level")
    return Layout(
        required=(country, level),
        optional=("year", measure, "SCALE"),
        aliases={
            country: ["country_code", "code"],
            level: ["series_code", "reporting_level", "data_level", f"{measure}_data_level"],
            measure: ["value"],
        },
        numeric=(measure,),
        counts_persons=measure == "pop",
        value_label=year_label,
    )


class SeriesTable:
    def __init__(self, path: Path, measure: str) -> None:
        layout = _layout(measure)
        table = self.table = Table(path, layout)
        self._measure, self.path = measure, path
        self._level_column = layout.required[1]
        self._levels = _POPULATION_SERIES | _LEVEL_NAMES if measure == "pop" else _LEVEL_NAMES
        self._years_down = "year" in table.columns and measure in table.columns
        self._columns = {measure: table.columns[measure]} if self._years_down else table.values
        require_values(table, self._columns, f"2017, or the pair year and {measure}")
        self._mistyped_years = {} if self._years_down else table.mistyped_years()
        parts: list[KeyPart] = [table.country, self._level]
        if self._years_down:
            parts.append(lambda row: table.year(row, "year"))
        self._other_series = {row.number for row in table.rows if self._is_other_series(row)}
        rows = [row for row in table.rows if row.number not in self._other_series]
        # A city state has no rural population, so only that may be zero.
        self._index = Index(
            table, parts, self._columns, rows, lambda key: measure == "pop" and key[1] != "national"
        )

    def lookup(self, country: str, year: int, level: str) -> dict[str, Value]:
        """The value of one year, labelled by that year; empty if there is none."""
        label = str(year)
        if self._years_down:
            return self._index.lookup((country, level, year), {label: self._columns[self._measure]})
        at = self._columns.get(label)
        return {} if at is None else self._index.lookup((country, level), {label: at})

    def series(self, country: str, level: str) -> dict[int, Value]:
        """Every year's value. Raises `RowFault` if one of them is faulty."""
        if not self._years_down:
            return {int(year): cell for year, cell in self._index.lookup((country, level)).items()}
        self._index.find((country, level, 0))  # It raises for a row whose year cannot be read.
        found = (
            (year, self._index.lookup((country, level, year)))
            for year in self._years.get((country, level), ())
        )
        return {year: cells[self._measure] for year, cells in found if cells}

    def countries(self) -> set[str]:
        return self._index.countries()

    def filled(self, country: str) -> set[Key]:
        return self._index.filled(country)

    def last_year(self) -> int | None:
        """The last in which any country has a value."""
        if self._years_down:
            rows = (
                (int(key[2] or 0), own[0], self._columns[self._measure])
                for key, own in self._index.rows.items()
            )
        else:
            rows = ((int(year), row, at) for year, at in self._columns.items() for row in self.table.rows)
        filled = (
            year for year, row, at in sorted(rows, key=lambda each: -each[0]) if not is_blank(row.cells[at])
        )
        return next(filled, None)

    @cached_property
    def _years(self) -> dict[Key, list[int]]:
        years: dict[Key, list[int]] = {}
        for key in sorted(self._index.rows):
            years.setdefault(key[:2], []).append(int(key[2] or 0))
        return years

    @property
    def unreadable_keys(self) -> list[Finding]:
        return [*self._mistyped_years.values(), *self._index.unreadable_keys]

    def findings(self) -> Iterator[Finding]:
        table = self.table
        yield from self._index.findings()
        for at, name in enumerate(table.names):
            if at in self._mistyped_years:
                yield self._mistyped_years[at]
            elif not self._years_down and at not in self._columns.values() and re.search(r"\d{3}", name):
                text = f"the column {name[:40]!r} is not read. If it is a year, head it with the year alone."
                yield table.finding("warning", "auxiliary_column_unread", table.header_row, text, name)
        if self._other_series:
            text = f"this row is of another series, and is not read ({len(self._other_series)} in all)."
            yield table.finding("note", "auxiliary_row_skipped", min(self._other_series), text)

    def _level(self, row: Row) -> str:
        table = self.table
        if (at := table.columns.get("SCALE")) is not None and table.number(row, at):
            raise table.cell_fault(row, at, "must be 0, with the values in units and not in thousands")
        return table.choice(row, self._level_column, self._levels)

    def _is_other_series(self, row: Row) -> bool:
        code = self.table.text(row, self._level_column).lower()
        return code not in self._levels and _SERIES_CODE.fullmatch(code) is not None
