"""Carries a country's survey means to each reference year."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup import accounts
from pip_assets.lineup.accounts import Accounts
from pip_assets.lineup.inputs import CountryInputs, Series, income_group
from pip_assets.lineup.methods import Method
from pip_assets.lineup.results import Chosen, LinedUp, Terms
from pip_assets.lineup.surveys import choose, covers, distance, nearest_to, taking_part
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of, years_in_words

NO_ACCOUNTS = "missing_national_accounts"


def line_up(country: CountryInputs, terms: Terms) -> tuple[list[LinedUp], list[Finding]]:
    """A row for each level and year, as yet without poverty figures. Each gap has a finding."""
    method, rows, gaps = terms.method, list[LinedUp](), defaultdict[str, list[int]](list)

    @cache
    def series(gdp_level: str, pce_level: str, welfare_type: str) -> list[Accounts]:
        gdp, pce = country.gdp.get(gdp_level, {}), country.pce.get(pce_level, {})
        return accounts.RULES[method.accounts](gdp, pce, country, method, method.pass_through(welfare_type))

    too_small = {
        s.pip_id for s in country.surveys if (s.households or terms.min_households) < terms.min_households
    }
    usable = [each for each in country.surveys if each.pip_id not in too_small and each.mean > 0]
    if method.floor_first:
        usable = [replace(each, mean=each.mean + each.floor_adds) for each in usable]
    unreached = defaultdict[str, set[int]](set)

    def carried(chosen: list[tuple[SurveyMean, float]], year: int) -> LinedUp | None:
        levels = accounts_levels([each for each, _ in chosen])
        return _row(chosen, year, series(*levels, chosen[0][0].welfare_type))

    def within_reach(surveys: list[SurveyMean], year: int) -> LinedUp | None:
        if not (reached := [each for each in surveys if carried([(each, 1.0)], year)]):
            return None
        # Two surveys may each be reached by another series.
        return carried(choose(reached, year), year) or carried([(nearest_to(reached, year), 1.0)], year)

    by_level = taking_part(usable, method)
    for level, surveys in by_level.items():
        people = country.pop.get(population_level(level, by_level, method), {})
        for year in terms.years:
            chosen = choose(surveys, year)
            if (row := carried(chosen, year)) is None:
                if (row := within_reach(surveys, year)) is None:
                    gaps[level].append(year)
                    continue
                for pip_id in {each.pip_id for each, _ in chosen} - {each.pip_id for each in row.surveys}:
                    unreached[pip_id].add(year)
            rows.append(
                replace(
                    row,
                    population=people.get(year),
                    covered=any(covers(each.survey_year, year, method) for each in row.surveys),
                    after_last_survey=year > surveys[-1].survey_year,
                )
            )
    modelled = list(_modelled(country, set(terms.years) - {row.year for row in rows}))
    findings = [*_findings(country, terms, rows, gaps, too_small), *_unreached(country, terms, unreached)]
    return [*_marked_for_totals(rows), *modelled], findings


def population_level(level: str, levels: Collection[str], method: Method) -> str:
    """Whose people a level stands for, in a country that is lined up at these `levels`."""
    return "national" if method.urban_is_whole and set(levels) == {"urban"} else level


def _modelled(country: CountryInputs, years: set[int]) -> Iterator[LinedUp]:
    for year in sorted(years & country.models.keys()):
        people = country.pop.get("national", {}).get(year)
        yield LinedUp(
            level="national",
            year=year,
            welfare_type="income" if income_group(country.income_groups, year) == "HIC" else "consumption",
            estimation_type="modelled",
            surveys=(),
            model=country.models[year],
            mean_ppp=0.0,  # It is measured on the distribution.
            population=people,
            in_totals=people is not None,
        )


def predicted_means(means: Sequence[float], at_surveys: Sequence[float], at_year: float) -> list[float]:
    """Between two surveys that move with the accounts, both get one mean. Otherwise each grows by itself."""
    if len(means) == 2:
        (m1, m2), (n1, n2) = means, at_surveys
        if min(n1, n2) < at_year < max(n1, n2) and (m2 - m1) * (n2 - n1) > 0:
            return [m1 + (m2 - m1) * (at_year - n1) / (n2 - n1)] * 2
    return [mean * (at_year / at_survey) for mean, at_survey in zip(means, at_surveys, strict=True)]


def accounts_levels(surveys: Sequence[SurveyMean]) -> tuple[str, str]:
    """The levels of GDP and of PCE that these surveys share, or else the national ones."""
    first, last = surveys[0], surveys[-1]
    return (
        first.gdp_level if first.gdp_level == last.gdp_level else "national",
        first.pce_level if first.pce_level == last.pce_level else "national",
    )


def accounts_used(row: LinedUp) -> list[tuple[str, int]]:
    """The tables and years of national accounts that a row can depend on."""
    years = sorted(
        {row.year, *(end(each.survey_year) for each in row.surveys for end in (math.floor, math.ceil))}
    )
    if row.follows == "index":
        return [(table, year) for table in ("gdp", "pce") for year in range(years[0], years[-1] + 1)]
    return [(row.follows, year) for year in years] if row.follows else []


def _row(chosen: list[tuple[SurveyMean, float]], year: int, choices: list[Accounts]) -> LinedUp | None:
    surveys, first = [each for each, _ in chosen], chosen[0][0]
    row = LinedUp(
        level=first.level,
        year=year,
        welfare_type=first.welfare_type,
        estimation_type="survey",
        surveys=(),
        mean_ppp=first.mean,
    )
    if first.survey_year == year:
        return replace(row, surveys=(Chosen(first.pip_id, first.survey_year, 1.0, first.mean, first.mean),))
    for series in choices:
        if values := series.at([year, *(each.survey_year for each in surveys)]):
            at_year, *at_surveys = values
            means = predicted_means([each.mean for each in surveys], at_surveys, at_year)
            return replace(
                row,
                estimation_type="interpolation" if len(chosen) == 2 else "extrapolation",
                surveys=tuple(
                    Chosen(each.pip_id, each.survey_year, weight, each.mean, mean, value)
                    for (each, weight), mean, value in zip(chosen, means, at_surveys, strict=True)
                ),
                mean_ppp=sum(weight * mean for (_, weight), mean in zip(chosen, means, strict=True)),
                follows=series.name,
                accounts=at_year,
            )
    return None


def _marked_for_totals(rows: list[LinedUp]) -> list[LinedUp]:
    """A country with both national and area surveys is counted once: by those nearer to the year."""
    nearest: dict[tuple[int, bool], float] = {}
    for row in (row for row in rows if row.population is not None):
        key = row.year, row.level == "national"
        nearest[key] = min(nearest.get(key, 1e9), *(distance(s.survey_year, row.year) for s in row.surveys))

    def counts(row: LinedUp) -> bool:
        is_national = nearest.get((row.year, True), 1e9) < nearest.get((row.year, False), 1e9)
        return row.population is not None and is_national == (row.level == "national")

    return [row if counts(row) else replace(row, in_totals=False) for row in rows]


def _findings(
    country: CountryInputs, terms: Terms, rows: list[LinedUp], gaps: dict[str, list[int]], too_small: set[str]
) -> Iterator[Finding]:
    def warning(code: str, text: str) -> Finding:
        return Finding("warning", code, f"{country.code}{text}", key=country.code)

    def named(level: str) -> str:
        return "" if level == "national" else f", {level}"

    for level, years in gaps.items():
        modelled = country.models.keys() - {row.year for row in rows}
        stand_ins = sorted({"its modelled figure" if y in modelled else "its region's rate" for y in years})
        yield warning(
            NO_ACCOUNTS,
            f"{named(level)} is not lined up in {years_in_words(years)}, as its national accounts do not "
            f"reach from there to its surveys{_holes(country, terms)}. Totals give it "
            f"{' or '.join(stand_ins)}. Fill in gdp or pce, then run again.",
        )
    for table, by_level in (("gdp", country.gdp), ("pce", country.pce)) if rows and not gaps else ():
        if years := _missing_between(by_level.values(), terms.years):
            yield warning(
                "hole_in_national_accounts",
                f" lacks {years_in_words(years)} in {table}, though it has years before and after. The other "
                f"series stands in wherever {table} was needed. Fill it in, then run again.",
            )
    for level in dict.fromkeys(row.level for row in rows):
        if years := [row.year for row in rows if row.level == level and row.population is None]:
            yield warning(
                "missing_population",
                f"{named(level)} has no population in {years_in_words(years)}, so totals leave it out. "
                "Add it to pop, then run again.",
            )
    unclassed = [year for year in terms.years if income_group(country.income_groups, year) is None]
    if terms.method.gdp_income_groups and rows and unclassed:
        yield warning(
            "missing_income_group",
            f" has no income group in {years_in_words(unclassed)}, so its means follow PCE there, if it has "
            "any. Add it to income_groups, then run again.",
        )
    for names, why in (
        (too_small, f"fewer than {terms.min_households} households"),
        ({each.pip_id for each in country.surveys if not each.mean > 0}, "a mean of zero"),
    ):
        if names:
            yield warning(
                "survey_not_lined_up", f": the line-up leaves out {some_of(sorted(names))}, with {why}."
            )


def _unreached(country: CountryInputs, terms: Terms, years: dict[str, set[int]]) -> Iterator[Finding]:
    for pip_id, own in sorted(years.items()):
        message = (
            f"{country.code} is lined up without {pip_id} in {years_in_words(sorted(own))}, as its national "
            f"accounts do not reach that survey{_holes(country, terms)}. Fill in gdp or pce, then run again."
        )
        yield Finding("warning", "survey_beyond_national_accounts", message, key=country.code)


def _missing_between(tables: Iterable[Series], years: range) -> list[int]:
    inner = ((own, range(min(own), max(own))) for own in tables if own)
    return sorted({year for own, span in inner for year in span if year in years and year not in own})


def _holes(country: CountryInputs, terms: Terms) -> str:
    surveyed = (end(each.survey_year) for each in country.surveys for end in (math.floor, math.ceil))
    ends = [terms.first_year, terms.last_year, *surveyed]
    tables = [country.gdp.get(level, {}) for level in {each.gdp_level for each in country.surveys}]
    lacking = [year for year in range(min(ends), max(ends) + 1) if any(year not in gdp for gdp in tables)]
    return f" (gdp lacks {years_in_words(lacking)})" if lacking else ""
