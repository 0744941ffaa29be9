"""What a release says of itself: a README, and a diagram of how its tables join."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from textwrap import indent

from pip_assets.analysis.world.world import World
from pip_assets.disclosure.bins import Binned, Bins
from pip_assets.lineup.distributions import Key
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.poverty import at_lines
from pip_assets.lineup.totals import totals
from pip_assets.model.release_check import Link
from pip_assets.model.wording import MEANINGS
from pip_assets.release.contents.world import WorldWithBins
from pip_assets.release.frozen.manifest import FORMAT_VERSION, PARTITIONS, TableLayout

_WIDTH, _HEIGHT, _ACROSS, _DOWN, _MARGIN = 230, 48, 350, 66, 16
Tables = Mapping[str, TableLayout]

RECIPE = """\
import pandas as pd

line, year = 3.00, 2019
surveys = pd.read_parquet("lineup_surveys.parquet").query("reporting_year == @year and people > 0")
bins = surveys.merge(pd.read_parquet("distributions.parquet"), on=["pip_id", "reporting_level"])
z, lower, mean, upper = line / bins.scale, bins.lower_ppp, bins.mean_ppp, bins.upper_ppp
low = (upper - mean) / (upper - lower)  # The part of a bin that lies below its mean.
below = low * ((z - lower) / (mean - lower)).clip(0, 1) + (1 - low) * ((z - mean) / (upper - mean)).clip(0, 1)
poor = (bins.people * bins.share * below).groupby(bins.region_code).sum()
regions = poor / surveys.groupby("region_code").people.sum()
economies = pd.read_parquet("populations.parquet").query("reporting_year == @year")
people = economies.groupby("region_code").population.sum()
world = (regions * people).sum() / people[regions.index].sum()
"""


def readme(
    name: str, ppp_year: int, tables: Tables, links: Sequence[Link], world: WorldWithBins | None
) -> str:
    listed = "\n".join(
        f"| `{table.path}` | {table.description} | {', '.join(table.key)} | "
        f"{', '.join(f'{to.table} on {to.column}' for to in table.references)} |"
        for table in tables.values()
    )
    measured = "\n".join(
        f"| {link.child} | {link.parent} | {link.on} | {link.rows:,} | {len(link.orphans):,} |"
        for link in links
    )
    return f"""# Release {name}

Welfare per person per day, in {ppp_year} PPP dollars. `report.html` is the review of this release.
`public/` holds no household record. `microdata/`, beside it unless this is an export, is confidential.

Poverty rates and numbers of poor are exact. Other figures of households are rounded, or blank where few
households are behind them, to keep any one's welfare from being worked out. Gaps in the line-up and the
totals are approximate for the same reason.

`manifest.json` (format version {FORMAT_VERSION}) gives each file's SHA-256, each table's columns, and
the versions of the code. `bases.json` holds what `pip-assets diff` needs. A missing value is always a null.

## Tables

| Path | Holds | Key | Joins |
|---|---|---|---|
{listed}

![How the tables join](relationships.svg)
{_of_world(*world) if world else ""}
## Reading the records

The folders give the columns {", ".join(PARTITIONS)}. In DuckDB, from the release's folder:

    SELECT pip_id, sum(welfare_ppp * weight) / sum(weight) AS mean_ppp
    FROM read_parquet('microdata/**/*.parquet', hive_partitioning = true)
    GROUP BY pip_id;

Choose one pip_id for each survey (`preferred` in `surveys.parquet`), or its people count more than once.
An imputed survey repeats its people in each `imputation_id`; its figures are means over the draws.

## Links between the source tables

| From | To | On | Rows | Orphans |
|---|---|---|--:|--:|
{measured}
"""


def _of_world(world: World, bins: Mapping[Key, Bins]) -> str:
    terms, method, distributions = world.terms, world.terms.method, {k: Binned(b) for k, b in bins.items()}
    rows = {
        code: at_lines(country.rows, distributions, terms.lines, method)
        for code, country in world.countries.items()
        if country.rows
    }
    errors = (
        abs(exact.headcount - binned.headcount)
        for pair in zip(world.stored.rows, totals(world.stored.economies, rows, terms), strict=True)
        if pair[0].group == WORLD_CODE
        for exact, binned in zip(*(each.poverty for each in pair), strict=True)
    )
    floor = f" Welfare is raised to ${method.floor:.2f}, so nobody is below a line up to that." * bool(
        method.floor
    )
    recipe = RECIPE.replace(
        "2019", str(total.year if (total := world.stored.headline()) else terms.last_year)
    )
    return f"""
## The world at any line

`lineup` and `totals` follow the method {method.name}, from {terms.first_year} to {terms.last_year}.{floor}
They, `lineup_surveys` and `populations` are also here as CSV and Stata files, and `distributions` as a Stata
file. Stata's variable labels describe the columns. `world.json` holds what `pip-assets explain` needs.

`estimate_type` says what kind of figure a total is:

- `actual`: surveys near the year cover enough people.
- `projection`: {MEANINGS["projection"]}.
- `nowcast`: {MEANINGS["nowcast"]}.

`modelled_poor` counts the poor whose figure is {MEANINGS["modelled"]}.
The column `withheld` of `totals` is true for low coverage or no figure, and leaves nothing out.

For another line, run this in Python in this folder. `regions` and `world` are the shares of people below it.
At the published lines it gives the world's rate within {100 * max(errors, default=0):.3f} percentage points.

{indent(recipe, "    ")}"""


def diagram(tables: Tables) -> str:
    """SVG. A table stands left of those that it points to; those that join nothing are left out."""

    def depth(name: str) -> int:
        return max((depth(to.table) + 1 for to in tables[name].references), default=0)

    joined = {to.table for table in tables.values() for to in table.references}
    depths = {name: depth(name) for name, table in tables.items() if table.references or name in joined}
    last, sizes, placed, places = max(depths.values()), Counter(depths.values()), Counter[int](), {}
    tallest = max(sizes.values())
    for name, level in depths.items():
        row = (placed[level] + 0.5) * tallest / sizes[level] - 0.5
        places[name] = (_MARGIN + (last - level) * _ACROSS, _MARGIN + round(row * _DOWN))
        placed[level] += 1
    arrows = [
        _arrow(places[name], places[to.table], to.column, order)
        for name in places
        for order, to in enumerate(tables[name].references)
    ]
    boxes = [_box(name, tables[name].key, *place) for name, place in places.items()]
    width, height = last * _ACROSS + _WIDTH + 2 * _MARGIN, (tallest - 1) * _DOWN + _HEIGHT + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="11"><title>How the tables join</title>'
        '<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" '
        'orient="auto"><path d="M0 0L8 4L0 8z" fill="#667"/></marker>'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join([*arrows, *boxes]) + "\n</svg>\n"
    )


def _box(name: str, key: Sequence[str], x: int, y: int) -> str:
    fill, note = ("#fdeeee", "confidential") if name == "microdata" else ("#eef3fa", ", ".join(key))
    return (
        f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="4" fill="{fill}" stroke="#667"/>'
        f'<text x="{x + 10}" y="{y + 20}" font-size="13" font-weight="bold">{escape(name)}</text>'
        f'<text x="{x + 10}" y="{y + 37}" fill="#445">{escape(note)}</text>'
    )


def _arrow(start: tuple[int, int], end: tuple[int, int], column: str, order: int) -> str:
    x, y = start[0] + _WIDTH, start[1] + _HEIGHT // 2 + 16 * order
    to_x, to_y = end[0], end[1] + _HEIGHT // 2
    return (
        f'<path d="M{x} {y}H{to_x - 70}C{to_x - 30} {y} {to_x - 50} {to_y} {to_x} {to_y}" fill="none" '
        f'stroke="#667" marker-end="url(#head)"/><text x="{x + 4}" y="{y - 4}">{escape(column)}</text>'
    )
