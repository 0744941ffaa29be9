"""What a user asks of a scenario, checked before any figure is read."""

import os
import re
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from pip_assets.analysis.world.world import World
from pip_assets.auxiliary.table import LAST_YEAR
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import years_in_words

MOST_GROWTH, MOST_GINI_CHANGE = 20, 10  # Percent a year, up or down.
CONSTANT = "constant"
_RATE = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+))\s*(%?)")

Given = str | os.PathLike[str]


class Request(NamedTuple):
    from_year: int | None
    to_year: int
    growth: float | Path  # Percent a year, or a file.
    gini_change: float  # Percent a year.
    population: Path | None
    holds_population: bool

    def years_in(self, world: World) -> range:
        """From the base year to the last."""
        known = [each.year for each in world.stored.rows if each.group == WORLD_CODE and each.poverty]
        if (headline := world.stored.headline()) is None:
            raise UsageError("The world has no total in any year, so a scenario has nothing to start from.")
        base = headline.year if self.from_year is None else self.from_year
        if base not in known:
            raise UsageError(f"--from: the world has no total in {base}. It has {years_in_words(known)}.")
        if self.to_year <= base:
            raise UsageError(f"--to should be after the base year, {base}. --from chooses another.")
        if (1 + self.gini_change / 100) ** (self.to_year - base) > 2:
            raise UsageError(
                f"--gini-change: {self.gini_change:g}% a year would more than double the Gini by "
                f"{self.to_year}, which is the limit. Give a smaller change or fewer years."
            )
        return range(base, self.to_year + 1)


def request_of(
    from_year: int | None, to_year: int, growth: Given, gini_change: str | None, population: Given | None
) -> Request:
    for option, year in (("--from", to_year if from_year is None else from_year), ("--to", to_year)):
        if not isinstance(year, Integral) or not 0 < year <= LAST_YEAR:
            raise UsageError(f"{option} should be a year up to {LAST_YEAR}, not {year!r}.")
    rate, change = _percent(growth, "--growth", MOST_GROWTH), 0.0
    if gini_change is not None:
        if (typed := _percent(gini_change, "--gini-change", MOST_GINI_CHANGE)) is None:
            raise UsageError(f"--gini-change should be a percentage such as -1%, not {gini_change!r}.")
        change = typed
    return Request(
        None if from_year is None else int(from_year),
        int(to_year),
        _file(growth, "--growth", "a percentage such as 2%") if rate is None else rate,
        change,
        None if population in (None, CONSTANT) else _file(population, "--population", CONSTANT),
        population == CONSTANT,
    )


def _percent(typed: object, option: str, most: float) -> float | None:
    """None unless it is a number."""
    if not (match := _RATE.fullmatch(str(typed).strip().replace("\u2212", "-"))):
        return None
    rate = float(match[1].replace(",", ".")) + 0.0
    if rate and not match[2]:
        readings = f"{rate:g}% or {rate * 100:g}%"
        raise UsageError(
            f"{option} {match[1][:20]} could mean {readings}. Write the one you mean, with its %."
        )
    if abs(rate) > most:
        raise UsageError(f"{option}: {rate:g}% a year is over the limit of {most}%, up or down.")
    return rate


def _file(typed: object, option: str, other: str) -> Path:
    if not os.path.isfile(path := os.path.expanduser(str(typed))):  # noqa: PTH111, PTH113  They never raise.
        raise UsageError(f"{option} should be {other}, or a file. There is no file {typed}.")
    return Path(path)
