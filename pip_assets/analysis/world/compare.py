"""Compares the totals of two snapshots."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Cause, Diff, InputChange, Mover, TotalChange, WorldChange
from pip_assets.analysis.filters import Years, year_spans
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.analysis.world.comparison import Comparison, Side
from pip_assets.analysis.world.country_change import CountryChange
from pip_assets.analysis.world.decomposition import Decomposition
from pip_assets.analysis.world.survey_changes import SurveyChanges
from pip_assets.analysis.world.world import World
from pip_assets.config.poverty_lines import paired_lines
from pip_assets.estimates.query import Query
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import LinedUp, Total
from pip_assets.lineup.totals import averaged
from pip_assets.model.findings import Finding
from pip_assets.model.wording import years_in_words

Contributions = dict[tuple[Cause, str], int]  # Numbers of poor, by cause and country.
_CAUSE, _COUNTRY = 0, 1  # Their places in such a key.


def with_totals(
    diff: Diff, old: Snapshot, new: Snapshot, query: Query, years: Years, every_total: bool
) -> Diff:
    """Adds the totals that moved, or every one. Both snapshots have a line-up."""
    before, after = old.world, new.world
    assert before and after
    spans = None if years is None else year_spans(years)
    asked = [
        year
        for year in sorted({*before.terms.years, *after.terms.years})
        if spans is None or any(year in s for s in spans)
    ]
    common_years = [year for year in asked if year in before.terms.years and year in after.terms.years]
    findings = list(_findings(old, new, sorted({*asked} - {*common_years})))
    rows = chain(before.stored.rows, after.stored.rows)
    years_with_total = {each.year for each in rows if each.group == WORLD_CODE and each.poverty}
    if spans is not None and (blank := [year for year in common_years if year not in years_with_total]):
        message = f"The world is not compared in {years_in_words(blank)}, in which it has no total."
        findings.append(Finding("note", "years_not_compared", message))
    if not common_years:
        return replace(diff, findings=[*diff.findings, *findings])
    old_lines, new_lines = _compared_lines(old, before, query)
    comparison = Comparison(
        Side(before, old_lines, before.all_rows(old_lines, common_years)),
        Side(after, new_lines, after.all_rows(new_lines, common_years)),
        common_years,
    )
    surveys = SurveyChanges(old, new, (before.terms.ppp_year, after.terms.ppp_year))
    countries = {
        code: CountryChange(code, comparison, surveys)
        for code in sorted({*before.countries, *after.countries})
    }
    changes = list(_changes(comparison, Decomposition(comparison, countries), diff.countries, every_total))
    world_changes = [
        (c, contributions)
        for c, contributions in changes
        if c.group == WORLD_CODE and c.poverty_line == new_lines[0] and contributions
    ]
    # The latest year with an actual figure, or else the latest.
    headline = max(
        world_changes,
        key=lambda each: (
            each[0].estimate_type == each[0].old_estimate_type == "actual",
            not (each[0].withheld or each[0].was_withheld),
            each[0].reporting_year,
        ),
        default=None,
    )
    world = headline and WorldChange(
        total=headline[0],
        countries=_movers(*headline, comparison, countries),
        settings=comparison.changed_settings,
        last_year=common_years[-1],
    )
    return replace(
        diff, world=world, totals=[change for change, _ in changes], findings=[*diff.findings, *findings]
    )


def _compared_lines(old: Snapshot, before: World, query: Query) -> tuple[Sequence[float], Sequence[float]]:
    """Across PPP years, each new line is compared with the old line that it replaces."""
    now = [line.amount for line in query.lines]
    if before.terms.ppp_year == query.ppp_year:
        return now, now
    was = [line.amount for line in old.query.lines] if old.query else before.terms.lines
    return paired_lines(tuple(was), before.terms.ppp_year, tuple(now), query.ppp_year)


def _findings(old: Snapshot, new: Snapshot, unshared: list[int]) -> Iterator[Finding]:
    assert old.world and new.world
    if unshared:
        message = (
            f"Totals are not compared in {years_in_words(unshared)}, which only one of the two lines up."
        )
        yield Finding("note", "years_not_compared", message)
    known = set(old.world.findings)
    yield from (finding for finding in new.world.findings if finding not in known)


def _changes(
    comparison: Comparison, decomposition: Decomposition, only: Sequence[str] | None, every_total: bool
) -> Iterator[tuple[TotalChange, Contributions]]:
    """The totals that moved. `only` keeps some countries' contributions, and the totals that they are in."""
    old, new = (
        {(each.group, each.year): each for each in world.totals(lines, comparison.years, rows=rows)}
        for world, lines, rows in (comparison.old, comparison.new)
    )
    regions = np.array([region for region, _ in decomposition.members])
    for group, year in sorted({*old, *new}, key=lambda key: (key[0] != WORLD_CODE, key)):
        before, after = old.get((group, year)), new.get((group, year))
        members = np.flatnonzero((regions == group) | (group == WORLD_CODE))
        codes = [decomposition.members[member][1] for member in members]
        if only is not None and set(only).isdisjoint(codes):
            continue
        for at, (old_line, line) in enumerate(zip(comparison.old.lines, comparison.new.lines, strict=True)):
            was, now = (each.poor(at) if each else None for each in (before, after))
            contributions: Contributions = {}
            if was is not None and now is not None:
                amounts = decomposition.amounts[:, members, comparison.years.index(year), at]
                contributions = _rounded(amounts, decomposition.causes, codes, now - was, group)
            was_withheld, withheld = (each is None or each.withheld for each in (before, after))
            has_moved = was != now
            if only is not None:
                contributions = {
                    key: people for key, people in contributions.items() if key[_COUNTRY] in only
                }
                has_moved = (was is None) != (now is None)
            if every_total or contributions or has_moved or was_withheld != withheld:
                change = TotalChange(
                    group=group,
                    reporting_year=year,
                    poverty_line=line,
                    old=was,
                    new=now,
                    causes=_summed(contributions, _CAUSE),
                    countries=_summed(contributions, _COUNTRY),
                    old_poverty_line=old_line,
                    old_headcount=_total_headcount(before, at),
                    new_headcount=_total_headcount(after, at),
                    was_withheld=was_withheld,
                    withheld=withheld,
                    old_estimate_type=_estimate_type(comparison.old.world, before),
                    estimate_type=_estimate_type(comparison.new.world, after),
                )
                yield change, contributions


def _rounded(
    amounts: "np.ndarray", causes: list[Cause], codes: list[str], change: int, group: str
) -> Contributions:
    """Rounded so that they add up to `change`. The largest takes the remainder."""
    exact: dict[tuple[Cause, str], float] = {}
    for cause, member in np.argwhere(np.abs(amounts) > 1e-3).tolist():
        key = causes[cause], codes[member]
        exact[key] = exact.get(key, 0) + float(amounts[cause, member])
    contributions = {key: round(amount) for key, amount in exact.items()}
    # Rounding the totals explains up to one person. More means that other code added them up.
    if abs(unexplained := change - float(amounts.sum())) > 1.01 or (change and not contributions):
        contributions["code", group] = round(unexplained)
    if contributions:
        contributions[max(contributions, key=lambda key: abs(exact.get(key, 0)))] += change - sum(
            contributions.values()
        )
    return {key: people for key, people in contributions.items() if people}


def _summed(contributions: Contributions, by: int) -> dict[Any, int]:
    """The largest first."""
    sums = Counter[str]()
    for key, people in contributions.items():
        sums[key[by]] += people
    return {name: sums[name] for name in sorted(sums, key=lambda name: -abs(sums[name])) if sums[name]}


def _estimate_type(world: World, total: Total | None) -> str | None:
    return world.terms.estimate_type(total) if total and total.poverty else None


def _total_headcount(total: Total | None, line: int) -> float | None:
    return total.poverty[line].headcount if total and total.poverty else None


def _movers(
    total: TotalChange,
    contributions: Contributions,
    comparison: Comparison,
    countries: dict[str, CountryChange],
) -> list[Mover]:
    movers, year = [], total.reporting_year
    for code, people in total.countries.items():
        old, new = countries[code].rows(year) if code in countries else ([], [])
        economy = comparison.new.world.economies.get(code) or comparison.old.world.economies.get(code)
        inputs = chain(
            countries[code].changed_inputs(year) if code in countries else (),
            _economy_changes(code, comparison, year),
        )
        causes = _summed({key: poor for key, poor in contributions.items() if key[_COUNTRY] == code}, _CAUSE)
        movers.append(
            Mover(
                country_code=code,
                country_name=economy.name if economy else code,
                people=people,
                causes=causes,
                old_headcount=_headcount(old),
                new_headcount=_headcount(new),
                old_surveys=_pip_ids(old),
                new_surveys=_pip_ids(new),
                was_modelled=any(row.model for row in old),
                is_modelled=any(row.model for row in new),
                inputs=[each for each in dict.fromkeys(inputs) if each.cause in causes],
            )
        )
    return movers


def _economy_changes(code: str, comparison: Comparison, year: int) -> Iterator[InputChange]:
    old, new = comparison.old.world.economies.get(code), comparison.new.world.economies.get(code)
    if (was := (old and old.region) or None) != (now := (new and new.region) or None):
        yield InputChange("classification", f"Region {code}", was, now)
    if old and new and (people := (old.population.get(year), new.population.get(year)))[0] != people[1]:
        yield InputChange("population", f"Population {code} {year}", *people)


def _headcount(rows: list[LinedUp]) -> float | None:
    return figures["poverty"][0].headcount if (figures := averaged(rows)) else None


def _pip_ids(rows: list[LinedUp]) -> list[str]:
    return list(dict.fromkeys(each.pip_id for row in rows for each in row.surveys))
