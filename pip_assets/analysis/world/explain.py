"""Traces a total down to its regions and countries, and a country to its surveys and table cells."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from pip_assets.analysis.explain import Cell
from pip_assets.analysis.world.tables import chosen_lines, chosen_years, group_names
from pip_assets.analysis.world.world import World
from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.lineup.inputs import WORLD_CODE, income_group
from pip_assets.lineup.means import accounts_levels, accounts_used, population_level
from pip_assets.lineup.methods import Method
from pip_assets.lineup.results import Chosen, EstimateType, LinedUp, Total
from pip_assets.lineup.totals import averaged
from pip_assets.model.auxiliary import Model
from pip_assets.model.errors import SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.input_names import country_input_name
from pip_assets.model.wording import did_you_mean


class Part(Struct, frozen=True, kw_only=True):
    """A region's or a country's part of a total. A country without data has its region's rate."""

    code: str
    name: str
    population: float | None  # None for an incomplete total.
    headcount: float | None
    poor: int | None
    coverage: float  # Percent.
    has_data: bool = True
    withheld: bool = False  # It has low coverage, or no figure.
    estimate_type: EstimateType | None = None
    is_modelled: bool = False
    surveys: list[str] = []


class TableValue(Struct, frozen=True):
    """`source` is None if the table no longer has this value."""

    name: str
    value: float
    source: Cell | None


class Level(Struct, frozen=True, kw_only=True):
    """One reporting level of a country. `accounts` is the series that its mean `follows`, in the year."""

    reporting_level: str
    welfare_type: str
    estimation_type: str
    surveys: tuple[Chosen, ...]
    follows: str | None
    accounts: float | None
    mean_ppp: float
    headcount: float
    population: float | None
    covered: bool
    in_totals: bool
    values: list[TableValue]


class TotalExplanation(Struct, frozen=True, kw_only=True):
    """The world has `regions` and `countries`, a region has `countries`, and a country has `levels`."""

    subject: Part
    reporting_year: int
    poverty_line: float
    ppp_year: int
    method: Method
    projected: bool
    regions: list[Part] = []
    countries: list[Part] = []  # Those with the most poor come first.
    levels: list[Level] = []
    region: str | None = None  # This and the next two are set only for a country.
    income_group: str | None = None
    withheld_surveys: list[str] = []
    findings: list[Finding] = []


def explain_total(
    world: World, name: str, year: int | None, line: float | None, tables: AuxiliaryTables | None
) -> TotalExplanation:
    """`name` is WLD, a region or a country. The year is by default the world's last actual one."""
    code, terms, name_of = name.strip().upper(), world.terms, group_names(world)
    code = WORLD_CODE if code == "WORLD" else code
    known = {*world.economies, *world.countries, *(each.group for each in world.stored.rows)}
    if code not in known:
        raise UsageError(
            f"{name} is not WLD, a region or a country.{did_you_mean(code, known)}", "unknown_selector"
        )
    headline = world.stored.headline()
    years = chosen_years(world, year) or [headline.year if headline else terms.last_year]
    year, lines = years[0], chosen_lines(world, line)[:1]
    rows = world.all_rows(lines, years)
    totals = {each.group: each for each in world.totals(lines, years, rows=rows)}
    shared = {
        "reporting_year": year,
        "poverty_line": lines[0],
        "ppp_year": terms.ppp_year,
        "method": terms.method,
        "projected": terms.is_forecast(year),
    }

    def country(code: str) -> Part:
        return _country_part(world, code, rows.get(code, []), totals, year)

    if code in totals:
        members = [e.code for e in world.economies.values() if e.region and code in (WORLD_CODE, e.region)]
        regions = [
            _group_part(world, each, name_of) for each in totals.values() if code == WORLD_CODE != each.group
        ]
        return TotalExplanation(
            subject=_group_part(world, totals[code], name_of),
            regions=sorted(regions, key=lambda part: -(part.poor or 0)),
            countries=sorted(map(country, members), key=lambda part: -(part.poor or 0)),
            findings=[
                each
                for each in world.findings_in(years)
                if code == WORLD_CODE or each.key in (code, *members)
            ],
            **shared,  # type: ignore[arg-type]
        )
    economy = world.economies.get(code)
    return TotalExplanation(
        subject=country(code),
        levels=[_level(world, code, row, tables) for row in rows.get(code, [])],
        region=(economy and economy.region) or None,
        income_group=income_group(economy.income_groups, year) if economy else None,
        withheld_surveys=world.countries[code].withheld if code in world.countries else [],
        findings=[each for each in world.findings_in(years) if each.key == code],
        **shared,  # type: ignore[arg-type]
    )


def _group_part(world: World, total: Total, name_of: dict[str, str]) -> Part:
    return Part(
        code=total.group,
        name=name_of.get(total.group, total.group),
        population=total.population if total.is_whole else None,
        headcount=total.poverty[0].headcount if total.poverty else None,
        poor=total.poor(0),
        coverage=total.coverage,
        has_data=bool(total.poverty),
        withheld=total.withheld,
        estimate_type=world.terms.estimate_type(total) if total.poverty else None,
    )


def _country_part(world: World, code: str, rows: list[LinedUp], totals: dict[str, Total], year: int) -> Part:
    """People whom no survey represents, such as the rural beside an urban survey, get the region's rate."""
    economy, rows = world.economies.get(code), [row for row in rows if row.in_totals]
    lined_up = sum(row.population or 0 for row in rows)
    people = economy.population.get(year, lined_up) if economy else lined_up
    fallbacks = (totals.get(economy.region), totals[WORLD_CODE]) if economy and economy.region else ()
    fallback_rate = next((each.poverty[0].headcount for each in fallbacks if each and each.poverty), None)
    own_rate = figures["poverty"][0].headcount if (figures := averaged(rows)) else None
    poor = (own_rate or 0) * lined_up + (fallback_rate or 0) * (people - lined_up)
    return Part(
        code=code,
        name=economy.name if economy else code,
        population=people,
        headcount=fallback_rate if own_rate is None else own_rate,
        poor=None if own_rate is None and fallback_rate is None else round(poor),
        coverage=min(100 * sum(row.population or 0 for row in rows if row.covered) / people, 100)
        if people
        else 0,
        has_data=own_rate is not None,
        estimate_type=max(map(world.terms.estimate_type, rows), default=None),
        is_modelled=any(row.model for row in rows),
        surveys=list(dict.fromkeys(each.pip_id for row in rows for each in row.surveys)),
    )


def _level(world: World, code: str, row: LinedUp, tables: AuxiliaryTables | None) -> Level:
    return Level(
        reporting_level=row.level,
        welfare_type=row.welfare_type,
        estimation_type=row.estimation_type,
        surveys=row.surveys,
        follows=row.follows,
        accounts=row.accounts,
        mean_ppp=row.mean_ppp,
        headcount=row.poverty[0].headcount,
        population=row.population,
        covered=row.covered,
        in_totals=row.in_totals,
        values=list(_table_values(world, code, row, tables)),
    )


def _table_values(
    world: World, code: str, row: LinedUp, tables: AuxiliaryTables | None
) -> Iterator[TableValue]:
    inputs = world.countries[code].inputs
    chosen = [
        each
        for each in inputs.surveys
        if each.level == row.level and each.pip_id in {s.pip_id for s in row.surveys}
    ]
    surveyed = {each.level for each in world.countries[code].rows if each.surveys}
    levels = {"pop": population_level(row.level, surveyed, world.terms.method)}
    if row.model:
        yield from _coefficients(code, row.year, row.model, tables)
    else:
        levels |= zip(("gdp", "pce"), accounts_levels(chosen), strict=True)
    for table, year in (*accounts_used(row), ("pop", row.year)):
        if (value := getattr(inputs, table).get(levels[table], {}).get(year)) is not None:
            source = None
            with suppress(SurveyError):
                if (
                    tables
                    and (cell := tables.series(table, code, levels[table]).get(year))
                    and cell.value == value
                ):
                    source = Cell(str(cell.path), cell.row, cell.column)
            yield TableValue(
                country_input_name("lineup", code, f"{table}.{year}_{levels[table]}"), value, source
            )


def _coefficients(code: str, year: int, model: Model, tables: AuxiliaryTables | None) -> Iterator[TableValue]:
    table = tables.missing_countries if tables and tables.models(code).get(year) == model else None
    for column, value in model.columns.items():
        name = country_input_name("lineup", code, f"missing_countries.{year}_{column}")
        yield TableValue(
            name, value, Cell(str(table.path), table.rows[code, year], column) if table else None
        )
