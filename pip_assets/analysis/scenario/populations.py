"""Each economy's people in every year of a scenario."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.analysis.scenario.request import Request
from pip_assets.auxiliary.forecasts import Forecast, read_population
from pip_assets.lineup.inputs import Economy, Series
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of

_MOST_JUMP = 2  # The factor by which a file's first year may differ from the base year.

OwnPopulation = Callable[[str], Series]  # A country's years in pop, which may go beyond the line-up's.


class Populations(NamedTuple):
    economies: list[Economy]
    from_file: list[str]
    held_from: dict[str, int]  # By economy, the last year known before the first that is not.
    findings: list[Finding]


def populations(
    economies: Sequence[Economy], years: range, request: Request, own: OwnPopulation | None
) -> Populations:
    """A year that neither the file nor the workspace has keeps the population of the year before."""
    base, found, held_from = years[0], [], dict[str, int]()
    at_base = {each.code: each.population[base] for each in economies if base in each.population}
    given = Forecast({}, [])
    if path := request.population:
        given = read_population(path, at_base, years[1:])
        given.findings.extend(_checked(path.name, given.values, at_base))
    for economy in economies:
        if (code := economy.code) not in at_base:  # The base year leaves it out, and so do the others.
            lacking = dict.fromkeys(years, economy.people(base))
            found.append(replace(economy, population={}, nearest_population=lacking))
            continue
        known, people = given.values.get(code, {}), {base: at_base[code]}
        if not known and not request.holds_population:
            known = (own(code) if own else {}) | economy.population
        for year in years[1:]:
            people[year] = known.get(year) or people[year - 1]
            if year not in known:
                held_from.setdefault(code, year - 1)
        found.append(replace(economy, population=people, nearest_population={}))
    return Populations(found, sorted(given.values), held_from, given.findings)


def _checked(name: str, given: Mapping[str, Series], at_base: Mapping[str, float]) -> list[Finding]:
    for code, own in given.items():
        for year, people in sorted(own.items()):
            before = own.get(year - 1, at_base[code])
            if not 1 / _MOST_JUMP < people / before < _MOST_JUMP:
                raise TableError(
                    f"{name} gives {code} {people:,.10g} people in {year}, after {before:,.0f} in "
                    f"{year - 1}. Give numbers of people, and not thousands or millions."
                )
    if not (lacking := sorted(at_base.keys() - given.keys())):
        return []
    message = f"{name} lacks {some_of(lacking, 12)}, for which the populations at hand are used."
    return [Finding("warning", "population_not_given", message, count=len(lacking))]
