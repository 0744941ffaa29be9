"""Decomposes the change in each region's number of poor by cause and by country."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from pip_assets.analysis.diff.changes import CAUSES, Cause
from pip_assets.analysis.diff.shapley import shapley
from pip_assets.analysis.world.comparison import Comparison
from pip_assets.analysis.world.country_change import CountryChange
from pip_assets.analysis.world.world import World
from pip_assets.estimates.distribution import Floats


class _Counterfactual(NamedTuple):
    """The world with some inputs new. Each array is by member and year, and the last two also by line."""

    population: Floats
    lined_up: Floats  # The population that the member's lined-up surveys represent.
    poor: Floats  # The poor among `lined_up`.
    region_rate: Floats  # The poverty rate of the member's region.


class Decomposition:
    """A member is a pair of a region and a country, so a country that changes region is two members.

    `amounts` holds the Shapley values, in numbers of poor, by cause, member, year and line.
    """

    def __init__(self, comparison: Comparison, countries: Mapping[str, CountryChange]) -> None:
        self._comparison, self._countries = comparison, countries
        old, new = comparison.old.world, comparison.new.world
        old_members, new_members = _members(old), _members(new)
        self.members = sorted(old_members | new_members)
        self._was_member, self._is_member = (
            np.array([[[member in members]] for member in self.members], float)
            for members in (old_members, new_members)
        )
        regions = np.array([region for region, _ in self.members])
        self._same_region = (regions[:, None] == regions).astype(float)
        self._old_population, self._new_population = self._population(old, new), self._population(new, old)
        causes = {cause for country in countries.values() for cause in country.causes}
        if old_members != new_members:
            causes.add("classification")
        if (self._old_population != self._new_population).any():
            causes.add("population")
        self.causes = [cause for cause in CAUSES if cause in causes]
        counterfactual = cache(self._counterfactual)
        effects = shapley(
            self.causes,
            lambda before, after: self._contributions(counterfactual(before), counterfactual(after)),
        )
        shape = len(self.causes), len(self.members), len(comparison.years), len(comparison.new.lines)
        self.amounts = np.array(list(effects.values())).reshape(shape)

    def _contributions(self, old: _Counterfactual, new: _Counterfactual) -> Floats:
        """Each member's contribution to a change. They add up exactly, since poor = population x rate.

        The rate's change is (change in poor - rate x change in lined-up people) / lined-up people, with
        levels taken midway between the two counterfactuals.
        """
        rate = (old.region_rate + new.region_rate) / 2
        population = (old.population + new.population) / 2
        lined_up = self._region_sums((old.lined_up + new.lined_up) / 2)
        extra_poor = new.poor - old.poor - rate * (new.lined_up - old.lined_up)
        through_rate = np.where(
            lined_up > 0,
            _ratio(self._region_sums(population), lined_up) * extra_poor,
            population * (new.region_rate - old.region_rate),  # A region without data has the world's rate.
        )
        return through_rate + rate * (new.population - old.population)

    def _counterfactual(self, updated: frozenset[Cause]) -> _Counterfactual:
        """With new inputs for the `updated` causes, and old inputs for the others."""
        is_member = self._is_member if "classification" in updated else self._was_member
        population = (self._new_population if "population" in updated else self._old_population) * is_member
        years, lines = self._comparison.years, self._comparison.new.lines
        counts = np.zeros((len(self.members), len(years), 1 + len(lines)))
        for at, (_, code) in enumerate(self.members):
            if code in self._countries:
                counts[at] = self._countries[code].people_and_poor(updated)
        lined_up, poor = counts[..., :1] * is_member, counts[..., 1:] * is_member
        region_lined_up = self._region_sums(lined_up)
        rate, has_data = _ratio(self._region_sums(poor), region_lined_up), region_lined_up > 0
        world_rate = _ratio((population * rate).sum(axis=0), (population * has_data).sum(axis=0))
        return _Counterfactual(population, lined_up, poor, np.where(has_data, rate, world_rate))

    def _region_sums(self, values: Floats) -> Floats:
        """For each member, the sum over its region."""
        return np.tensordot(self._same_region, values, 1)

    def _population(self, world: World, other: World) -> Floats:
        """An economy that `world` does not list has its population in `other`."""
        economies = other.economies | world.economies
        return np.array(
            [
                [[economies[code].population.get(year, 0.0)] for year in self._comparison.years]
                for _, code in self.members
            ]
        )


def _members(world: World) -> set[tuple[str, str]]:
    return {(economy.region, economy.code) for economy in world.economies.values() if economy.region}


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where the denominator is."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
