"""Finds numbered families of columns, such as wgtp1 to wgtp80, from their names and labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

FEWEST = 4  # No design has fewer replicates.
MANY = 8  # Fewer weights than these may as well be those of waves or quarters.
_NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
_REPLICATE = re.compile(
    r"repl[iy]c|réplica|réplique|rep_?w|w(g?t)?_?rep|brr|jack|boot|fay|^(rep|jkn?|bsw?|rw)_?$"
)
_WEIGHT = re.compile(r"w(ei)?gh?t(?!ed)|wt|^w_?$|pond|poids|peso|gewicht|fexp|factor")


class Family(NamedTuple):
    before: str  # The text on either side of the number, in lower case.
    after: str
    columns: tuple[str, ...]  # In the order of their numbers.
    digits: str = "+"  # How many the number has, where other columns begin alike.

    @property
    def pattern(self) -> str:
        """As `design.replicates.columns` takes it."""
        return f"{re.escape(self.before)}[0-9]{self.digits}{re.escape(self.after)}"

    @property
    def stem(self) -> str:
        """The name that the full sample's weight often has."""
        return self.before.rstrip("_. ") + self.after

    def __str__(self) -> str:
        return f"{self.columns[0]} to {self.columns[-1]}"


def number_of(name: str) -> int | None:
    """The last number in a name."""
    return int(found[2]) if (found := _NUMBERED.fullmatch(name)) else None


def numbered_families(columns: Iterable[str]) -> list[Family]:
    """Every set of names that differ only in their last number, and count up."""
    members = defaultdict[tuple[str, str], dict[int, str]](dict)
    for name in columns:
        if found := _NUMBERED.fullmatch(name):
            members[found[1].lower(), found[3].lower()][int(found[2])] = name
    return [family for around, own in members.items() for family in _runs(*around, own)]


def _runs(before: str, after: str, names: dict[int, str]) -> Iterator[Family]:
    numbers = sorted(names)
    for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]):
        own = [number for _, number in run]
        if own[0] <= 1 and own[-1] >= FEWEST:  # Later numbers belong to it too, in spite of a gap.
            yield Family(before, after, tuple(names[n] for n in numbers if n < 10 * len(numbers)))
        elif len(own) >= MANY and not (1 in names and own[0] < 10 * len(numbers)):
            # Such as V1028001, whose first digits are a part of its name.
            first, last = (names[n][len(before) : len(names[n]) - len(after)] for n in (own[0], own[-1]))
            shared = (
                next(at for at, digit in enumerate(first) if digit != last[at])
                if len(first) == len(last)
                else 0
            )
            start = first[:shared].rstrip("0")
            width = f"{{{len(first) - len(start)}}}" if start else "+"
            yield Family(before + start, after, tuple(names[n] for n in own), width)


def replicate_families(columns: Iterable[str], labels: Mapping[str, str] = {}) -> list[Family]:
    """The numbered families that are called replicates, or are many and called weights."""
    found = []
    for family in numbered_families(columns):
        words = family.before + family.after, labels.get(family.columns[-1], "").lower()
        is_many_weights = len(family.columns) >= MANY and any(map(_WEIGHT.search, words))
        if is_many_weights or any(map(_REPLICATE.search, words)):
            found.append(family)
    return found
