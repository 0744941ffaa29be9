"""The public tables of the line-up and the totals, and those from which anyone can compute another line."""

import math
from collections.abc import Iterator, Mapping

from pip_assets.analysis.world.tables import lineup_figures, totals_figures
from pip_assets.analysis.world.world import World
from pip_assets.disclosure.binning import bins_of_model
from pip_assets.disclosure.bins import Bins
from pip_assets.disclosure.lineup import has_few_on_a_side
from pip_assets.disclosure.policy import Policy
from pip_assets.inventories.fields import Field, Fields, key_of, types_of
from pip_assets.inventories.published_fields import SURVEY_OR_MODEL
from pip_assets.inventories.tables import Row, Table
from pip_assets.inventories.world_fields import LINEUP
from pip_assets.lineup.distributions import Key
from pip_assets.lineup.inputs import income_group
from pip_assets.lineup.modelled import shape_of
from pip_assets.lineup.results import Chosen, Poverty, Terms
from pip_assets.release.contents.public_table import COPIES, PublicTable
from pip_assets.release.frozen.manifest import Reference

_OF_LINEUP = {field.name: field for field in LINEUP}
_COUNTRY, _LEVEL, _YEAR, _REGION = map(
    _OF_LINEUP.__getitem__, ("country_code", "reporting_level", "reporting_year", "region_code")
)
_CHOSEN: Fields = (
    *(_COUNTRY, _LEVEL, _YEAR, SURVEY_OR_MODEL, _REGION),
    Field("weight", float, "The survey's weight in the year. One or two surveys add up to 1."),
    Field(
        "scale",
        float,
        "What its welfare is multiplied by: predicted mean over survey mean, or a model's median.",
    ),
    Field("people", float, "The people that it stands for in the totals. It is 0 if they leave it out."),
)
_POPULATIONS: Fields = (
    *(_COUNTRY, _YEAR, _REGION),
    Field("population", float, "The national population.", nullable=True),
    Field("nearest_population", float, "Where that is blank, the nearest known year's.", nullable=True),
    Field("income_group_code", str, "The income group in that year.", nullable=True),
)


def world_tables(world: World, bins: Mapping[Key, Bins], is_public: bool) -> Iterator[PublicTable]:
    def table(name: str, description: str, fields: Fields, rows: Table, *to: Reference) -> PublicTable:
        return PublicTable(name, description, rows, key_of(fields), to, fields, COPIES)

    lineup, totals = lineup_figures(world), totals_figures(world)
    of_surveys = () if _slopes(world) else (Reference("pip_id", "surveys"),)
    if is_public:
        lineup = lineup._replace(rows=_without_thin_gaps(lineup.rows, bins, world.terms))
    yield table(
        "lineup",
        "Figures for each country, level, reference year and poverty line. `in_totals` marks those that are "
        "added up.",
        lineup.fields,
        lineup.table(),
    )
    yield table(
        "totals",
        "Figures for each region and the world (WLD). Quote a row with its `estimate_type`.",
        totals.fields,
        totals.table(),
    )
    yield table(
        "lineup_surveys",
        "The surveys or the model behind each row of the line-up, with their weights and scales.",
        _CHOSEN,
        Table(types_of(_CHOSEN), list(_chosen(world))),
        *of_surveys,
    )


def economy_tables(world: World) -> Iterator[PublicTable]:
    yield PublicTable(
        "populations",
        "The people and the income group of each economy, with or without surveys.",
        Table(types_of(_POPULATIONS), list(_populations(world))),
        key_of(_POPULATIONS),
        (Reference("country_code", "country_list"),),
        _POPULATIONS,
        COPIES,
    )
    economies = [each.groups | {"country_code": code} for code, each in world.economies.items()]
    columns = dict.fromkeys(["country_code", *(name for row in economies for name in row)], str)
    yield PublicTable("country_list", "Each economy's groups.", Table(columns, economies), ("country_code",))  # type: ignore[arg-type]


def _chosen(world: World) -> Iterator[Row]:
    for code, country in sorted(world.countries.items()):
        region = world.economies[code].region if code in world.economies else ""
        for row in country.rows:
            people = (row.population or 0) if row.in_totals and region else 0
            parts = [(each.pip_id, each.weight, each.scale) for each in row.surveys]
            if row.model:
                parts = [(_model_name(row.model.slope), 1.0, math.exp(row.model.intercept))]
            for name, weight, scale in parts:
                values = code, row.level, row.year, name, region, weight, scale, people * weight
                yield dict(zip(types_of(_CHOSEN), values, strict=True))


def bins_of_models(world: World) -> dict[Key, Bins]:
    return {(_model_name(slope), "national"): bins_of_model(shape_of(slope)) for slope in _slopes(world)}


def _slopes(world: World) -> list[float]:
    return sorted(
        {row.model.slope for country in world.countries.values() for row in country.rows if row.model}
    )


def _model_name(slope: float) -> str:
    return f"MODEL_{slope!r}"


def _populations(world: World) -> Iterator[Row]:
    for code, each in world.economies.items():
        for year in world.terms.years:
            values = (
                code,
                year,
                each.region,
                each.population.get(year),
                each.nearest_population.get(year),
                income_group(each.income_groups, year),
            )
            yield dict(zip(types_of(_POPULATIONS), values, strict=True))


def _without_thin_gaps(rows: list[Row], bins: Mapping[Key, Bins], terms: Terms) -> list[Row]:
    def is_thin(row: Row) -> bool:
        surveys = [(Chosen(**each), bins[each["pip_id"], row["reporting_level"]]) for each in row["surveys"]]
        return has_few_on_a_side(row["headcount"], surveys, Policy(terms.min_households), terms.method.floor)

    return [row | dict.fromkeys(Poverty._fields[1:]) if is_thin(row) else row for row in rows]
