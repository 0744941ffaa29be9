"""The countries that a report names, and their regions."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from pip_assets.analysis.countries import countries_in_tables, countries_in_world
from pip_assets.analysis.world.tables import group_names
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.auxiliary import Country
from pip_assets.surveys.project import Project


def country_of(subject: str, codes: Container[str] = ()) -> str:
    """The code that a survey's name starts with, or the subject itself if it is one of `codes`.

    It is empty for a table, a region or anything else of no country.
    """
    is_survey = subject[3:4] == "_" and subject[4:8].isdigit()
    return subject[:3].upper() if is_survey or subject in codes else ""


def known_countries(
    project: Project, worlds: Iterable[World], earlier: Mapping[str, Country]
) -> dict[str, Country]:
    """By code. One that the tables have dropped keeps its `earlier` name and region."""
    known: dict[str, Country] = {}
    for world in worlds:
        known |= {code: Country(code, code) for code in world.countries}
        known |= countries_in_world(world)
    return {**known, **earlier, **countries_in_tables(project)}


def named_countries(codes: Iterable[str], known: Mapping[str, Country]) -> dict[str, Country]:
    """In the order of their names."""
    countries = (known.get(code) or Country(code, code) for code in set(codes) if code)
    return {c.code: c for c in sorted(countries, key=lambda c: (c.name.casefold(), c.code))}


def region_names(countries: Iterable[Country], worlds: Iterable[World]) -> dict[str, str]:
    """By code. A region that country_list does not name goes by its code."""
    names = {country.region: country.region for country in countries}
    for world in worlds:
        names |= group_names(world)
    return {code: name for code, name in names.items() if code not in ("", WORLD_CODE)}


def by_region(countries: Iterable[Country]) -> dict[str, list[Country]]:
    """Those of no known region come last."""
    regions = defaultdict(list)
    for country in sorted(countries, key=lambda country: (not country.region, country.region)):
        regions[country.region].append(country)
    return dict(regions)
