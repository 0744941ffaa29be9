"""The line-up and the totals as tables, with a row for each poverty line."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product
from typing import NamedTuple

import msgspec

from pip_assets.analysis.countries import countries_in_world
from pip_assets.analysis.filters import Years, year_spans
from pip_assets.analysis.world.world import World
from pip_assets.auxiliary.countries import column_name
from pip_assets.estimates.query import Lines, dollar_lines
from pip_assets.inventories.fields import Fields, types_of
from pip_assets.inventories.tables import Row, Table
from pip_assets.inventories.world_fields import LINEUP, TOTALS
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import LinedUp, Poverty, Terms, Total
from pip_assets.lineup.totals import nation_of
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.regions import chosen_countries, regions_of
from pip_assets.model.wording import did_you_mean, years_in_words
from pip_assets.surveys.request import Names, names


class Figures(NamedTuple):
    """Rows with the columns of `fields`, and the findings to show beside them."""

    fields: Fields
    rows: list[Row]
    terms: Terms
    findings: list[Finding]

    def table(self) -> Table:
        """The rows for writing to a file, with each row's surveys as JSON text."""
        rows = [
            row | {"surveys": msgspec.json.encode(row["surveys"]).decode()} if "surveys" in row else row
            for row in self.rows
        ]
        return Table(types_of(self.fields), rows)


def lineup_figures(
    world: World, countries: Names = None, years: Years = None, lines: Lines = None
) -> Figures:
    codes, wanted, amounts = (
        _countries(world, countries),
        chosen_years(world, years),
        chosen_lines(world, lines),
    )
    rows = [
        row
        for code in codes
        for row in _country_rows(world, code, world.rows(code, amounts, wanted), amounts)
    ]
    findings = [each for each in world.findings_in(wanted) if countries is None or each.key in (None, *codes)]
    return Figures(LINEUP, rows, world.terms, findings)


def totals_figures(world: World, years: Years = None, lines: Lines = None, by: str | None = None) -> Figures:
    wanted, amounts, column = chosen_years(world, years), chosen_lines(world, lines), _group_column(world, by)
    name_of, lined_up = group_names(world, column), world.all_rows(amounts, wanted)
    modelled = _modelled_poor(world, lined_up, column)
    rows = [
        _row(
            TOTALS,
            group=each.group,
            group_name=name_of.get(each.group),
            coverage=each.coverage,
            low_income_coverage=each.low_income_coverage,
            withheld=each.withheld,
            modelled_poor=round(modelled[each.group, each.year, at]) if each.poverty else None,
            **_shared_columns(each, at, line, world.terms),
        )
        for each in world.totals(amounts, wanted, column, lined_up)
        for at, line in enumerate(amounts)
    ]
    findings = world.findings_in(wanted)
    blank = sum(column not in each.groups for each in world.economies.values())
    if blank and column != world.region_column:
        message = f"{column} is blank for {blank:,} of the economies, which are in none of its groups."
        findings.append(Finding("note", "ungrouped", message, count=blank))
    return Figures(TOTALS, rows, world.terms, findings)


def _modelled_poor(
    world: World, rows: Mapping[str, list[LinedUp]], column: str
) -> defaultdict[tuple[str, int, int], float]:
    """By group, year and the place of the line."""
    poor = defaultdict[tuple[str, int, int], float](float)
    for code, economy in world.economies.items():
        for row in (row for row in rows.get(code, ()) if row.model and row.in_totals):
            for group, (at, figures) in product(
                {economy.groups.get(column, ""), WORLD_CODE}, enumerate(row.poverty)
            ):
                poor[group, row.year, at] += figures.headcount * (row.population or 0)
    return poor


def group_names(world: World, column: str | None = None) -> dict[str, str]:
    """Each group's name by its code. The names are in the column of the same name without `_code`."""
    column = column or world.region_column
    groups, name_column = (each.groups for each in world.economies.values()), column.removesuffix("_code")
    return {g[column]: g[name_column] for g in groups if column in g and name_column in g} | {
        WORLD_CODE: "World"
    }


def chosen_lines(world: World, lines: Lines) -> tuple[float, ...]:
    return dollar_lines(lines, world.terms.ppp_year) or world.terms.lines


def chosen_years(world: World, years: Years) -> list[int] | None:
    if years is None:
        return None
    spans = year_spans(years)
    if wanted := [year for year in world.terms.years if any(year in span for span in spans)]:
        return wanted
    known = years_in_words(world.terms.years)
    raise UsageError(
        f"--years: the line-up is of {known}. `lineup.years` in the settings changes that.",
        "unknown_selector",
    )


def _countries(world: World, countries: Names) -> list[str]:
    if (typed := names(countries, "--countries")) is None:
        return sorted(world.countries)
    regions = regions_of(countries_in_world(world))
    lack = "{} has no survey to line up"
    if all(code.upper() in world.economies for code in typed):
        lack += ". Totals give it its region's rate"
    return sorted(world.countries.keys() & chosen_countries(typed, world.countries, lambda: regions, lack))


def _group_column(world: World, by: str | None) -> str:
    if by is None:
        return world.region_column
    known = sorted({column for economy in world.economies.values() for column in economy.groups})
    if (name := column_name(by)) not in known:
        hint = did_you_mean(name, known) or f" It has {', '.join(known)}."
        raise UsageError(f"--by: country_list has no column of groups named {by}.{hint}")
    return name


def _country_rows(world: World, code: str, rows: list[LinedUp], lines: Sequence[float]) -> Iterator[Row]:
    economy = world.economies.get(code)
    for _, of_year in groupby(sorted(rows, key=lambda row: row.year), lambda row: row.year):
        levels = list(of_year)
        if len(levels) > 1 and all(row.in_totals for row in levels):
            levels.insert(0, nation_of(levels))
        for row in levels:
            for at, line in enumerate(lines):
                yield _row(
                    LINEUP,
                    country_code=code,
                    country_name=economy and economy.groups.get("country_name"),
                    region_code=(economy and economy.region) or None,
                    reporting_level=row.level,
                    welfare_type=row.welfare_type,
                    estimation_type=row.estimation_type,
                    surveys=[msgspec.structs.asdict(each) for each in row.surveys],
                    median_ppp=row.median_ppp,
                    societal_line=row.societal_line,
                    follows=row.follows,
                    covered=row.covered,
                    in_totals=row.in_totals and bool(economy and economy.region),
                    after_last_survey=row.after_last_survey,
                    **_shared_columns(row, at, line, world.terms),
                )


def _shared_columns(row: LinedUp | Total, at: int, line: float, terms: Terms) -> Row:
    poverty = row.poverty[at]._asdict() if row.poverty else dict.fromkeys(Poverty._fields)
    is_counted = row.poverty and row.population is not None
    return {
        "reporting_year": row.year,
        "population": None if isinstance(row, Total) and not row.is_whole else row.population,
        "ppp_year": terms.ppp_year,
        "mean_ppp": row.mean_ppp,
        "poverty_line": line,
        **poverty,
        "poor": round(row.poverty[at].headcount * (row.population or 0)) if is_counted else None,
        "prosperity_gap": row.prosperity_gap,
        "societal_headcount": row.societal_headcount,
        "projected": terms.is_forecast(row.year),
        "estimate_type": terms.estimate_type(row),
    }


def _row(fields: Fields, **values: object) -> Row:
    return {field.name: values[field.name] for field in fields}
