"""The public tables of the line-up and the totals."""

from collections.abc import Iterator

from pip_assets.analysis.world.tables import lineup_figures, totals_figures
from pip_assets.analysis.world.world import World
from pip_assets.engine.results.fields import key_of
from pip_assets.release.contents.public_table import COPIES, PublicTable


def world_tables(world: World) -> Iterator[PublicTable]:
    for name, description, figures in (
        (
            "lineup",
            "Figures for each country, level, reference year and poverty line. `in_totals` marks those that "
            "are added up.",
            lineup_figures(world),
        ),
        (
            "totals",
            "Figures for each region and the world (WLD). Do not quote a row that is `withheld`.",
            totals_figures(world),
        ),
    ):
        yield PublicTable(
            name, description, figures.table(), key_of(figures.fields), (), figures.fields, COPIES
        )
