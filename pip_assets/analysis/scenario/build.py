"""Carries every economy from a base year to later ones, and adds them up."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import mul
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from pip_assets.analysis.diff.shapley import subsets
from pip_assets.analysis.scenario.assumptions import Assumptions
from pip_assets.analysis.scenario.decomposition import (
    CAUSES,
    GROWTH,
    INEQUALITY,
    POPULATION,
    Change,
    decomposition,
)
from pip_assets.analysis.scenario.populations import OwnPopulation, populations
from pip_assets.analysis.scenario.request import Request
from pip_assets.analysis.scenario.shifts import Shift, shifted
from pip_assets.analysis.world.tables import Figures, chosen_lines, lineup_figures, totals_figures
from pip_assets.analysis.world.world import World
from pip_assets.auxiliary.forecasts import Forecast, read_growth
from pip_assets.estimates.query import Lines
from pip_assets.lineup.inputs import Economy, Series
from pip_assets.lineup.poverty import at_lines
from pip_assets.lineup.results import EstimateType, LinedUp, Terms, Total, WorldTotals
from pip_assets.lineup.surveys import covers
from pip_assets.lineup.totals import totals
from pip_assets.surveys.request import Names


class ScenarioTerms(Terms, frozen=True, kw_only=True):
    """The first year is the base year. No survey makes a later one actual."""

    def is_forecast(self, year: int) -> bool:
        return year > self.first_year or super().is_forecast(year)

    def estimate_type(self, row: LinedUp | Total) -> EstimateType:
        return "projection" if row.year > self.first_year else super().estimate_type(row)


class Scenario(NamedTuple):
    past: World
    world: World  # From the base year to the last.
    lineup: Figures
    totals: Figures
    decomposition: list[Change]
    assumptions: Assumptions


class _Level(NamedTuple):
    """One of a country's rows in the base year, and what becomes of it before its population changes."""

    years: list[LinedUp]
    by_causes: dict[frozenset[str], LinedUp]  # In the last year, with only some of growth and inequality.


def scenario_of(
    past: World,
    request: Request,
    lines: Lines = None,
    countries: Names = None,
    release: str | None = None,
    own_population: OwnPopulation | None = None,
) -> Scenario:
    """`countries` chooses among the countries that are listed. The totals always count all of them."""
    years, method = request.years_in(past), past.terms.method
    base, last = years[0], years[-1]
    terms = ScenarioTerms(**asdict(past.terms))
    terms = replace(terms, first_year=base, last_year=last, lines=chosen_lines(past, lines))
    lined_up = [
        code
        for code, country in past.countries.items()
        if code in past.economies and any(row.year == base for row in country.rows)
    ]
    if isinstance(request.growth, Path):
        growth = read_growth(request.growth, set(lined_up), years[1:])
    else:
        growth = Forecast(dict.fromkeys(lined_up, dict.fromkeys(years[1:], request.growth)), [])
    people = populations(past.stored.economies, years, request, own_population)
    economies = {each.code: each for each in people.economies}
    levels = {code: _levels(past, code, growth.values[code], request.gini_change, terms) for code in lined_up}

    def world_of(rows: Mapping[str, list[LinedUp]], terms: Terms) -> World:
        stored = WorldTotals(
            terms=terms, economies=people.economies, rows=totals(people.economies, rows, terms)
        )
        own = {code: replace(each, rows=rows.get(code, [])) for code, each in past.countries.items()}
        return World(stored, own, past.read, past.code)

    def with_only(causes: frozenset[str]) -> World:
        year = last if POPULATION in causes else base
        rows = {
            code: [_in_year(each.by_causes[causes - {POPULATION}], year, economies[code]) for each in own]
            for code, own in levels.items()
        }
        return world_of(rows, replace(terms, first_year=year, last_year=year))

    world = world_of({code: _rows(past, economies[code], own, terms) for code, own in levels.items()}, terms)
    findings = [*growth.findings, *people.findings, *past.findings_in([base])]
    lineup = lineup_figures(world, countries)
    listed = {row["country_code"] for row in lineup.rows}
    changes = decomposition({causes: with_only(causes) for causes in subsets(CAUSES)})
    counted = {code for code, own in levels.items() if any(each.years[0].in_totals for each in own)}
    assumptions = Assumptions(
        from_year=base,
        to_year=last,
        base_estimate_type=terms.estimate_type(world.stored.rows[-len(years)]),
        release=release,
        from_public_bins=any(each.code == "from_public_bins" for each in findings),
        method=method.name,
        ppp_year=terms.ppp_year,
        growth_percent=None if isinstance(request.growth, Path) else request.growth,
        growth_file=request.growth.name if isinstance(request.growth, Path) else None,
        pass_through={name: method.pass_through(name) for name in ("consumption", "income")},
        gini_change_percent=request.gini_change,
        floor=method.floor,
        holds_population=request.holds_population,
        population_file=request.population.name if request.population else None,
        population_from_file=people.from_file,
        population_held_from=people.held_from,
        modelled=sorted(code for code in counted if levels[code][0].years[0].model),
        at_regional_rate=[c for c, each in economies.items() if each.population and c not in counted],
        left_out=[code for code, each in economies.items() if not each.population],
    )
    return Scenario(
        past,
        world,
        lineup,
        totals_figures(world)._replace(findings=[f for f in findings if f.code != "from_public_bins"]),
        [each for each in changes if each.kind != "country" or each.code in listed],
        assumptions,
    )


def _levels(past: World, code: str, growth: Series, gini_change: float, terms: Terms) -> list[_Level]:
    years, distributions = terms.years, past.distributions(code)
    if set(terms.lines) <= set(past.terms.lines):
        rows = past.rows(code, terms.lines, years[:1])
    else:
        rows = at_lines(
            past.rows(code, past.terms.lines, years[:1]), distributions, terms.lines, terms.method
        )
    found = []
    for row in rows:
        nation = [each for each in rows if (each.level == "national") == (row.level == "national")]
        # Areas that grew at two rates would change the country's Gini.
        passed = terms.method.pass_through(max(nation, key=lambda each: each.population or 0).welfare_type)
        factors = accumulate((1 + passed * growth[year] / 100 for year in years[1:]), mul, initial=1.0)
        shifts = [Shift(factor, 1 - (1 + gini_change / 100) ** n) for n, factor in enumerate(factors)]
        alone = [Shift(growth=shifts[-1].growth), Shift(fall=shifts[-1].fall)]
        *later, grown, evened = shifted(row, nation, [*shifts, *alone], distributions, terms)
        by_causes = {(): row, (GROWTH,): grown, (INEQUALITY,): evened, (GROWTH, INEQUALITY): later[-1]}
        found.append(_Level(later, {frozenset(causes): each for causes, each in by_causes.items()}))
    return found


def _rows(past: World, economy: Economy, levels: Sequence[_Level], terms: Terms) -> list[LinedUp]:
    surveyed = max((each.survey_year for each in past.countries[economy.code].inputs.surveys), default=0)
    rows = [level.years[0] for level in levels]
    for level in levels:
        for year, row in zip(terms.years[1:], level.years[1:], strict=True):
            row = _in_year(row, year, economy)
            if not row.model:
                row = replace(
                    row,
                    estimation_type="extrapolation",
                    follows="gdp",
                    covered=any(covers(each.survey_year, year, terms.method) for each in row.surveys),
                    after_last_survey=row.after_last_survey or year > surveyed,
                )
            rows.append(row)
    return rows


def _in_year(row: LinedUp, year: int, economy: Economy) -> LinedUp:
    """Urban and rural people keep their shares, since a move to the towns would change the Gini."""
    before, after = (economy.population.get(each) for each in (row.year, year))
    if row.population and before and after and after != before:
        return replace(row, year=year, population=after * (row.population / before))
    return replace(row, year=year)
