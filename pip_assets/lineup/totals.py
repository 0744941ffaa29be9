"""Adds lined-up countries up to regions, other groups and the world."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import fsum
from typing import Any

from msgspec.structs import replace

from pip_assets.lineup.inputs import MOST_LACKING, WORLD_CODE, Economy, income_group
from pip_assets.lineup.results import LinedUp, Poverty, Terms, Total
from pip_assets.lineup.surveys import distance
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of, years_in_words

Rows = Mapping[str, Sequence[LinedUp]]  # By country.
_Counted = Mapping[tuple[str, int], list[LinedUp]]  # By country and year.
NOT_WHOLE, NOT_MODELLED = "total_not_whole", "not_modelled"


def totals(economies: Sequence[Economy], rows: Rows, terms: Terms, by: str | None = None) -> list[Total]:
    """The regions or the groups of the column `by`, then the world, which is always the regions' mean."""
    counted = defaultdict[tuple[str, int], list[LinedUp]](list)
    for code, own in rows.items():
        for row in (row for row in own if row.in_totals):
            counted[code, row.year].append(row)
    regions = _groups(economies, counted, terms, None)
    placed = [economy for economy in economies if economy.region]
    world = [
        _world(placed, counted, [r for r in regions if r.year == year], year, terms) for year in terms.years
    ]
    groups = regions if by is None else _groups(economies, counted, terms, by)
    found = [*(each for each in groups if each.group != WORLD_CODE), *world]
    # Only now, as a region that lacks too many of its people may lack few of the world's.
    return [each if each.is_whole else _without_figures(each) for each in found]


def averaged(parts: Sequence[LinedUp | Total]) -> dict[str, Any]:
    """Each figure of these levels, countries or regions, weighted by their populations."""
    if not (people := fsum(weights := [part.population or 0 for part in parts])):
        return {}

    def mean(values: Iterable[float | None]) -> float | None:
        known = [value * weight for value, weight in zip(values, weights, strict=True) if value is not None]
        return fsum(known) / people if len(known) == len(parts) else None

    by_line = zip(*(part.poverty for part in parts), strict=True)
    return {
        "poverty": tuple(Poverty._make(map(mean, zip(*line, strict=True))) for line in by_line),
        **{
            name: mean(getattr(part, name) for part in parts)
            for name in ("mean_ppp", "prosperity_gap", "societal_headcount")
        },
    }


def nation_of(areas: Sequence[LinedUp]) -> LinedUp:
    """A country's urban and rural rows of one year as one. It is for reading, and no total counts it."""
    farthest = min(
        areas, key=lambda row: ("extrapolation", "interpolation", "survey").index(row.estimation_type)
    )
    return replace(
        farthest,
        level="national",
        surveys=(),
        follows=None,
        population=fsum(row.population or 0 for row in areas),
        covered=all(row.covered for row in areas),
        in_totals=False,
        **averaged(areas),
    )


def require_areas(economies: Sequence[Economy], rows: Rows, results: Sequence[Total]) -> None:
    """An area without its population has no weight, so its people would take the rate of others."""
    lacking = defaultdict[tuple[str, str], set[int]](set)
    for total in (each for each in results if each.is_whole):
        year, members = total.year, [each for each in economies if total.group in (each.region, WORLD_CODE)]
        people, areas = fsum(each.nearest_population.get(year, 0) for each in members), []
        for economy in (each for each in members if year in each.population):
            own = _nearest_areas([row for row in rows.get(economy.code, ()) if row.year == year])
            # PIP's own table has such gaps for a country of a single area, which then gets its region's rate.
            if len(own) == 1 and total.group != WORLD_CODE:
                continue
            if levels := [row.level for row in own if row.population is None]:
                people += economy.population[year] - fsum(row.population or 0 for row in own)
                areas += [(economy.code, level) for level in levels]
        if people > MOST_LACKING * fsum(each.people(year) for each in members):
            for area in areas:
                lacking[area].add(year)
    if named := [
        f"{code}'s {level} people in {years_in_words(sorted(y))}" for (code, level), y in lacking.items()
    ]:
        raise SurveyError(
            f"There are no totals while pop lacks {some_of(named, 3, '; ')}, as that is over "
            f"{MOST_LACKING:.0%} of a total's people. Add them, or shorten `lineup.years`. Then run again.",
            "missing_population",
        )


def _nearest_areas(rows: Sequence[LinedUp]) -> list[LinedUp]:
    """Of a country's rows of one year, the urban and rural ones, unless a national survey is nearer."""

    def rank(row: LinedUp) -> tuple[float, bool]:
        return min(distance(each.survey_year, row.year) for each in row.surveys), row.level == "national"

    areas = [row for row in rows if row.level != "national"]
    return areas if areas and min(rows, key=rank).level != "national" else []


def gaps(
    economies: Sequence[Economy], rows: Rows, results: Sequence[Total], terms: Terms
) -> Iterator[Finding]:
    """What the totals leave out, or had to assume."""
    for code in sorted({code for code in rows if rows[code]} - {economy.code for economy in economies}):
        message = (
            f"{code} has surveys, but is not in country_list, so no total counts it. Add its row, then run "
            "again."
        )
        yield Finding("warning", "not_in_country_list", message, key=code)
    given = sorted({each.year for each in results if each.group == WORLD_CODE and each.is_whole})
    for economy in economies:
        code = economy.code
        # The line-up has told of the years in which it has a national row.
        told = {row.year for row in rows.get(code, ()) if row.level == "national" and not row.model}
        if years := [year for year in given if year not in economy.population and year not in told]:
            message = (
                f"{code} has no national population in {years_in_words(years)}, so the number of poor "
                "leaves its people out. Add it to pop, then run again."
            )
            yield Finding("warning", "missing_population", message, key=code)
    if terms.method.models_missing:
        yield from _unmodelled(economies, rows, given)
    unclassed = [e.code for e in economies if any(not income_group(e.income_groups, y) for y in terms.years)]
    if unclassed and terms.method.coverage_income_groups:
        message = (
            f"The coverage of poorer countries leaves out {some_of(unclassed)}, for lack of an income "
            "group in some years. Add them to income_groups, then run again."
        )
        yield Finding("warning", "economies_without_income_group", message, count=len(unclassed))
    partial, empty = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for each in (each for each in results if not each.poverty):
        (empty if each.is_whole else partial)[each.group].append(each.year)
    for group, years in partial.items():
        message = (
            f"{'The world' if group == WORLD_CODE else group} has no total in {years_in_words(years)}, as "
            f"pop lacks over {MOST_LACKING:.0%} of its people. Add them, or shorten `lineup.years`."
        )
        yield Finding("warning", NOT_WHOLE, message, key=group)
    for group, years in (each for each in empty.items() if each[0] != WORLD_CODE):
        message = (
            f"No country of {group} is lined up in {years_in_words(years)}, so its people get the rate "
            "of the other regions, if they have one."
        )
        yield Finding("warning", "region_without_data", message, key=group)


def _unmodelled(economies: Sequence[Economy], rows: Rows, years: Sequence[int]) -> Iterator[Finding]:
    lacking = {
        each.code: own
        for each in economies
        if (own := (each.population.keys() & years) - {row.year for row in rows.get(each.code, ())})
    }
    if lacking:
        named = (f"{code} ({years_in_words(sorted(own))})" for code, own in lacking.items())
        message = (
            f"With no survey to line up and no row in missing_countries, these get their region's rate: "
            f"{some_of(named, 5)}. Add their rows to have them modelled."
        )
        yield Finding("warning", NOT_MODELLED, message, count=len(lacking))


def _groups(economies: Sequence[Economy], counted: _Counted, terms: Terms, by: str | None) -> list[Total]:
    members = defaultdict[str, list[Economy]](list)
    for economy in economies:
        if group := economy.groups.get(by or economy.region_column):
            members[group].append(economy)
    return [
        _group(name, members[name], counted, year, terms) for name in sorted(members) for year in terms.years
    ]


def _group(name: str, members: list[Economy], counted: _Counted, year: int, terms: Terms) -> Total:
    """Countries without data get the rate of those that have some."""
    coverage = _coverage(members, counted, year) or 0.0
    figures = averaged([row for economy in members for row in counted.get((economy.code, year), ())])
    return Total(
        group=name,
        year=year,
        population=fsum(economy.population.get(year, 0) for economy in members),
        coverage=coverage,
        is_whole=_is_whole(members, year),
        withheld=coverage < terms.method.coverage_threshold or not figures,
        **figures,
    )


def _world(
    economies: list[Economy], counted: _Counted, regions: list[Total], year: int, terms: Terms
) -> Total:
    method = terms.method
    poorer = [e for e in economies if income_group(e.income_groups, year) in method.coverage_income_groups]
    coverage, of_poorer = _coverage(economies, counted, year) or 0.0, _coverage(poorer, counted, year)
    figures = averaged([region for region in regions if region.poverty])
    return Total(
        group=WORLD_CODE,
        year=year,
        population=fsum(region.population for region in regions),
        coverage=coverage,
        is_whole=_is_whole(economies, year),
        low_income_coverage=of_poorer,
        withheld=min(coverage, 100 if of_poorer is None else of_poorer) < method.coverage_threshold
        or not figures,
        **figures,
    )


def _coverage(economies: list[Economy], counted: _Counted, year: int) -> float | None:
    known = [economy for economy in economies if year in economy.population]
    covered = (row.population or 0 for e in known for row in counted.get((e.code, year), ()) if row.covered)
    people = fsum(economy.people(year) for economy in economies)
    return min(100 * fsum(covered) / people, 100.0) if people else None


def _is_whole(economies: list[Economy], year: int) -> bool:
    lacking = fsum(economy.nearest_population.get(year, 0) for economy in economies)
    return lacking <= MOST_LACKING * fsum(economy.people(year) for economy in economies)


def _without_figures(total: Total) -> Total:
    return replace(
        total, withheld=True, poverty=(), mean_ppp=None, prosperity_gap=None, societal_headcount=None
    )
