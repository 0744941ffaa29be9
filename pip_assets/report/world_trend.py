"""The number of poor in the world and its regions, year by year, and where the bars of its charts go."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pip_assets.analysis.world.tables import group_names, totals_figures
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
    kind: str
    top: float
    height: float


class WorldTrend(NamedTuple):
    """Numbers of poor are at the first line. `regions` are stacked from the bottom up."""

    terms: Terms
    headline: Total
    world: Series
    regions: list[Series]
    modelled: dict[int, int]  # The world's poor in modelled economies, in the years that have some.

    @property
    def width(self) -> float:
        """Of a year, in per cent of a chart."""
        return 100 / len(self.terms.years)

    def left(self, year: int) -> float:
        return (year - self.terms.first_year) * self.width

    def kind(self, total: Total) -> str:
        """Empty for an actual figure, and where there is no figure."""
        kind = self.terms.estimate_type(total)
        return kind if total.poverty and kind != "actual" else ""

    @property
    def nowcasts(self) -> list[int]:
        return list(filter(self.terms.is_forecast, self.terms.years))

    @property
    def projections(self) -> list[int]:
        return [year for year, total in self.world.by_year.items() if self.kind(total) == "projection"]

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
                (region.name, region.colour, total.poor(0) or 0, self.kind(total))
                for region in self.regions
                for total in [region.by_year[year]]
            ]
            uncovered = "nowcast" if self.terms.is_forecast(year) else "projection"
            parts.append(("Regions without data", "no-data", self.without_data(year), uncovered))
            tops = accumulate(poor for _, _, poor, _ in parts)
            for (name, colour, poor, kind), top in zip(parts, tops, strict=True):
                if poor:
                    yield Block(name, colour, year, poor, kind, 100 - top * scale, poor * scale)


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
    modelled = {
        row["reporting_year"]: row["modelled_poor"]
        for row in totals_figures(world).rows
        if (row["group"], row["poverty_line"]) == (WORLD_CODE, world.terms.lines[0]) and row["modelled_poor"]
    }
    return WorldTrend(world.terms, headline, whole, regions, modelled)
