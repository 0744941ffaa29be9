"""How many households are behind a row of estimates, and how much the largest one counts.

These facts stay in the store. The disclosure policy decides from them what may be shown.
"""

from collections.abc import Iterable

from msgspec import Struct


class Households(Struct, frozen=True, array_like=True, gc=False):
    """Some households together. A stored format: add fields at the end, with defaults."""

    count: int = 0
    weight: float = 0.0
    heaviest: float = 0.0  # The largest weight of one household.
    welfare: float = 0.0  # The sum of weight times welfare, without its sign and above any floor.
    richest: float = 0.0  # The largest part of that sum from one household.
    values: int = 0  # At least this many different amounts of welfare are among them.

    @property
    def heaviest_share(self) -> float:
        return self.heaviest / self.weight if self.weight else 0.0

    @property
    def richest_share(self) -> float:
        return self.richest / self.welfare if self.welfare else 0.0

    @property
    def largest_share(self) -> float:
        return max(self.heaviest_share, self.richest_share)


class Slicing(Struct, frozen=True, array_like=True, gc=False):
    """The worst of some equal slices of people. A stored format, like `Households`."""

    fewest: int  # Households in a slice.
    largest_share: float  # That one household has of its slice's people or welfare.


class Exposure(Struct, frozen=True, array_like=True, gc=False):
    """Of one row, and so of one poverty line. A stored format, like `Households`."""

    poor: Households
    others: Households
    at_median: int  # The households whose welfare has the median's first three digits.
    deciles: Slicing
    has_one_price: bool  # Whether its welfare in dollars is a multiple of that in local currency.
    areas: tuple[Households, ...] = ()  # If it is not, those of each area.
    is_raised: bool = False  # Whether the floor has raised anyone's welfare in dollars.

    @property
    def everyone(self) -> Households:
        return together((self.poor, self.others))


def together(parts: Iterable[Households], may_overlap: bool = False) -> Households:
    """If a household may be in several parts, this is the worst case."""
    count, weight, heaviest, welfare, richest, values = zip(
        *((p.count, p.weight, p.heaviest, p.welfare, p.richest, p.values) for p in parts), strict=True
    )
    return Households(
        max(count) if may_overlap else sum(count),
        sum(weight),
        max(heaviest),
        sum(welfare),
        max(richest),
        max(values),
    )
