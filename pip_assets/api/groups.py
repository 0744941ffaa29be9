"""The route `pip-grp`: regions, other groups of countries and the world."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from pip_assets.analysis.world.tables import group_names
from pip_assets.api.columns import GROUPS, as_table, with_shortfalls
from pip_assets.api.parameters import WELFARE_TYPES, Parameters, Refusal, require_few_rows
from pip_assets.api.release import ALL, MOST_RECENT, Release
from pip_assets.lineup.inputs import WORLD_CODE, Economy
from pip_assets.lineup.results import LinedUp, Poverty, Terms, Total
from pip_assets.lineup.totals import totals

CUSTOM = "CUSTOM"  # The group of the countries that a request lists.


def groupings(release: Release) -> dict[str, str]:
    """By each value of `group_by`, its column of the country list."""
    own = release.groupings
    official = dict.fromkeys(("none", "wb", "official"), own["region"])
    return official | dict.fromkeys(("pcn", "vintage"), own.get("pcn_region", own["region"])) | own


def group_figures(release: Release, asked: Parameters) -> pa.Table:
    world, lines, adds = release.require_world(), release.lines(asked), asked.flag("additional_ind")
    asked.choice("reporting_level", ("all", "national"))
    if asked.has("popshare"):
        raise Refusal("popshare", "Groups of countries take no popshare. Give povline.")
    welfare_type, years = (
        asked.choice("welfare_type", WELFARE_TYPES, "all"),
        asked.choices("year", release.valid_years),
    )
    wanted, listed = _groups(release, asked)
    numbered = [int(year) for year in years if year.isdigit()]
    needed = numbered if years and len(numbered) == len(years) else None
    require_few_rows(sum(map(len, wanted.values())) * len(needed or world.terms.years) * len(lines))
    economies = [
        replace(e, groups=e.groups | {CUSTOM: CUSTOM}) if e.code in listed else e
        for e in world.stored.economies
    ]
    found = []
    for line in lines:
        terms = replace(world.terms, lines=(line,))
        rows = {
            code: [row for row in own if welfare_type in ("all", row.welfare_type)]
            for code, own in world.all_rows([line], needed).items()
        }
        for column, groups in wanted.items():
            names = group_names(world, column) | {CUSTOM: CUSTOM}
            if column == CUSTOM or welfare_type != "all":
                counted = (
                    economies
                    if welfare_type == "all"
                    else [_only_in(e, rows.get(e.code, [])) for e in economies]
                )
                own = totals(counted, rows, terms, column)
                thin = _thin(release, line, listed if column == CUSTOM else release.codes, welfare_type)
            else:
                own, thin = world.totals([line], needed, column, rows), set()
            own = [each for each in own if each.group in groups and each.poverty]
            last = last_years(own, terms) if MOST_RECENT in years else {}
            found += [
                _row(each, names.get(each.group), terms, each.year in thin)
                for each in own
                if not years or ALL in years or each.year in (*numbered, last.get(each.group))
            ]
    found.sort(key=lambda row: (row["region_code"], row["reporting_year"]))
    table = as_table(pd.DataFrame(found), GROUPS)
    return with_shortfalls(table) if adds else table


def last_years(rows: Iterable[Total], terms: Terms) -> dict[str, int]:
    """Each group's last year with a figure that is no nowcast, which PIP calls its line-up year."""
    known = (each for each in rows if each.poverty and not terms.is_forecast(each.year))
    return {each.group: each.year for each in sorted(known, key=lambda each: each.year)}


def _groups(release: Release, asked: Parameters) -> tuple[dict[str, set[str]], list[str]]:
    """The groups that are asked for, by their column of the country list, and the countries of CUSTOM."""
    columns, regions = groupings(release), release.require_world().region_column
    # povineq sends `aggregate`.
    by = asked.choice("group_by", columns) or asked.choice("aggregate", columns, "none")
    codes = asked.choices("country", release.valid_countries) or [ALL]
    groups = {name: set(release.countries[name].dropna()) for name in (columns[by], *columns.values())}
    groups[columns[by]].add(WORLD_CODE)
    listed = [code for code in codes if code in release.codes]
    if listed and by != "none":
        message = f"group_by={by} takes codes of groups, and {listed[0]} is a country. Use group_by=none."
        raise Refusal("region", message, [ALL, *sorted(groups[columns[by]])], status=400)
    wanted = {columns[by]: groups[columns[by]]} if ALL in codes else {}
    for code in (code for code in codes if code != ALL and code not in listed):
        wanted.setdefault(next(name for name in groups if code in groups[name]), set()).add(code)
    found = dict[str, set[str]]({CUSTOM: {CUSTOM}} if listed else {})
    for name, own in wanted.items():
        found.setdefault(regions if name == "region_code" else name, set()).update(own)
    return found, listed


def _only_in(economy: Economy, rows: Sequence[LinedUp]) -> Economy:
    """With people only in the years of these rows, so that no one else is given their rate."""
    years = {row.year for row in rows if row.in_totals}
    people = {year: own for year, own in economy.population.items() if year in years}
    return replace(economy, population=people, nearest_population={})


def _thin(release: Release, line: float, codes: Sequence[str], welfare_type: str) -> set[int]:
    """The years in which one of these countries has a blank gap, which a chosen total would give back."""
    if (stored := (rows := release.lineup).stored.get(line)) is None:
        return set()
    is_counted = np.isin(rows.codes, codes) & ((rows.welfare_types == welfare_type) | (welfare_type == "all"))
    return set(rows.years[is_counted & np.isnan(stored[:, 1])].tolist())


def _row(total: Total, name: str | None, terms: Terms, is_thin: bool) -> dict[str, object]:
    return {
        "region_code": total.group,
        "region_name": name,
        "reporting_year": total.year,
        "poverty_line": terms.lines[0],
        "reporting_pop": total.population,
        **total.poverty[0]._asdict(),
        **(dict.fromkeys(Poverty._fields[1:]) if is_thin else {}),
        "mean": total.mean_ppp,
        "spr": total.societal_headcount,
        "pg": total.prosperity_gap,
        "pop_in_poverty": total.poor(0),
        "estimate_type": terms.estimate_type(total),
    }
