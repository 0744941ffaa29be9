"""Rows of surveys or of the line-up, and their poverty at any line."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pip_assets.api.columns import COUNTRIES, as_table
from pip_assets.estimates.distribution import Floats
from pip_assets.lineup.methods import Method
from pip_assets.lineup.poverty import Distributions, poverty_of, stacked
from pip_assets.lineup.results import LinedUp, Poverty

Places = NDArray[np.intp]
_ORDER = ["country_code", "reporting_year", "reporting_level", "welfare_type"]


class Rows:
    """`stored` has a row for each published line. `levels_of` gives what each row of a frame is measured on:
    its own level, or the areas that it pools, or nothing if it has no bins.
    """

    def __init__(
        self,
        stored: pd.DataFrame,
        key: list[str],
        levels_of: Callable[[pd.DataFrame], list[list[LinedUp]]],
        distributions: Distributions,
        method: Method,
    ) -> None:
        self.frame = stored.drop_duplicates(key).sort_values([*_ORDER, *key]).reset_index(drop=True)
        self.table = as_table(self.frame, COUNTRIES)
        self.codes, self.years, self.levels, self.welfare_types = (
            np.array(self.frame[name].tolist()) for name in _ORDER
        )
        self.is_nowcast = np.array(
            [each == "nowcast" for each in self.table["estimate_type"].to_pylist()], bool
        )
        self.stored: dict[float, Floats] = {
            float(line): self.frame[key]  # type: ignore[arg-type]
            .merge(own.drop_duplicates(key), "left", key)
            .reindex(columns=Poverty._fields)
            .to_numpy(float)
            for line, own in stored.groupby("poverty_line")
        }
        self._levels, self._distributions, self._method = levels_of(self.frame), distributions, method
        self._has_rates_only = self.frame["mean"].isna().to_numpy()

    def at_line(self, places: Places, line: float) -> Floats:
        """A row of headcount, gap, severity and Watts index for each place. NaN is blank."""
        if line in self.stored:
            return self.stored[line][places]
        return self.on_bins(places, np.full(len(places), line))

    def on_bins(self, places: Places, lines: Floats) -> Floats:
        """Each row at a line of its own."""
        own = [self._levels[at] if line >= 0 else [] for at, line in zip(places, lines, strict=True)]
        owners, levels = (
            np.repeat(np.arange(len(own)), list(map(len, own))),
            [r for rows in own for r in rows],
        )
        found = poverty_of(levels, self._distributions, lines[owners, None], self._method)[:, 0]
        people = np.array([row.population or 1 for row in levels])
        sums = np.column_stack([np.bincount(owners, people * each, len(own)) for each in (*found.T, 1)])
        figures = sums[:, :-1] / sums[:, -1:]
        figures[self._has_rates_only[places], 1:] = np.nan
        return figures

    def quantiles(self, places: Places, shares: Sequence[float]) -> Floats:
        """By share and place, the welfare below which that share of the people lies."""
        found = np.full((len(shares), len(places)), np.nan)
        for column, at in enumerate(places):
            if self._levels[at] and not self._has_rates_only[at]:
                welfare, people = stacked(self._levels[at], self._distributions, self._method)
                order = np.argsort(welfare, kind="stable")
                ranks = (np.cumsum(people[order]) - people[order] / 2) / people.sum()
                found[:, column] = np.interp(shares, ranks, welfare[order])
        return found
