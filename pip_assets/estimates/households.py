"""Adds records up by household, to measure how far a figure exposes one."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Floats, blocks
from pip_assets.estimates.exposure import Exposure, Households, Slicing
from pip_assets.estimates.lines import AppliedLine
from pip_assets.estimates.query import RelativeLine
from pip_assets.estimates.sample import Rows, Sample

# Slices that must hold this many households are not counted, which spares a large survey a sort.
_PLENTY = 200
_SAMPLED = 5000  # Households that are enough to find how many amounts there are.


class HouseholdSums:
    """Each household's weight, and its weight times welfare. `of_row` gives each record's place in both."""

    def __init__(
        self, households: NDArray[np.integer], weight: Floats, welfare: Floats, floor: float = 0.0
    ) -> None:
        self._floor = floor
        is_sparse = households.max() > 4 * len(households)  # As in one small group of a survey.
        self.of_row = np.unique(households, return_inverse=True)[1] if is_sparse else households
        # Single precision halves the memory, and no published figure is computed from these.
        self.weight, self.welfare = np.zeros((2, self.of_row.max() + 1), np.float32)
        for rows in blocks(len(weight)):
            np.add.at(self.weight, self.of_row[rows], weight[rows].astype(np.float32))
            np.add.at(
                self.welfare,
                self.of_row[rows],
                np.abs(weight[rows] * (welfare[rows] - floor), dtype=np.float32),
            )

    def of_rows(self, rows: NDArray[np.bool_] | Rows) -> NDArray[np.bool_]:
        """For each household, whether it has one of these records."""
        chosen = np.zeros(len(self.weight), bool)
        chosen[self.of_row[rows]] = True
        return chosen

    def among(self, chosen: NDArray[np.bool_] | slice = slice(None)) -> Households:
        """`chosen` has a place for each household."""
        weight, welfare = self.weight[chosen], self.welfare[chosen]
        some = slice(None, None, len(weight) // _SAMPLED + 1)
        amounts = welfare[some][weight[some] > 0] / weight[some][weight[some] > 0]
        return Households(
            count=int(np.count_nonzero(weight)),
            weight=float(weight.sum(dtype=float)),
            heaviest=float(weight.max(initial=0)),
            welfare=float(welfare.sum(dtype=float)),
            richest=float(welfare.max(initial=0)),
            values=len(np.unique(np.round(np.log1p(amounts), 4))),  # Single precision blurs a tie.
        )

    def sharing(self, value: float) -> int:
        """How many have welfare with the same first three digits as this value."""
        half = 10.0 ** (math.floor(math.log10(value)) - 2) / 2 if value > 0 else 0.0
        distance = np.abs(self.welfare - np.float32(float(f"{value:.3g}") - self._floor) * self.weight)
        return int(np.count_nonzero((distance <= half * self.weight) & (self.weight > 0)))

    def slicing(self, slices: int) -> Slicing:
        """Of equal slices of people, poorest first. A household counts where its middle lies."""
        # The richest slice has at least its share of all welfare.
        if (largest := self.among().largest_share * slices) < 1 / _PLENTY:
            return Slicing(int(1 / largest) - 1, largest)
        weight, welfare = (own[self.weight > 0].astype(float) for own in (self.weight, self.welfare))
        order = np.argsort(welfare / weight, kind="stable")
        weight, welfare = weight[order], welfare[order]
        places = ((np.cumsum(weight) - weight / 2) / weight.sum() * slices).astype(int)
        shares = (own / np.maximum(np.bincount(places, own), 1e-300)[places] for own in (weight, welfare))
        fewest = np.bincount(places, minlength=slices).min()
        return Slicing(int(fewest), max(float(own.max()) for own in shares))


def exposures(
    sample: Sample, lines: Sequence[AppliedLine], median: float | None, floor: float
) -> Iterator[Exposure]:
    """One for each line. `median` is in PPP dollars, where the sample has them."""
    assert sample.households is not None
    # Everyone knows what a household at the floor has, so only welfare above it can hide another's.
    welfare, floor = (sample.welfare_ppp, floor) if sample.has_dollars else (sample.welfare_local, 0.0)
    sums = HouseholdSums(sample.households, sample.weight, welfare, floor)
    of_median = (each for each in lines if isinstance(each.line, RelativeLine) and each.line.of == "median")
    median = median or next((each.daily / each.line.amount for each in of_median), None)
    at_median, deciles = 0 if median is None else sums.sharing(median), sums.slicing(10)
    has_one_price = not sample.has_dollars or _is_multiple(sample.welfare_ppp, sample.welfare_local)
    split = sample.areas.split() if sample.areas and not has_one_price else ()
    areas = tuple(sums.among(sums.of_rows(rows)) for _, rows in split)
    is_raised = bool(floor and welfare.min() <= floor)
    for line in lines:
        is_poor = sums.of_rows(line.welfare(sample) < line.threshold(sample))
        yield Exposure(
            sums.among(is_poor), sums.among(~is_poor), at_median, deciles, has_one_price, areas, is_raised
        )


def _is_multiple(one: Floats, other: Floats) -> bool:
    factor = one.sum() / (other.sum() or 1)
    return all(
        np.abs(one[rows] - factor * other[rows]).max() <= 1e-9 * one[rows].max() for rows in blocks(len(one))
    )
