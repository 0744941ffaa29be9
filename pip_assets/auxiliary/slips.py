"""Finds country codes that were mistyped and are still three letters."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Protocol

from pip_assets.auxiliary.index import Key


class ByCountry(Protocol):
    @property
    def path(self) -> Path: ...

    def countries(self) -> set[str]: ...

    def filled(self, country: str) -> set[Key]:
        """The rest of the key of each of its values, such as a level and a year."""


def likely_slips(
    tables: Mapping[str, ByCountry], known: Collection[str], needs: Callable[[str, str, Key], bool]
) -> Iterator[str]:
    """A message for each code that is not `known`, and has values that a look-alike lacks and `needs`.

    An aggregate or an unlisted economy has values where its look-alike has them too, in some table.
    Mistyped rows never do.
    """
    filled = cache(lambda name, code: tables[name].filled(code))
    for name, table in tables.items():
        for typed in sorted(table.countries().difference(known)):
            meant = [
                code
                for code in sorted(known)
                if _looks_like(typed, code)
                and any(needs(name, code, key) for key in filled(name, typed))
                and all(filled(each, typed).isdisjoint(filled(each, code)) for each in tables)
            ]
            if meant:
                yield (
                    f"{table.path.name} has rows for {typed}, which is not in country_list, and lacks them "
                    f"for {' or '.join(meant)}. Correct the code, or remove the rows."
                )


def _looks_like(typed: str, code: str) -> bool:
    return sorted(typed) == sorted(code) or sum(a != b for a, b in zip(typed, code, strict=True)) == 1
