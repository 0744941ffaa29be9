"""Splits a change among the inputs behind it, without favouring any order of applying them."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import combinations
from math import comb, fsum
from typing import TypeVar

P = TypeVar("P", bound=Hashable)


def coalitions(players: Collection[P]) -> Iterator[frozenset[P]]:
    """Every subset, from none to all."""
    return (frozenset(some) for size in range(len(players) + 1) for some in combinations(players, size))


def shapley(players: Collection[P], worth: Mapping[frozenset[P], float]) -> dict[P, float]:
    """Each player's effect, averaged over every order. `worth` is the figure with those inputs new."""
    count = len(players)
    return {
        player: fsum(
            (worth[others | {player}] - worth[others]) / (count * comb(count - 1, len(others)))
            for others in worth
            if player not in others
        )
        for player in players
    }
