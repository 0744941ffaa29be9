"""Scenarios for later years."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from pip_assets.analysis.scenario.assumptions import Assumptions
from pip_assets.analysis.scenario.request import Given, Request, request_of
from pip_assets.auxiliary.table import RowFault
from pip_assets.estimates.query import Lines
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import SurveyError, TableError, UsageError
from pip_assets.release.frozen.folder import ReleaseFolder, looks_like_release
from pip_assets.surveys.request import Names
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.world import world_of

if TYPE_CHECKING:
    import pandas as pd

    from pip_assets.analysis.scenario.build import Scenario


class ScenarioTables(NamedTuple):
    lineup: "pd.DataFrame"
    totals: "pd.DataFrame"
    decomposition: "pd.DataFrame"
    assumptions: Assumptions


class Scenarios(WorkspaceBase):
    def scenario(
        self,
        *,
        to_year: int,
        growth: str | os.PathLike[str],
        from_year: int | None = None,
        gini_change: str | None = None,
        population: str | os.PathLike[str] | None = None,
        lines: Lines = None,
        countries: Names = None,
        release: str | None = None,
        page: str | os.PathLike[str] | None = None,
    ) -> ScenarioTables:
        """Poverty in each year up to `to_year`, under a yearly `growth` such as "2%", or a file of forecasts.

        It gives the tables `lineup`, `totals` and `decomposition`, and the `assumptions`. It stores nothing,
        but writes an HTML page if `page` names one.
        """
        import pandas as pd

        request = request_of(from_year, to_year, growth, gini_change, population)
        found = scenario_in(self, request, lines, countries, release, page)
        if messages := [each.message for each in found.totals.findings if each.severity != "note"]:
            warnings.warn("\n".join(messages), stacklevel=2)
        return ScenarioTables(
            found.lineup.table().to_pandas().assign(surveys=[row["surveys"] for row in found.lineup.rows]),
            found.totals.table().to_pandas(),
            pd.DataFrame(msgspec.to_builtins(found.decomposition)),
            found.assumptions,
        )


def scenario_in(
    workspace: WorkspaceBase,
    request: Request,
    lines: Lines,
    countries: Names,
    release: str | None,
    page: Given | None,
) -> "Scenario":
    from pip_assets.analysis.scenario.build import scenario_of

    project = workspace.project()
    if path := Path(page).expanduser() if page else None:
        if path.suffix.lower() != ".html":
            raise UsageError(f"The page, {path.name}, should end in .html.")
        from pip_assets.release.destinations import require_safe_destination

        require_safe_destination(project, path)
    past = world_of(workspace, release)

    def own_population(code: str) -> dict[int, float]:
        # The line-up keeps the populations of its own years only.
        with suppress(TableError, RowFault, SurveyError):
            cells = project.auxiliary.series("pop", code, "national")
            return {year: cell.value for year, cell in cells.items() if year > past.terms.last_year}
        return {}

    if release and looks_like_release(release):
        release = ReleaseFolder(project).folder(release).name
    goes_beyond = release is None and request.to_year > past.terms.last_year
    found = scenario_of(past, request, lines, countries, release, own_population if goes_beyond else None)
    if path:
        from pip_assets.report.scenario import scenario_page

        write_atomically(path, scenario_page(project, found).encode())
    return found
