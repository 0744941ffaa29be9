"""One country's line-up with the inputs of some causes new and the others old."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import asdict, replace

from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.world.survey_changes import SurveyChanges
from pip_assets.analysis.world.world import World
from pip_assets.estimates.distribution import Floats
from pip_assets.lineup.distributions import Rescaled
from pip_assets.lineup.inputs import CountryInputs
from pip_assets.lineup.means import accounts_used, line_up
from pip_assets.lineup.poverty import Distributions, at_lines
from pip_assets.lineup.results import LinedUp, Terms
from pip_assets.model.input_names import country_input_name
from pip_assets.steps.lineup import spans_of

_CAUSE_OF_TABLE: dict[str, Cause] = {
    "gdp": "national_accounts",
    "pce": "national_accounts",
    "pop": "population",
}


@dataclass(frozen=True)
class Ends:
    """The two worlds that are compared, each with its own lines and its rows at those lines."""

    old: World
    new: World
    years: list[int]
    lines: tuple[Sequence[float], Sequence[float]]
    rows: tuple[dict[str, list[LinedUp]], dict[str, list[LinedUp]]]

    @cached_property
    def settings(self) -> list[InputChange]:
        """The changes that every country shares."""
        old, new = self.old.terms, self.new.terms
        was, now = asdict(old.method), asdict(new.method)
        named: list[tuple[Cause, str, object, object]] = [
            ("ppp", "PPP year", old.ppp_year, new.ppp_year),
            ("ppp", "poverty line", self.lines[0][0], self.lines[1][0]),
            ("method", "lineup.method", was.pop("name"), now.pop("name")),
            *(("method", f"lineup.{name}", was[name], now[name]) for name in was if type(now[name]) is float),
            ("method", "min_households", old.min_households, new.min_households),
            ("code", "lineup rules", self.old.code, self.new.code),
        ]
        return [
            InputChange("ppp" if name == "lineup.floor" and self.is_rebased else cause, name, a, b)  # type: ignore[arg-type]
            for cause, name, a, b in named
            if a != b
        ]

    @property
    def is_rebased(self) -> bool:
        return self.old.terms.ppp_year != self.new.terms.ppp_year

    def terms(self, renewed: frozenset[Cause]) -> Terms:
        terms = (self.new if "method" in renewed else self.old).terms
        if self.is_rebased:  # A floor is in its own PPP year's dollars.
            floor = (self.new if "ppp" in renewed else self.old).terms.method.floor
            terms = replace(terms, method=replace(terms.method, floor=floor))
        return replace(terms, first_year=self.years[0], last_year=self.years[-1])


class CountryChange:
    def __init__(self, code: str, ends: Ends, surveys: SurveyChanges) -> None:
        self.code, self._ends = code, ends
        own = [
            world.countries[code].inputs if code in world.countries else None
            for world in (ends.old, ends.new)
        ]
        self._old, self._new = _known(own[0], own[1]), _known(own[1], own[0])
        self._surveys = list(surveys.between(self._old.surveys, self._new.surveys))
        self._figures: dict[frozenset[Cause], Floats] = {}
        players = {change.cause for change in (*ends.settings, *(c for c, _ in self._table_changes))}
        players |= {cause for change in self._surveys for cause in change.players}
        # Figures that differ on the same inputs were computed by other code.
        is_same = ends.rows[0].get(code) == ends.rows[1].get(code)
        self.players = frozenset(() if is_same and len(players) < 2 else players or {"code"})

    def figures(self, renewed: frozenset[Cause]) -> Floats:
        """By year: the people that its line-up stands for, and then the poor at each line."""
        if (renewed := renewed & self.players) not in self._figures:
            if renewed in (frozenset(), self.players):
                rows = self._ends.rows[bool(renewed)].get(self.code, [])
            else:
                rows = self._mixed(renewed)
            years = self._ends.years
            figures = self._figures[renewed] = np.zeros((len(years), 1 + len(self._ends.lines[1])))
            for row in (row for row in rows if row.in_totals and row.year in years):
                rates = np.array([1, *(each.headcount for each in row.poverty)])
                figures[years.index(row.year)] += rates * (row.population or 0)
        return self._figures[renewed]

    def rows(self, year: int) -> tuple[list[LinedUp], ...]:
        """Those that the totals count, before and after."""
        return tuple(
            [r for r in rows.get(self.code, []) if r.year == year and r.in_totals] for rows in self._ends.rows
        )

    def inputs(self, year: int) -> Iterator[InputChange]:
        """Those that bear on one reference year."""
        rows = [row for side in self.rows(year) for row in side]
        chosen = {each.pip_id for row in rows for each in row.surveys}
        for change in self._surveys:
            if any(each and each.pip_id in chosen for each in (change.before, change.after)):
                yield from change.inputs
        # A year that has no row on one side may lack any cell.
        is_gap = not all(self.rows(year))
        for found, cell in self._table_changes:
            is_used = cell and cell[0] != "pop" and (is_gap or any(cell in accounts_used(r) for r in rows))
            if is_used or cell in (None, ("pop", year)):
                yield found

    @cached_property
    def _table_changes(self) -> list[tuple[InputChange, tuple[str, int] | None]]:
        """Each with its table and year, if it is one cell."""
        found: list[tuple[InputChange, tuple[str, int] | None]] = []
        for table, cause in _CAUSE_OF_TABLE.items():
            old, new = getattr(self._old, table), getattr(self._new, table)
            for level in sorted({*old, *new}) if old != new else ():
                before, after = old.get(level, {}), new.get(level, {})
                for year in sorted({*before, *after}):
                    if before.get(year) != after.get(year) and (table != "pop" or year in self._ends.years):
                        name = country_input_name("lineup", self.code, f"{table}.{year}_{level}")
                        found.append(
                            (InputChange(cause, name, before.get(year), after.get(year)), (table, year))
                        )
        (old_region, old_groups), (new_region, new_groups) = map(self._classification, (False, True))
        for name, a, b in (
            ("Region", old_region, new_region),
            ("Income group", spans_of(old_groups), spans_of(new_groups)),
        ):
            if a != b:
                found.append(
                    (InputChange("classification", f"{name} {self.code}", a or None, b or None), None)
                )
        return found

    def _classification(self, is_new: bool) -> tuple[str, dict[int, str]]:
        economy = (self._ends.new if is_new else self._ends.old).economies.get(self.code)
        inputs = self._new if is_new else self._old
        return (economy.region, economy.income_groups) if economy else (inputs.region, inputs.income_groups)

    def _mixed(self, renewed: frozenset[Cause]) -> list[LinedUp]:
        surveys, distributions = [], {}
        for change in self._surveys:
            survey, is_new = change.mixed(renewed)
            if survey and (own := change.after if is_new else change.before) and own.mean:
                surveys.append(survey)
                key = survey.pip_id, survey.level
                distributions[key] = Rescaled(self._distributions[is_new][key], survey.mean / own.mean)
        accounts, people = (
            self._new if cause in renewed else self._old for cause in ("national_accounts", "population")
        )
        region, groups = self._classification("classification" in renewed)
        inputs = replace(accounts, surveys=surveys, pop=people.pop, region=region, income_groups=groups)
        terms = self._ends.terms(renewed)
        rows = [row for row in line_up(inputs, terms)[0] if row.year in self._ends.years]
        return at_lines(rows, distributions, self._ends.lines["ppp" in renewed], terms.method.floor)

    @cached_property
    def _distributions(self) -> list[Distributions]:
        worlds = self._ends.old, self._ends.new
        return [world.distributions(self.code) if self.code in world.countries else {} for world in worlds]


def _known(own: CountryInputs | None, other: CountryInputs | None) -> CountryInputs:
    """A side keeps only the table values that its surveys need. The rest are taken to be the other side's."""
    if own is None or other is None:
        assert own or other
        return own or replace(other, surveys=[])  # type: ignore[type-var, return-value]
    lacked = {each.level for each in other.surveys} - {each.level for each in own.surveys}
    return replace(
        own,
        **{
            table: {level: s for level, s in getattr(other, table).items() if level in lacked}
            | getattr(own, table)
            for table in _CAUSE_OF_TABLE
        },
    )
