"""Splits the change in each region's number of poor by cause and by country."""

from collections.abc import Mapping
from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np

from pip_assets.analysis.diff.changes import CAUSES, Cause
from pip_assets.analysis.diff.shapley import coalitions
from pip_assets.analysis.world.country_change import CountryChange, Ends
from pip_assets.estimates.distribution import Floats


class _Mix(NamedTuple):
    """The world on one mix of inputs. Each array is by member and year, and the last two also by line."""

    population: Floats
    lined_up: Floats  # The people that its line-up stands for.
    poor: Floats  # Among those.
    rate: Floats  # Its region's.


class Split:
    """A member is a country in a region, so a country that changes region is two members.

    `amounts` is by cause, member, year and line: each cause's effect, averaged over every order of causes.
    """

    def __init__(self, ends: Ends, countries: Mapping[str, CountryChange]) -> None:
        self._ends, self._countries = ends, countries
        sides = [
            {(e.region, e.code) for e in world.economies.values() if e.region}
            for world in (ends.old, ends.new)
        ]
        self.members = sorted(sides[0] | sides[1])
        self._belongs = [np.array([[member in side] for member in self.members], float) for side in sides]
        regions = np.array([region for region, _ in self.members])
        self._same_region = (regions[:, None] == regions).astype(float)
        self._populations = [self._population(is_new) for is_new in (False, True)]
        players = {cause for country in countries.values() for cause in country.players}
        players |= {"classification"} if sides[0] != sides[1] else set()
        players |= {"population"} if (self._populations[0] != self._populations[1]).any() else set()
        self.causes = [cause for cause in CAUSES if cause in players]
        self.amounts = self._shapley()

    def _shapley(self) -> Floats:
        count, ends, mix = len(self.causes), self._ends, cache(self._mix)
        amounts = np.zeros((count, len(self.members), len(ends.years), len(ends.lines[1])))
        for others in coalitions(self.causes):
            for at, cause in enumerate(self.causes):
                if cause not in others:
                    step = self._parts(mix(others), mix(others | {cause}))
                    amounts[at] += step / (count * comb(count - 1, len(others)))
        return amounts

    def _parts(self, old: _Mix, new: _Mix) -> Floats:
        """Each member's part in a change. They add up exactly, since poor = population x rate.

        The rate's change is (change in poor - rate x change in lined-up people) / lined-up people, with
        levels taken midway between the two mixes.
        """
        rate = (old.rate + new.rate) / 2
        population, lined_up = (
            (old.population + new.population) / 2,
            self._of_region((old.lined_up + new.lined_up) / 2),
        )
        own = new.poor - old.poor - rate * (new.lined_up - old.lined_up)
        through_rate = np.where(
            lined_up > 0,
            _ratio(self._of_region(population), lined_up) * own,
            population * (new.rate - old.rate),  # A region without data moves with the world.
        )
        return through_rate + rate * (new.population - old.population)

    def _mix(self, renewed: frozenset[Cause]) -> _Mix:
        belongs = self._belongs["classification" in renewed][:, :, None]
        figures = np.zeros((len(self.members), len(self._ends.years), 1 + len(self._ends.lines[1])))
        for at, (_, code) in enumerate(self.members):
            if code in self._countries:
                figures[at] = self._countries[code].figures(renewed)
        population = self._populations["population" in renewed] * belongs
        lined_up, poor = figures[..., :1] * belongs, figures[..., 1:] * belongs
        rate = _ratio(self._of_region(poor), people := self._of_region(lined_up))
        of_world = _ratio((population * rate).sum(axis=0), (population * (people > 0)).sum(axis=0))
        return _Mix(population, lined_up, poor, np.where(people > 0, rate, of_world))

    def _of_region(self, values: Floats) -> Floats:
        return np.tensordot(self._same_region, values, 1)

    def _population(self, is_new: bool) -> Floats:
        """An economy that only one side lists has that side's population in both."""
        own, other = (self._ends.new, self._ends.old) if is_new else (self._ends.old, self._ends.new)
        economies = other.economies | own.economies
        return np.array(
            [
                [[economies[code].population.get(year, 0.0)] for year in self._ends.years]
                for _, code in self.members
            ]
        )


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.inf)
