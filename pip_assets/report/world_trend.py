"""The number of poor in the world and its regions, year by year, and where the bars of its charts go."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pip_assets.analysis.world.tables import group_names
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import Terms, Total
from pip_assets.report.line_chart import ticks

_COLOURS = 8  # As many as the style sheet has.
_MOST_YEAR_LABELS = 6


class Series(NamedTuple):
    name: str
    colour: str
    by_year: dict[int, Total]


class Block(NamedTuple):
    """One region's part of a year's bar. `top` and `height` are in per cent of the chart."""

    name: str
    colour: str
    year: int
    poor: int
    withheld: bool
    top: float
    height: float


class WorldTrend(NamedTuple):
    """Numbers of poor are at the first line. `regions` are stacked from the bottom up."""

    terms: Terms
    headline: Total
    world: Series
    regions: list[Series]

    @property
    def width(self) -> float:
        """Of a year, in per cent of a chart."""
        return 100 / len(self.terms.years)

    def left(self, year: int) -> float:
        return (year - self.terms.first_year) * self.width

    def is_projected(self, year: int) -> bool:
        return self.terms.projected_from is not None and year >= self.terms.projected_from

    @property
    def projected(self) -> list[int]:
        return list(filter(self.is_projected, self.terms.years))

    @property
    def withheld(self) -> list[int]:
        return [year for year, total in self.world.by_year.items() if total.withheld and total.is_whole]

    @property
    def labelled_years(self) -> list[int]:
        years = self.terms.years
        spaced = ([year for year in years if year % step == 0] for step in (1, 2, 5, 10, 20, 50))
        return next((each for each in spaced if len(each) <= _MOST_YEAR_LABELS), [])

    @property
    def levels(self) -> list[float]:
        """The round numbers of people on the axis."""
        return ticks(0, max(5, *(total.poor(0) or 0 for total in self.world.by_year.values())), 5)

    def without_data(self, year: int) -> int:
        """The poor of the regions that have no figure of their own, and so take the world's rate."""
        world = self.world.by_year[year]
        totals = (region.by_year[year] for region in self.regions)
        people = sum(total.population for total in totals if total.is_whole and not total.poverty)
        return round(world.poverty[0].headcount * people) if world.poverty else 0

    @property
    def has_regions_without_data(self) -> bool:
        return any(map(self.without_data, self.terms.years))

    def blocks(self) -> Iterator[Block]:
        scale = 100 / self.levels[-1]
        # Some regions alone would look like a fall in the world's poor.
        for year in (year for year in self.terms.years if self.world.by_year[year].is_whole):
            parts = [
                (region.name, region.colour, total.poor(0) or 0, total.withheld)
                for region in self.regions
                for total in [region.by_year[year]]
            ]
            parts.append(("Regions without data", "no-data", self.without_data(year), True))
            tops = accumulate(poor for _, _, poor, _ in parts)
            for (name, colour, poor, withheld), top in zip(parts, tops, strict=True):
                if poor:
                    yield Block(name, colour, year, poor, withheld, 100 - top * scale, poor * scale)


def trend_of(world: World | None) -> WorldTrend | None:
    """None without a line-up, or if it has no figure in any year."""
    if world is None or (headline := world.stored.headline()) is None:
        return None
    names, groups = group_names(world), dict[str, dict[int, Total]]()
    for total in world.stored.rows:
        groups.setdefault(total.group, {})[total.year] = total
    whole = Series(names[WORLD_CODE], "whole", groups.pop(WORLD_CODE))
    # Colours follow the codes, so that a region keeps its own from one release to the next.
    regions = [
        Series(names.get(code, code), f"region-{at % _COLOURS}", groups[code])
        for at, code in enumerate(sorted(groups))
    ]
    regions.sort(key=lambda region: -(region.by_year[headline.year].poor(0) or 0))
    return WorldTrend(world.terms, headline, whole, regions)
