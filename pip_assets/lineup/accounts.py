"""The series of national accounts that a survey's mean follows, under each method's rule."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from pip_assets.lineup.inputs import CountryInputs, Series, income_group
from pip_assets.lineup.methods import Method


class Accounts(NamedTuple):
    """A value for each year. Two values can be compared only if their years have the same `start`."""

    name: str
    values: Series
    start: Mapping[int, int] = {}  # The first year of the unbroken chain that a year is in.

    def at(self, years: Iterable[float]) -> list[float] | None:
        """Linear between calendar years. None if any is unknown, or a break lies between them."""
        found, starts = [], set()
        for year in years:
            low, high = math.floor(year), math.ceil(year)
            if low not in self.values or high not in self.values:
                return None
            starts |= {self.start.get(low), self.start.get(high)}
            found.append(self.values[low] + (self.values[high] - self.values[low]) * (year - low))
        return found if len(starts) == 1 else None


def pce_or_else_gdp(
    gdp: Series, pce: Series, country: CountryInputs, method: Method, share: float
) -> list[Accounts]:
    """Private consumption where it is known, and otherwise GDP. Some regions always use GDP."""
    choices = {"gdp": gdp} if country.region in method.gdp_only_regions else {"pce": pce, "gdp": gdp}
    return [
        Accounts(name, series) if share == 1 else _chained(name, _growth(series), share)
        for name, series in choices.items()
    ]


def growth_by_income_group(
    gdp: Series, pce: Series, country: CountryInputs, method: Method, share: float
) -> list[Accounts]:
    """An index of GDP's growth while the country is poorer, and otherwise PCE's. Either stands in."""
    of_gdp, of_pce = _growth(gdp), _growth(pce)
    poorer = method.gdp_income_groups
    preferred = {
        year: growth for year, growth in of_gdp.items() if income_group(country.income_groups, year) in poorer
    }
    return [_chained("index", of_gdp | of_pce | preferred, share)]


# Each gives the series to try in turn. `share` is the part of their growth that passes through to welfare.
RULES: dict[str, Callable[[Series, Series, CountryInputs, Method, float], list[Accounts]]] = {
    "pce_or_else_gdp": pce_or_else_gdp,
    "growth_by_income_group": growth_by_income_group,
}


def _growth(series: Series) -> Series:
    return {year: value / series[year - 1] - 1 for year, value in series.items() if year - 1 in series}


def _chained(name: str, growth: Series, share: float) -> Accounts:
    values, start = Series(), dict[int, int]()
    for year in sorted(growth):
        values[year] = values.setdefault(year - 1, 1.0) * (1 + share * growth[year])
        start[year] = start.setdefault(year - 1, year - 1)
    return Accounts(name, values, start)
