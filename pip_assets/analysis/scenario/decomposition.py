"""Splits the change in the number of poor among growth, inequality and population."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from pip_assets.analysis.diff.shapley import shapley
from pip_assets.analysis.world.tables import group_names
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import LinedUp, Total
from pip_assets.lineup.totals import nation_of

CAUSES = GROWTH, INEQUALITY, POPULATION = "growth", "inequality", "population"

Kind = Literal["world", "region", "country"]


class Change(Struct, frozen=True, kw_only=True):
    """The poor in the base year and in the last. The three causes add up to `new` less `old`."""

    kind: Kind
    code: str
    name: str
    modelled: bool
    poverty_line: float
    old_headcount: float
    new_headcount: float
    old: int
    new: int
    growth: int
    inequality: int
    population: int


def decomposition(worlds: Mapping[frozenset[str], World]) -> list[Change]:
    """`worlds` has a single year for each set of causes. The world comes first, and then the most poor."""
    base, found = worlds[frozenset()], []
    places = {causes: dict(_places(world)) for causes, world in worlds.items()}
    names = group_names(base)
    for (kind, code), first in places[frozenset()].items():
        if not all((kind, code) in own for own in places.values()):
            continue
        rows = {causes: own[kind, code] for causes, own in places.items()}
        for at, line in enumerate(base.terms.lines):
            poor = {c: round(row.poverty[at].headcount * (row.population or 0)) for c, row in rows.items()}
            found.append(
                Change(
                    kind=kind,
                    code=code,
                    name=base.economies[code].name if kind == "country" else names.get(code, code),
                    modelled=isinstance(first, LinedUp) and first.model is not None,
                    poverty_line=line,
                    old_headcount=first.poverty[at].headcount,
                    new_headcount=rows[frozenset(CAUSES)].poverty[at].headcount,
                    old=poor[frozenset()],
                    new=poor[frozenset(CAUSES)],
                    **_parts(poor),
                )
            )
    kinds, lines = ("world", "region", "country"), base.terms.lines
    return sorted(found, key=lambda c: (lines.index(c.poverty_line), kinds.index(c.kind), -c.new, -c.old))


def _parts(poor: Mapping[frozenset[str], int]) -> dict[str, int]:
    exact = shapley(CAUSES, lambda before, after: float(poor[after] - poor[before]))
    parts = {cause: round(exact[cause]) for cause in CAUSES}
    # The largest takes the person that rounding may leave over.
    largest = max(CAUSES, key=lambda cause: abs(exact[cause]))
    parts[largest] += poor[frozenset(CAUSES)] - poor[frozenset()] - sum(parts.values())
    return parts


def _places(world: World) -> Iterator[tuple[tuple[Kind, str], LinedUp | Total]]:
    for each in (each for each in world.stored.rows if each.poverty):
        yield ("world" if each.group == WORLD_CODE else "region", each.group), each
    for code, country in world.countries.items():
        if rows := [row for row in country.rows if row.in_totals]:
            yield ("country", code), nation_of(rows) if len(rows) > 1 else rows[0]
