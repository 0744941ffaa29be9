"""The line-up, and the totals of regions and the world."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

from pip_assets.analysis.filters import Years
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.analysis.world.explain import TotalExplanation, explain_total
from pip_assets.analysis.world.stale import stale_world
from pip_assets.analysis.world.stored import require_world
from pip_assets.analysis.world.tables import Figures, lineup_figures, totals_figures
from pip_assets.analysis.world.world import World
from pip_assets.estimates.query import Lines
from pip_assets.model.errors import TableError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.surveys.request import Names
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.figures import snapshot_named

if TYPE_CHECKING:
    import pandas as pd


class WorldFigures(WorkspaceBase):
    def lineup(
        self, countries: Names = None, *, years: Years = None, lines: Lines = None, release: str | None = None
    ) -> "pd.DataFrame":
        """A row for each country, level, reference year and line, as of the last run or of a `release`.

        `surveys` holds a list of dictionaries. Gaps in the inputs are told in one Python warning.
        """
        figures = lineup_figures(world_of(self, release), countries, years, lines)
        return _frame(figures).assign(surveys=[row["surveys"] for row in figures.rows])

    def totals(
        self, *, by: str | None = None, years: Years = None, lines: Lines = None, release: str | None = None
    ) -> "pd.DataFrame":
        """A row for each region and the world, year and line. `by` is another column of country_list."""
        return _frame(totals_figures(world_of(self, release), years, lines, by))

    def explain_total(
        self,
        name: str = "WLD",
        *,
        year: int | None = None,
        line: float | None = None,
        release: str | None = None,
    ) -> TotalExplanation:
        """The countries behind the world's or a region's poor, or a country's surveys and table cells."""
        world, tables = world_of(self, release), None
        with suppress(TableError):  # The figures are those of the last run, whatever the tables hold now.
            tables = self.project().auxiliary
        return explain_total(world, name, year, line, tables)


def world_of(workspace: WorkspaceBase, release: str | None) -> World:
    return world_in(snapshot_named(workspace.project(), CURRENT if release is None else release))


def world_in(snapshot: Snapshot) -> World:
    if isinstance(snapshot, ReleaseSnapshot):
        snapshot.allow_public_figures()
    elif isinstance(snapshot, StoreSnapshot) and snapshot.name == CURRENT:
        return stale_world(snapshot) or require_world(snapshot)
    return require_world(snapshot)


def _frame(figures: Figures) -> "pd.DataFrame":
    if messages := [finding.message for finding in figures.findings if finding.severity != "note"]:
        warnings.warn("\n".join(messages), stacklevel=3)
    return figures.table().to_pandas()
