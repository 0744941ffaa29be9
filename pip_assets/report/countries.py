"""The countries that a report names, and their regions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from pip_assets.engine.project import Project
from pip_assets.model.auxiliary import Country
from pip_assets.model.errors import TableError


def country_of(subject: str) -> str:
    """The code that a survey's name starts with; empty for a table or anything else of no country."""
    return subject[:3].upper() if subject[3:4] == "_" and subject[4:8].isdigit() else ""


def named_countries(
    project: Project, codes: Iterable[str], earlier: Mapping[str, Country]
) -> dict[str, Country]:
    """In the order of their names. One that the tables have dropped keeps its `earlier` name and region."""
    known = dict(earlier)
    with suppress(TableError):  # The gates report a faulty table.
        known |= project.auxiliary.countries()
    countries = (known.get(code) or Country(code, code) for code in set(codes) if code)
    return {c.code: c for c in sorted(countries, key=lambda c: (c.name.casefold(), c.code))}


def by_region(countries: Iterable[Country]) -> dict[str, list[Country]]:
    """Those of no known region come last."""
    regions = defaultdict(list)
    for country in sorted(countries, key=lambda country: (not country.region, country.region)):
        regions[country.region].append(country)
    return dict(regions)
