"""Finds the economies that have lost their region, their own estimate or a table value since a release."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE, income_group
from pip_assets.lineup.means import accounts_used
from pip_assets.model.wording import some_of, years_in_words


class Loss(NamedTuple):
    code: str
    subject: str  # A country or a region.
    message: str
    evidence: object


def losses(before: World, now: World, release: str) -> Iterator[Loss]:
    """Each moves the world's total, but often too little for the check on how far a total moved."""
    yield from _gone_from_regions(before, now, release)
    years = {each.year for each in now.stored.rows if each.group == WORLD_CODE and each.poverty}
    for code in sorted(before.countries.keys() & before.economies.keys() & now.economies.keys()):
        if lost := sorted(
            each
            for each in _years_and_areas_counted(before, code) - _years_and_areas_counted(now, code)
            if each[0] in years
        ):
            when = years_in_words({year for year, _ in lost})
            message = (
                f"{code} had its own figure in {when} in {release}. Now its people, or those of one area, "
                "are modelled, get their region's rate or are left out. Restore its surveys, national "
                "accounts or population, or waive it."
            )
            yield Loss("own_figure_gone", code, message, (release, lost))
        elif lost_models := (_years_modelled(before, code) - _years_lined_up(now, code)) & years:
            message = (
                f"{code} was modelled in {years_in_words(lost_models)} in {release}, and now gets its "
                "region's rate. Restore its rows of missing_countries, or waive it."
            )
            yield Loss("model_gone", code, message, (release, sorted(lost_models)))
        elif cells := _lost_accounts(before, now, code, years):
            named = " and ".join(f"{table} in {years_in_words(span)}" for table, span in cells.items())
            message = (
                f"{code} had {named} in {release}, and now has none there, so its means follow another "
                "series or survey. Restore the values, or waive it."
            )
            yield Loss("accounts_gone", code, message, (release, cells))


def _gone_from_regions(before: World, now: World, release: str) -> Iterator[Loss]:
    gone = defaultdict[str, list[str]](list)
    for code, economy in before.economies.items():
        if economy.region and (code not in now.economies or now.economies[code].region != economy.region):
            gone[economy.region].append(code)
    for region, codes in gone.items():
        new_regions = [now.economies[code].region if code in now.economies else None for code in codes]
        named = (
            f"{code} ({f'now in {to}' if to else 'no row'})"
            for code, to in zip(codes, new_regions, strict=True)
        )
        message = (
            f"{region} has lost economies that it had in {release}: {some_of(named)}. Correct country_list, "
            "or waive it."
        )
        yield Loss("economy_gone", region, message, (release, codes, new_regions))


def _years_and_areas_counted(world: World, code: str) -> set[tuple[int, str]]:
    """The years and areas in which the totals count the country's own figure."""
    rows = world.countries[code].rows if code in world.countries else ()
    return {
        (row.year, area)
        for row in rows
        for area in ("urban", "rural")
        if row.in_totals and row.surveys and row.level in (area, "national")
    }


def _years_modelled(world: World, code: str) -> set[int]:
    return {row.year for row in world.countries[code].rows if row.model}


def _years_lined_up(world: World, code: str) -> set[int]:
    return {row.year for row in world.countries[code].rows} if code in world.countries else set()


def _lost_accounts(before: World, now: World, code: str, years: set[int]) -> dict[str, list[int]]:
    """By table, the years that the last release could use and that have no value now."""
    if code not in now.countries:
        return {}
    old, new = before.countries[code], now.countries[code]
    lost = defaultdict[str, list[int]](list)
    for table, year in sorted({cell for row in old.rows if row.year in years for cell in accounts_used(row)}):
        was, has = getattr(old.inputs, table), getattr(new.inputs, table)
        # A country's areas are only read while it has surveys by area.
        levels = (level for level in was if level == "national" or level in new.inputs.pop)
        if any(year in was[level] and year not in has.get(level, {}) for level in levels):
            lost[table].append(year)
    groups = new.inputs.income_groups
    unclassified = [
        year for year in old.inputs.income_groups if year in years and not income_group(groups, year)
    ]
    if unclassified and now.terms.method.gdp_income_groups:
        lost["income_groups"] = unclassified
    return dict(lost)


def lost_values(before: Snapshot, now: Snapshot, ppp_year: int) -> Iterator[Loss]:
    """By country, the surveys that now use a fallback because a table has lost their value."""
    lost = defaultdict[str, list[str]](list)
    for pip_id in sorted(before.outputs.keys() & now.outputs.keys()):
        old, new = before.outputs[pip_id], now.outputs[pip_id]
        is_priced = not (old.lacks(ppp_year) or new.lacks(ppp_year))
        for table, is_lost in (
            ("gdm", bool(old.values.gdm.keys() - new.values.gdm.keys()) and old.areas == new.areas),
            ("cpi", bool(new.values.cpi_stand_in_year) and not old.values.cpi_stand_in_year),
            ("ppp", is_priced and new.ppp_version(ppp_year) < old.ppp_version(ppp_year)),
        ):
            if is_lost:
                lost[old.survey.country_code].append(f"{table} for {pip_id}")
    for code, values in lost.items():
        message = (
            f"{before.name} had a value in {some_of(values, 3)}. It is gone, and the file's own mean, "
            "another period's CPI or an earlier PPP version stands in. Restore it, or waive it."
        )
        yield Loss("value_gone", code, message, (before.name, values))
