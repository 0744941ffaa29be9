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
from pip_assets.analysis.world.country_change import CountryChange, Ends
from pip_assets.analysis.world.split import Split
from pip_assets.analysis.world.survey_changes import SurveyChanges
from pip_assets.analysis.world.world import World
from pip_assets.config.poverty_lines import paired_lines
from pip_assets.estimates.query import Query
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import LinedUp, Total
from pip_assets.lineup.totals import averaged
from pip_assets.model.findings import Finding
from pip_assets.model.wording import years_in_words

Parts = dict[tuple[Cause, str], int]  # People, by cause and country.


def with_totals(diff: Diff, old: Snapshot, new: Snapshot, query: Query, years: Years) -> Diff:
    """Adds the totals that moved. Both snapshots have a line-up."""
    before, after = old.world, new.world
    assert before and after
    spans = None if years is None else year_spans(years)
    asked = [
        year
        for year in sorted({*before.terms.years, *after.terms.years})
        if spans is None or any(year in s for s in spans)
    ]
    shared = [year for year in asked if year in before.terms.years and year in after.terms.years]
    findings = list(_findings(old, new, sorted({*asked} - {*shared})))
    rows = chain(before.stored.rows, after.stored.rows)
    given = {each.year for each in rows if each.group == WORLD_CODE and each.poverty}
    if spans is not None and (blank := [year for year in shared if year not in given]):
        message = f"The world is not compared in {years_in_words(blank)}, in which it has no total."
        findings.append(Finding("note", "years_not_compared", message))
    if not shared:
        return replace(diff, findings=[*diff.findings, *findings])
    lines = _lines(old, before, query)
    ends = Ends(
        before, after, shared, lines, (before.all_rows(lines[0], shared), after.all_rows(lines[1], shared))
    )
    surveys = SurveyChanges(old, new, (before.terms.ppp_year, after.terms.ppp_year))
    countries = {
        code: CountryChange(code, ends, surveys) for code in sorted({*before.countries, *after.countries})
    }
    changes = list(_changes(ends, Split(ends, countries), diff.countries))
    of_world = [
        (c, parts)
        for c, parts in changes
        if c.group == WORLD_CODE and c.poverty_line == lines[1][0] and parts
    ]
    lead = max(
        of_world,
        key=lambda each: (not (each[0].withheld or each[0].was_withheld), each[0].reporting_year),
        default=None,
    )
    world = lead and WorldChange(
        total=lead[0], countries=_movers(*lead, ends, countries), settings=ends.settings, last_year=shared[-1]
    )
    return replace(
        diff, world=world, totals=[change for change, _ in changes], findings=[*diff.findings, *findings]
    )


def _lines(old: Snapshot, before: World, query: Query) -> tuple[Sequence[float], Sequence[float]]:
    """Across PPP years, each line is compared with the one that had its place."""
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


def _changes(ends: Ends, split: Split, only: Sequence[str] | None) -> Iterator[tuple[TotalChange, Parts]]:
    """With `only`, the totals that those countries are in, and their parts alone."""
    old, new = (
        {(each.group, each.year): each for each in world.totals(lines, ends.years, rows=rows)}
        for world, lines, rows in zip((ends.old, ends.new), ends.lines, ends.rows, strict=True)
    )
    regions = np.array([region for region, _ in split.members])
    for group, year in sorted({*old, *new}, key=lambda key: (key[0] != WORLD_CODE, key)):
        before, after = old.get((group, year)), new.get((group, year))
        members = np.flatnonzero((regions == group) | (group == WORLD_CODE))
        codes = [split.members[member][1] for member in members]
        if only is not None and set(only).isdisjoint(codes):
            continue
        for at, (old_line, line) in enumerate(zip(*ends.lines, strict=True)):
            was, now = (each.poor(at) if each else None for each in (before, after))
            parts: Parts = {}
            if was is not None and now is not None:
                amounts = split.amounts[:, members, ends.years.index(year), at]
                parts = _whole_people(amounts, split.causes, codes, now - was, group)
            was_withheld, withheld = (each is None or each.withheld for each in (before, after))
            has_moved = was != now
            if only is not None:
                parts = {key: people for key, people in parts.items() if key[1] in only}
                has_moved = (was is None) != (now is None)
            if parts or has_moved or was_withheld != withheld:
                change = TotalChange(
                    group=group,
                    reporting_year=year,
                    poverty_line=line,
                    old=was,
                    new=now,
                    causes=_summed(parts, 0),
                    countries=_summed(parts, 1),
                    old_poverty_line=old_line,
                    old_headcount=_rate(before, at),
                    new_headcount=_rate(after, at),
                    was_withheld=was_withheld,
                    withheld=withheld,
                )
                yield change, parts


def _whole_people(
    amounts: "np.ndarray", causes: list[Cause], codes: list[str], change: int, group: str
) -> Parts:
    """Rounded so that they add up to `change`. The largest part takes what rounding leaves."""
    exact: dict[tuple[Cause, str], float] = {}
    for cause, member in np.argwhere(np.abs(amounts) > 1e-3).tolist():
        key = causes[cause], codes[member]
        exact[key] = exact.get(key, 0) + float(amounts[cause, member])
    parts = {key: round(amount) for key, amount in exact.items()}
    # Each total is rounded, so up to one person is rounding. More means that they were added up in another
    # way.
    if abs(unexplained := change - float(amounts.sum())) > 1.01 or (change and not parts):
        parts["code", group] = round(unexplained)
    if parts:
        parts[max(parts, key=lambda key: abs(exact.get(key, 0)))] += change - sum(parts.values())
    return {key: people for key, people in parts.items() if people}


def _summed(parts: Parts, place: int) -> dict[Any, int]:
    """By cause or by country, the largest first."""
    sums = Counter[str]()
    for key, people in parts.items():
        sums[key[place]] += people
    return {name: sums[name] for name in sorted(sums, key=lambda name: -abs(sums[name])) if sums[name]}


def _rate(total: Total | None, line: int) -> float | None:
    return total.poverty[line].headcount if total and total.poverty else None


def _movers(total: TotalChange, parts: Parts, ends: Ends, countries: dict[str, CountryChange]) -> list[Mover]:
    movers, year = [], total.reporting_year
    for code, people in total.countries.items():
        old, new = countries[code].rows(year) if code in countries else ([], [])
        economy = ends.new.economies.get(code) or ends.old.economies.get(code)
        inputs = chain(
            countries[code].inputs(year) if code in countries else (), _economy_changes(code, ends, year)
        )
        causes = _summed({key: part for key, part in parts.items() if key[1] == code}, 0)
        movers.append(
            Mover(
                country_code=code,
                country_name=economy.name if economy else code,
                people=people,
                causes=causes,
                old_headcount=_headcount(old),
                new_headcount=_headcount(new),
                old_surveys=_surveys(old),
                new_surveys=_surveys(new),
                inputs=[each for each in dict.fromkeys(inputs) if each.cause in causes],
            )
        )
    return movers


def _economy_changes(code: str, ends: Ends, year: int) -> Iterator[InputChange]:
    old, new = ends.old.economies.get(code), ends.new.economies.get(code)
    if (was := (old and old.region) or None) != (now := (new and new.region) or None):
        yield InputChange("classification", f"Region {code}", was, now)
    if old and new and (people := (old.population.get(year), new.population.get(year)))[0] != people[1]:
        yield InputChange("population", f"Population {code} {year}", *people)


def _headcount(rows: list[LinedUp]) -> float | None:
    return figures["poverty"][0].headcount if (figures := averaged(rows)) else None


def _surveys(rows: list[LinedUp]) -> list[str]:
    return list(dict.fromkeys(each.pip_id for row in rows for each in row.surveys))
