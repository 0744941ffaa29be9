"""How one country's line-up changed: the inputs that differ, and its poor if only some of them had."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.world.comparison import Comparison, Side
from pip_assets.analysis.world.survey_changes import SurveyChanges
from pip_assets.estimates.distribution import Floats
from pip_assets.lineup.distributions import Rescaled
from pip_assets.lineup.inputs import CountryInputs
from pip_assets.lineup.means import accounts_used, line_up
from pip_assets.lineup.poverty import Distributions, at_lines
from pip_assets.lineup.results import LinedUp
from pip_assets.model.input_names import country_input_name
from pip_assets.steps.lineup import spans_of

_CAUSE_OF_TABLE: dict[str, Cause] = {
    "gdp": "national_accounts",
    "pce": "national_accounts",
    "pop": "population",
}


class _TableChange(NamedTuple):
    change: InputChange
    cell: tuple[str, int] | None = None  # The table and year. None for a region or an income group.


class CountryChange:
    """`causes` are those whose inputs differ for this country."""

    def __init__(self, code: str, comparison: Comparison, surveys: SurveyChanges) -> None:
        self.code, self._comparison = code, comparison
        old, new = (
            side.world.countries[code].inputs if code in side.world.countries else None
            for side in (comparison.old, comparison.new)
        )
        self._old, self._new = _filled_in(old, new), _filled_in(new, old)
        self._surveys = list(surveys.between(self._old.surveys, self._new.surveys))
        self._counts: dict[frozenset[Cause], Floats] = {}
        causes = {change.cause for change in comparison.changed_settings}
        causes |= {each.change.cause for each in self._table_changes}
        causes |= {cause for change in self._surveys for cause in change.causes}
        # Two causes may offset each other, but a single one that moved no figure had no effect.
        if len(causes) < 2 and comparison.old.rows.get(code) == comparison.new.rows.get(code):
            causes = set()
        elif not causes:  # Figures that differ on the same inputs were computed by other code.
            causes = {"code"}
        self.causes = frozenset(causes)

    def people_and_poor(self, updated: frozenset[Cause]) -> Floats:
        """By year: the lined-up population, then the poor at each line, with the `updated` inputs new."""
        if (updated := updated & self.causes) not in self._counts:
            years = self._comparison.years
            counts = np.zeros((len(years), 1 + len(self._comparison.new.lines)))
            for row in self._counterfactual_rows(updated):
                if row.in_totals and row.year in years:
                    rates = np.array([1, *(each.headcount for each in row.poverty)])
                    counts[years.index(row.year)] += rates * (row.population or 0)
            self._counts[updated] = counts
        return self._counts[updated]

    def rows(self, year: int) -> tuple[list[LinedUp], ...]:
        """The old and the new rows that the totals of this year count."""
        return tuple(
            [row for row in side.rows.get(self.code, []) if row.year == year and row.in_totals]
            for side in (self._comparison.old, self._comparison.new)
        )

    def changed_inputs(self, year: int) -> Iterator[InputChange]:
        """The changed inputs that this reference year uses."""
        old_rows, new_rows = self.rows(year)
        rows = [*old_rows, *new_rows]
        pip_ids = {each.pip_id for row in rows for each in row.surveys}
        for survey in self._surveys:
            if any(each and each.pip_id in pip_ids for each in (survey.before, survey.after)):
                yield from survey.inputs
        used = {
            None,
            ("pop", year),
            ("missing_countries", year),
            *(cell for row in rows for cell in accounts_used(row)),
        }
        # If one side has no row, any missing cell of the national accounts may be the reason.
        lacks_row = not all(any(row.surveys for row in own) for own in (old_rows, new_rows))
        for change, cell in self._table_changes:
            if cell in used or (lacks_row and change.cause == "national_accounts"):
                yield change

    @cached_property
    def _table_changes(self) -> list[_TableChange]:
        changes = [each for table in _CAUSE_OF_TABLE for each in self._changed_cells(table)]
        changes += self._changed_models()
        old_region, old_groups = self._classification(self._comparison.old)
        new_region, new_groups = self._classification(self._comparison.new)
        for name, old, new in (
            ("Region", old_region, new_region),
            ("Income group", spans_of(old_groups), spans_of(new_groups)),
        ):
            if old != new:
                change = InputChange("classification", f"{name} {self.code}", old or None, new or None)
                changes.append(_TableChange(change))
        return changes

    def _changed_cells(self, table: str) -> Iterator[_TableChange]:
        old, new = getattr(self._old, table), getattr(self._new, table)
        if old == new:
            return
        for level in sorted({*old, *new}):
            before, after = old.get(level, {}), new.get(level, {})
            for year in sorted({*before, *after}):
                if before.get(year) != after.get(year) and (table != "pop" or year in self._comparison.years):
                    name = country_input_name("lineup", self.code, f"{table}.{year}_{level}")
                    change = InputChange(_CAUSE_OF_TABLE[table], name, before.get(year), after.get(year))
                    yield _TableChange(change, (table, year))

    def _changed_models(self) -> Iterator[_TableChange]:
        for year in self._comparison.years:
            old, new = (m.columns if (m := side.models.get(year)) else {} for side in (self._old, self._new))
            for column in (column for column in {**old, **new} if old.get(column) != new.get(column)):
                name = country_input_name("lineup", self.code, f"missing_countries.{year}_{column}")
                change = InputChange("modelled", name, old.get(column), new.get(column))
                yield _TableChange(change, ("missing_countries", year))

    def _classification(self, side: Side) -> tuple[str, dict[int, str]]:
        """The country's region, and its income group by year."""
        if economy := side.world.economies.get(self.code):
            return economy.region, economy.income_groups
        inputs = self._new if side is self._comparison.new else self._old
        return inputs.region, inputs.income_groups

    def _counterfactual_rows(self, updated: frozenset[Cause]) -> list[LinedUp]:
        comparison = self._comparison
        if not updated:
            return comparison.old.rows.get(self.code, [])
        if updated == self.causes:
            return comparison.new.rows.get(self.code, [])
        surveys, distributions = [], {}
        for change in self._surveys:
            survey, is_new = change.counterfactual(updated)
            actual = change.after if is_new else change.before
            if survey and actual and actual.mean:
                surveys.append(survey)
                key = survey.pip_id, survey.level
                stored = self._new_distributions if is_new else self._old_distributions
                distributions[key] = Rescaled(stored[key], survey.mean / actual.mean)
        region, groups = self._classification(comparison.side_for("classification", updated))
        inputs = replace(
            self._new if "national_accounts" in updated else self._old,
            surveys=surveys,
            pop=(self._new if "population" in updated else self._old).pop,
            region=region,
            income_groups=groups,
            models=(self._new if "modelled" in updated else self._old).models,
        )
        terms = comparison.terms(updated)
        rows = [row for row in line_up(inputs, terms)[0] if row.year in comparison.years]
        return at_lines(rows, distributions, comparison.side_for("ppp", updated).lines, terms.method)

    @cached_property
    def _old_distributions(self) -> Distributions:
        return self._comparison.old.world.distributions(self.code)

    @cached_property
    def _new_distributions(self) -> Distributions:
        return self._comparison.new.world.distributions(self.code)


def _filled_in(inputs: CountryInputs | None, other: CountryInputs | None) -> CountryInputs:
    """A line-up stores table values only for its surveys' levels. The rest are taken from the other side."""
    if inputs is None:
        assert other is not None
        return replace(other, surveys=[], models={})
    if other is None:
        return inputs
    absent_levels = {each.level for each in other.surveys} - {each.level for each in inputs.surveys}
    tables = {
        table: {level: series for level, series in getattr(other, table).items() if level in absent_levels}
        | getattr(inputs, table)
        for table in _CAUSE_OF_TABLE
    }
    return replace(inputs, **tables)
