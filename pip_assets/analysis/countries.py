"""Each country's name and region, from the auxiliary tables or from a line-up."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from pip_assets.analysis.world.world import World
from pip_assets.model.auxiliary import Country
from pip_assets.model.errors import TableError
from pip_assets.surveys.project import Project

if TYPE_CHECKING:
    from pip_assets.analysis.snapshots import Snapshot


def countries_in_tables(project: Project) -> dict[str, Country]:
    """Empty if a table is faulty, which `run` and the gates report."""
    with suppress(TableError):
        return project.auxiliary.countries()
    return {}


def countries_in_world(world: World) -> dict[str, Country]:
    return {code: Country(code, each.name, each.region) for code, each in world.economies.items()}


def countries_in(snapshots: Iterable["Snapshot"]) -> dict[str, Country]:
    """As a snapshot's totals group them, or else as the tables do. A later snapshot overrides an earlier."""
    countries: dict[str, Country] = {}
    for snapshot in snapshots:
        if snapshot.world:
            countries |= countries_in_world(snapshot.world)
        elif snapshot.project:
            countries |= countries_in_tables(snapshot.project)
    return countries
