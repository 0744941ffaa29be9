"""The change in the world's number of poor, as steps from the last release to this one."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from pip_assets.analysis.diff.changes import Diff, TotalChange
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import MEANINGS, counted
from pip_assets.report.movers import CAUSE_NAMES

MOST_COUNTRIES = 8
LARGE_MOVE = 0.01  # The share of the old number from which the verdict names a move.


class Step(NamedTuple):
    """`start` and `end` are in per cent of the chart."""

    name: str
    people: int
    start: float
    end: float


class Waterfall(NamedTuple):
    """Both lists of steps lead from the old number to the new one."""

    total: TotalChange
    net: int
    by_cause: list[Step]
    by_country: list[Step]

    @property
    def is_large(self) -> bool:
        return abs(self.net) >= LARGE_MOVE * (self.total.old or 0) and self.net != 0


class WorldMoves(NamedTuple):
    """`falls` has the year that `diff` leads with, and any other in which the world moved most.

    The first is the one that the verdict names, if it is large.
    """

    years: list[TotalChange]
    falls: list[Waterfall]
    names: Mapping[str, str]  # Of the economies.

    def of(self, year: int) -> TotalChange | None:
        return next((change for change in self.years if change.reporting_year == year), None)


def moves_of(diff: Diff, old: World | None, new: World | None) -> WorldMoves | None:
    """None if the totals were not compared."""
    if not (old and new) or any(finding.code == "totals_not_compared" for finding in diff.findings):
        return None
    if not {*old.terms.years} & {*new.terms.years}:
        return None
    names = {code: economy.name for code, economy in (old.economies | new.economies).items()}
    of_world = [change for change in diff.totals if change.group == WORLD_CODE]
    line = diff.world.total.poverty_line if diff.world else new.terms.lines[0]
    years = [change for change in of_world if change.poverty_line == line]
    if diff.world is None:
        return WorldMoves(years, [], names)
    lead = diff.world.total
    actual = (
        change for change in years if not MEANINGS.keys() & {change.old_estimate_type, change.estimate_type}
    )
    largest = max([lead, *actual], key=lambda change: abs(sum(change.causes.values())))
    falls = [waterfall(change, names) for change in ([lead] if largest is lead else [lead, largest])]
    return WorldMoves(years, sorted(falls, key=lambda fall: not fall.is_large), names)


def waterfall(total: TotalChange, names: Mapping[str, str]) -> Waterfall:
    causes = [(CAUSE_NAMES[cause], people) for cause, people in total.causes.items()]
    countries = [(names.get(code, "No one country"), people) for code, people in total.countries.items()]
    if len(rest := countries[MOST_COUNTRIES:]) > 1:
        others = counted(len(rest), "other country", "other countries")
        countries[MOST_COUNTRIES:] = [(others, sum(people for _, people in rest))]
    # One scale for both, so that their bars can be compared.
    reached = [0, *(at for parts in (causes, countries) for at in accumulate(people for _, people in parts))]
    low, span = min(reached), max(reached) - min(reached) or 1

    def steps(parts: Sequence[tuple[str, int]]) -> list[Step]:
        ends = accumulate(people for _, people in parts)
        return [
            Step(name, people, 100 * (end - people - low) / span, 100 * (end - low) / span)
            for (name, people), end in zip(parts, ends, strict=True)
        ]

    return Waterfall(total, sum(total.causes.values()), steps(causes), steps(countries))
