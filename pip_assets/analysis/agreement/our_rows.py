"""Our exact figures, in the shape of their table and at its lines."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from pip_assets.analysis.agreement.measures import ACCOUNTS, MEASURES
from pip_assets.analysis.agreement.results import Place
from pip_assets.analysis.agreement.their_table import Marks, TheirRow, TheirTable
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.analysis.world.tables import lineup_figures, totals_figures
from pip_assets.analysis.world.world import World
from pip_assets.config.poverty_lines import MAX_LINES
from pip_assets.estimates.measure import measured_columns, sample_of
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.quantiles import quantiles_of
from pip_assets.estimates.query import Estimate, Line, Query
from pip_assets.inventories.tables import Row
from pip_assets.lineup.distributions import distributions_in
from pip_assets.lineup.inputs import Series
from pip_assets.lineup.means import line_up
from pip_assets.lineup.survey_year import Level, Measures, shares_in
from pip_assets.model.errors import TableError

# A measure that such a row never has gets no key. None is a figure that we leave blank.
Figures = dict[str, float | None]


@dataclass(eq=False)
class OurRow:
    place: Place
    marks: Marks = (None, None, None, None)
    figures: dict[float, Figures] = field(default_factory=dict)  # By line.
    estimates: list[Estimate] = field(default_factory=list)  # Of all of a survey's levels.
    has_households: bool = False
    growth: float = 0.0  # How far the table's national accounts would move a lined-up mean, as a logarithm.

    def at(self, line: float | None) -> Figures:
        """Without a line, the measures that need none are those of any."""
        return self.figures[line] if line else next(iter(self.figures.values()))


def survey_rows(
    snapshot: Snapshot, query: Query, table: TheirTable, progress: Progress | None = None
) -> list[OurRow]:
    """Of each preferred output that is not withheld. Only those of the table's years are measured."""
    wanted = _lines_by(table, by_year=True)
    reads_records = snapshot.is_exact and not table.precision.keys().isdisjoint(Measures._fields)

    def rows_of(output: Provenance) -> list[OurRow]:
        key, estimates = (output.survey.country_code, output.framework.reporting_year), []
        if key in wanted:
            lines = tuple(map(Line, wanted[key])) or query.lines[:1]
            estimates = snapshot.estimates(output, replace(query, lines=lines))
        rows = {level: _survey_row(output, level, estimates, query.ppp_year) for level in output.levels}
        if estimates and reads_records:
            for each, further in zip(estimates, _further(snapshot, output, query, estimates), strict=True):
                rows[each.reporting_level].figures[each.poverty_line].update(further)
        return list(rows.values())

    outputs = [
        output
        for output in sorted(snapshot.preferred().values(), key=lambda output: output.pip_id)
        if output.pip_id not in snapshot.withheld and not output.lacks(query.ppp_year)
    ]
    return [row for rows in in_parallel(rows_of, outputs, progress, snapshot.at_once) for row in rows]


def _survey_row(output: Provenance, level: str, estimates: list[Estimate], ppp_year: int) -> OurRow:
    survey, framework = output.survey, output.framework
    place = Place(
        country_code=survey.country_code,
        reporting_year=framework.reporting_year,
        reporting_level=level,
        welfare_type=framework.welfare_type,
        survey_acronym=survey.survey_acronym,
        pip_id=output.pip_id,
    )
    figures = {
        each.poverty_line: _figures(asdict(each)) | _prices(output, level, ppp_year)
        for each in estimates
        if each.reporting_level == level
    }
    marks = framework.welfare_type, survey.survey_acronym, framework.survey_year, survey.module
    return OurRow(place, marks, figures, estimates, output.has_households)


def _further(snapshot: Snapshot, output: Provenance, query: Query, rows: list[Estimate]) -> Iterator[Figures]:
    """For each row, the measures that a release adds to its estimates."""
    sample = sample_of(snapshot.records(output, measured_columns(output, query)), output, query)
    grouped = {output.pip_id} if output.survey.is_grouped else set()
    parts = {
        level: each for (_, level), each in distributions_in(quantiles_of(sample, output)[1], grouped).items()
    }
    people = {level: output.populations.get(level) for level in parts}
    levels = {
        level: Level({parts[name]: share for name, share in shares_in(level, people).items()}, query.floor)
        for level in output.levels
    }
    national = next(row for row in rows if row.reporting_level == output.levels[0]).median_ppp
    for row in rows:
        yield levels[row.reporting_level].measures(row, row.median_ppp, national, query.ppp_year)._asdict()


def _prices(output: Provenance, level: str, ppp_year: int) -> Figures:
    """A nation whose areas have their own prices has none. PIP's value there deflates nothing."""
    used, version = output.deflators, output.ppp_version(ppp_year)
    prices = {
        "cpi": used.cpi.get(f"{ppp_year}_{level if used.cpi_data_level == 'area' else 'national'}"),
        "ppp": used.ppp.get(f"{version}_{level if used.ppp_data_level == 'area' else 'national'}"),
    }
    return {name: value for name, value in prices.items() if value is not None}


def lineup_rows(snapshot: Snapshot, world: World, table: TheirTable) -> Iterator[OurRow]:
    wanted = _lines_by(table, by_year=False)
    with_accounts = defaultdict[str, list[TheirRow]](list)
    for row in (row for row in table.rows if row.figures.keys() & ACCOUNTS):
        with_accounts[row.place.country_code].append(row)
    for code in sorted(world.countries):
        growth = dict(_growth(world, code, with_accounts[code]))
        rows = lineup_figures(world, [code], lines=wanted.get((code, 0)) or None).rows
        for own in _grouped(rows, "reporting_year", "reporting_level"):
            if table.kind == "lineup_means":
                yield from _predicted_rows(snapshot, world, own[0])
            else:
                yield _lineup_row(snapshot, world, own, growth)


def _growth(world: World, code: str, theirs: list[TheirRow]) -> Iterator[tuple[tuple[str, int], float]]:
    """By level and year. The country is lined up again on their accounts, since only their growth counts."""
    inputs = world.countries[code].inputs
    for level in {row.level for row in world.countries[code].rows} if theirs else ():
        own, tables = [row for row in theirs if row.place.reporting_level in (None, level)], {}
        for name in ACCOUNTS:
            given = {
                row.place.reporting_year: row.figures[name] for row in own if row.figures.get(name, 0) > 0
            }
            tables[name] = {key: _spliced(series, given) for key, series in getattr(inputs, name).items()}
        before, after = (
            {
                row.year: row.mean_ppp
                for row in line_up(each, world.terms)[0]
                if row.level == level and row.surveys
            }
            for each in (inputs, replace(inputs, **tables))
        )
        yield from (((level, year), math.log(after[year] / before[year])) for year in before.keys() & after)


def _spliced(ours: Series, theirs: Series) -> Series:
    """Theirs, continued with our growth in the years that it lacks."""
    ratios = {year: theirs[year] / ours[year] for year in theirs if ours.get(year)} or {0: 1.0}
    return {year: value * ratios[min(ratios, key=lambda at: abs(at - year))] for year, value in ours.items()}


def _lineup_row(
    snapshot: Snapshot, world: World, rows: list[Row], growth: dict[tuple[str, int], float]
) -> OurRow:
    first = rows[0]
    place, level = _lineup_place(first), first["reporting_level"]
    prices: Figures = {}
    for output in filter(None, (snapshot.outputs.get(each["pip_id"]) for each in first["surveys"])):
        prices = {n: value for n, value in _prices(output, level, world.terms.ppp_year).items() if n == "ppp"}
    figures = {row["poverty_line"]: _figures(row) | prices for row in rows}
    marks = place.welfare_type, None, None, None
    return OurRow(place, marks, figures, growth=growth.get((level, place.reporting_year), 0.0))


def _predicted_rows(snapshot: Snapshot, world: World, row: Row) -> Iterator[OurRow]:
    for each in row["surveys"]:
        acronym, _, module = each["pip_id"].split("_")[2:]
        figures: Figures = {
            "predicted_mean_ppp": each["predicted_mean_ppp"],
            "mean_ppp": each["survey_mean_ppp"],
            "population": row["population"],
        }
        if output := snapshot.outputs.get(each["pip_id"]):
            figures |= _prices(output, row["reporting_level"], world.terms.ppp_year)
        marks = row["welfare_type"], acronym, each["survey_year"], module
        yield OurRow(
            replace(_lineup_place(row), survey_acronym=acronym), marks, {row["poverty_line"]: figures}
        )


def _lineup_place(row: Row) -> Place:
    names = "country_code", "reporting_year", "reporting_level", "welfare_type"
    return Place(**{name: row[name] for name in names})


def total_rows(world: World, table: TheirTable) -> Iterator[OurRow]:
    """Of the regions, and of any other group of country_list whose code the table has."""
    lines = _checked(table, {row.place.poverty_line for row in table.rows}, "the table")
    unknown, groups = {row.place.country_code for row in table.rows}, defaultdict[str, set[str]](set)
    for economy in world.economies.values():
        for column, code in economy.groups.items():
            groups[column].add(code)
    for column in (world.region_column, *sorted(name for name in groups if name.endswith("_code"))):
        is_first = column == world.region_column and column in groups
        if not (is_first or unknown & groups.get(column, set())):
            continue
        groups.pop(column)
        rows = totals_figures(world, lines=lines or None, by=column).rows
        for own in _grouped(rows, "group", "reporting_year"):
            if own[0]["headcount"] is not None and (is_first or own[0]["group"] in unknown):
                place = Place(country_code=own[0]["group"], reporting_year=own[0]["reporting_year"])
                yield OurRow(place, figures={row["poverty_line"]: _figures(row) for row in own})
        unknown -= {row["group"] for row in rows}


def _grouped(rows: Iterable[Row], *columns: str) -> Iterable[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups.values()


def _figures(row: Mapping[str, float | None]) -> Figures:
    figures = {name: row[name] for name in MEASURES if name in row}
    rate, people = figures["headcount"], figures["population"]
    # Not rounded to a person, as theirs may be rounded otherwise.
    return figures | {"poor": None if rate is None or people is None else rate * people}


def _lines_by(table: TheirTable, by_year: bool) -> dict[tuple[str, int], list[float]]:
    """By country and year, or 0. Replies to `popshare` have other lines in every row."""
    lines = defaultdict[tuple[str, int], set[float | None]](set)
    for place in (row.place for row in table.rows):
        lines[place.country_code, place.reporting_year * by_year].add(place.poverty_line)
    return {key: _checked(table, own, key[0]) for key, own in lines.items()}


def _checked(table: TheirTable, lines: set[float | None], what: str) -> list[float]:
    if len(given := sorted(filter(None, lines))) > MAX_LINES:
        raise TableError(
            f"{table.name} has {len(given):,} poverty lines for {what}. Compare up to {MAX_LINES} at a time."
        )
    return given
