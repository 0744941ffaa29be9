"""Splits a change among its causes, without favouring any order of applying them."""

from collections.abc import Callable, Collection, Hashable, Iterator
from itertools import combinations
from math import comb
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pip_assets.estimates.distribution import Floats

C = TypeVar("C", bound=Hashable)
Amount = TypeVar("Amount", float, "Floats")


def subsets(causes: Collection[C]) -> Iterator[frozenset[C]]:
    """From the empty one to the full one."""
    return (frozenset(some) for size in range(len(causes) + 1) for some in combinations(causes, size))


def shapley(causes: Collection[C], change: Callable[[frozenset[C], frozenset[C]], Amount]) -> dict[C, Amount]:
    """Each cause's effect, averaged over every order of the causes.

    `change(before, after)` is how the figure moves when the causes whose inputs are new go from the first
    set to the second, which has one more.
    """
    count = len(causes)
    effects: dict[C, Any] = dict.fromkeys(causes, 0.0)
    for earlier in subsets(causes):
        for cause in causes:
            if cause not in earlier:
                effects[cause] += change(earlier, earlier | {cause}) / (count * comb(count - 1, len(earlier)))
    return effects
