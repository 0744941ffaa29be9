"""The old and the new line-up that a diff compares, and the settings in which they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import asdict, replace

from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.world.world import World
from pip_assets.lineup.results import LinedUp, Terms


class Side(NamedTuple):
    """A line-up, the poverty lines at which it is compared, and its rows at those lines, by country."""

    world: World
    lines: Sequence[float]
    rows: dict[str, list[LinedUp]]


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    years: list[int]  # Both sides line these up.

    @cached_property
    def changed_settings(self) -> list[InputChange]:
        """The changes that affect every country."""
        old, new = self.old.world.terms, self.new.world.terms
        was, now = asdict(old.method), asdict(new.method)
        settings: list[tuple[Cause, str, object, object]] = [
            ("ppp", "PPP year", old.ppp_year, new.ppp_year),
            ("ppp", "poverty line", self.old.lines[0], self.new.lines[0]),
            ("method", "lineup.method", was.pop("name"), now.pop("name")),
            *(("method", f"lineup.{name}", was[name], now[name]) for name in was if type(now[name]) is float),
            ("method", "min_households", old.min_households, new.min_households),
            ("code", "lineup rules", self.old.world.code, self.new.world.code),
        ]
        return [
            InputChange("ppp" if name == "lineup.floor" and self.is_rebased else cause, name, a, b)  # type: ignore[arg-type]
            for cause, name, a, b in settings
            if a != b
        ]

    @property
    def is_rebased(self) -> bool:
        return self.old.world.terms.ppp_year != self.new.world.terms.ppp_year

    def side_for(self, cause: Cause, updated: frozenset[Cause]) -> Side:
        """The side that a counterfactual takes this cause's inputs from."""
        return self.new if cause in updated else self.old

    def terms(self, updated: frozenset[Cause]) -> Terms:
        """The line-up's settings in a counterfactual."""
        terms = self.side_for("method", updated).world.terms
        if self.is_rebased:  # The floor is in dollars of a PPP year, so it changes with that year.
            floor = self.side_for("ppp", updated).world.terms.method.floor
            terms = replace(terms, method=replace(terms.method, floor=floor))
        return replace(terms, first_year=self.years[0], last_year=self.years[-1])
