"""Applies the policy to rows of estimates."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, product
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from pip_assets.disclosure.policy import Policy, rounded
from pip_assets.estimates.exposure import Exposure, together
from pip_assets.estimates.query import DAYS_PER_YEAR, DECILES, ERROR_PARTS, INEQUALITY, Estimate
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.wording import counted

_MEANS, _GAPS = ("mean_lcu", "mean_ppp"), ("poverty_gap", "poverty_severity")
_OF_WELFARE = (*_MEANS, "median_ppp", *INEQUALITY, *_GAPS)
_OF_PEOPLE = ("headcount", "poor", "weighted_poor", "share_of_poor", "degrees_of_freedom")
_FURTHER = "the total less these would give those of another blank row"


class _Cell(NamedTuple):
    level: str
    group: str | None  # None for everyone, in a table that is no breakdown.
    is_total: bool


_Judge = Callable[[Sequence[_Cell]], bool]
_Names = Sequence[str]


def protected(rows: Iterable[Estimate], policy: Policy) -> list[Estimate]:
    """For a table that stands alone: a figure is exact unless the table itself gives a household away."""
    return _applied(rows, policy, rounds_all=False)


def published(rows: Iterable[Estimate], policy: Policy) -> list[Estimate]:
    """For a table that will lie beside others, earlier and later: every sum of welfare is rounded too."""
    return _applied(rows, policy, rounds_all=True)


def step_of(row: Estimate, measure: str, policy: Policy) -> float:
    """What a figure of an exact row is published to. Shares of people are no welfare, and stay exact."""
    if not row.exposure:
        return 0.0
    everyone = row.exposure.everyone
    if measure in _MEANS:
        # Beside a line in local currency, that mean is read by the year.
        days = DAYS_PER_YEAR if (measure, row.line_unit) == ("mean_lcu", "lcu_per_year") else 1
        return policy.step(everyone.richest_share * abs(getattr(row, measure) or 0) * days) / days
    if measure in _GAPS:
        return policy.step(everyone.heaviest_share)
    return policy.step(everyone.largest_share) if measure in INEQUALITY else 0.0


def _applied(rows: Iterable[Estimate], policy: Policy, rounds_all: bool) -> list[Estimate]:
    found = list[Estimate]()
    for _, group in groupby(rows, lambda row: row.pip_id):
        own = list(group)
        is_exempt = not policy.is_on or own[0].households is None
        found += own if is_exempt else _Table(own, policy).shown(rounds_all)
    return [replace(row, exposure=UNSET) for row in found]


class _Table:
    """One output's rows. A cell is a level and a group, and has a row for each line."""

    def __init__(self, rows: Sequence[Estimate], policy: Policy) -> None:
        self._policy, self._cells = policy, defaultdict[_Cell, list[Estimate]](list)
        for row in rows:
            self._cells[_Cell(row.reporting_level, row.group, row.is_total)].append(row)
        self._sums = [(whole, sorted(parts, key=self._count)) for whole, parts in self._totals() if parts]
        # A column that describes persons puts a household in several groups.
        self._overlap = any(sum(map(self._count, parts)) > self._count(whole) for whole, parts in self._sums)
        self._first = next(iter(self._cells.values()))

    def shown(self, rounds_all: bool) -> Iterator[Estimate]:
        least, lines = counted(self._policy.min_households, "household"), range(len(self._first))
        shown = {cell: list(rows) for cell, rows in self._cells.items()}

        def hide(
            known: set[_Cell], is_exposed: _Judge, places: Iterable[int], names: _Names, what: str, why: str
        ) -> set[_Cell]:
            """Blanks the cells that `is_exposed` finds and their complements. `known` are blank already."""
            exposed = known | {cell for cell in shown if is_exposed([cell])}
            blank = exposed | self._policy.further_blanks(exposed, self._sums, is_exposed)
            for cell, at in product(blank - known, places):
                note = f"Its {what} are blank, as {why if cell in exposed else _FURTHER}."
                shown[cell][at] = _blanked(shown[cell][at], names, note)
            return blank

        # A whole level's population comes from the tables, and a group's from its weights.
        figures = (*_OF_WELFARE, *_OF_PEOPLE, *(("population",) if self._first[0].by else ()))
        blank = hide(set(), self._are_too_few, lines, figures, "figures", f"it has fewer than {least}")
        for cell in (cell._replace(level="national") for cell in blank if cell.level != "national"):
            # The areas are weighted otherwise in this count than in the rate, so the two would give theirs.
            shown |= (
                {cell: [_blanked(r, ["weighted_poor"], r.note) for r in shown[cell]]} if cell in shown else {}
            )
        if self._first[0].exposure:  # Rows that a release has published are without it.
            why = "one household has most of its people or welfare"
            blank = hide(blank, self._is_dominated, lines, _OF_WELFARE, "means, inequality and gaps", why)
            why = f"they would rest on fewer than {least}, or mostly on one"
            for at in lines:
                hide(blank, partial(self._is_thin, at), [at], _GAPS, "poverty gap and severity", why)
        # Exact figures around a blank one leave too many ways back to it. The errors of means and Ginis
        # lead to no gap, so a blank gap leaves them exact.
        rounds_errors = rounds_all or bool(blank) or self._allows_more_subtractions()
        rounds_all = rounds_errors or shown != self._cells
        return self._without_rare_labels(
            {c: [self._rounded(r, rounds_all, rounds_errors) for r in own] for c, own in shown.items()}
        )

    def _allows_more_subtractions(self) -> bool:
        """Whether exact figures would give a household away in spite of the blanks."""
        exposures = [row.exposure for rows in self._cells.values() for row in rows if row.exposure]
        groups = (group for each in exposures for group in (each.poor, each.others))
        # So few different amounts, as at a floor, can be solved for from a few exact sums.
        is_heaped = any(g.count >= self._policy.min_households > g.values for g in groups)
        # A second line, or the mean of a group that is all poor, would give the line back from its gap.
        is_solvable = len(self._first) > 1 or any(not each.others.count for each in exposures)
        shows_median = is_solvable and any(_centre(row) == "median" for row in self._first)
        # The mean in dollars less that in local currency leaves what those below the floor lack.
        is_raised = any(each.is_raised for each in exposures)
        # Another module of the survey may differ from this one by a single record.
        return self._overlap or is_heaped or is_raised or shows_median or not self._first[0].preferred

    def _totals(self) -> Iterator[tuple[_Cell, list[_Cell]]]:
        """Each cell that others add up to: a level's groups, and a nation's areas."""
        for whole in self._cells:
            if whole.is_total:
                yield whole, [c for c in self._cells if c.level == whole.level and not c.is_total]
            if whole.level == "national":
                areas = (whole._replace(level=level) for level in LEVELS if level != "national")
                yield whole, [cell for cell in areas if cell in self._cells]

    def _count(self, cell: _Cell) -> int:
        return self._cells[cell][0].households or 0

    def _exposure(self, cell: _Cell, at: int = 0) -> Exposure:
        exposure = self._cells[cell][at].exposure
        assert exposure
        return exposure

    @property
    def _whole(self) -> Exposure:
        return self._exposure(max(self._cells, key=lambda cell: (self._count(cell), cell.is_total)))

    def _are_too_few(self, cells: Sequence[_Cell]) -> bool:
        counts = [self._count(cell) for cell in cells]
        return self._policy.are_too_few(max(counts) if self._overlap else sum(counts))

    def _is_dominated(self, cells: Sequence[_Cell]) -> bool:
        return self._policy.is_exposed(together((self._exposure(c).everyone for c in cells), self._overlap))

    def _is_thin(self, at: int, cells: Sequence[_Cell]) -> bool:
        """A gap gives the welfare of the poor; with the mean, that of the others; and with another line's
        gap, that of those between the two."""
        poor = [together((self._exposure(c, n).poor for c in cells), self._overlap) for n in range(at + 1)]
        others = together((self._exposure(cell, at).others for cell in cells), self._overlap)
        if not poor[at].count:
            return False
        if self._first[at].line_rule and self._policy.is_exposed(self._whole.everyone):
            return True  # The line is blank, and a gap would give it back.
        is_close = any(self._policy.are_too_few(abs(poor[at].count - each.count)) for each in poor[:at])
        return is_close or any(map(self._policy.is_exposed, (poor[at], others)))

    def _rounded(self, row: Estimate, rounds_all: bool, rounds_errors: bool) -> Estimate:
        policy, exposure = self._policy, row.exposure
        if not exposure:
            return row
        changes = dict[str, Any]()
        # A decile can end one household away from a line, and the groups' Ginis less the total's leave only
        # the households in which the groups overlap. So inequality is always rounded.
        measures = [*_MEANS, *INEQUALITY, *_GAPS] if rounds_all else list(INEQUALITY)
        # Where prices differ, the two means give those of each area.
        lesser = "mean_ppp" if self._first[0].line_unit == "lcu_per_year" else "mean_lcu"
        for measure in measures if exposure.has_one_price else [*measures, lesser]:
            step = step_of(row, measure, policy)
            # The ends of an interval would give the figure back.
            parts = ("", "_low", "_high", *(["_se"] if rounds_errors or measure in _GAPS else []))
            changes |= {name: rounded(value, step) for name, value in _figures(row, [measure], parts)}
            if "_se" in parts:  # An imputed figure's degrees of freedom are made from its variances.
                changes |= {name: round(value, 1) for name, value in _figures(row, [measure], ["_df"])}
        if len(exposure.areas) > 1 and any(map(policy.is_exposed, exposure.areas)):
            changes |= {name: None for name, _ in _figures(row, [lesser])}
        if row.median_ppp is not None:
            changes["median_ppp"] = policy.quantile(row.median_ppp, exposure.at_median)
        if row.line_rule:
            changes["poverty_line"] = self._line(row)
        if not policy.may_slice(exposure.deciles):
            changes |= dict.fromkeys(DECILES)
        return replace(row, **changes)

    def _line(self, row: Estimate) -> float:
        """A line that the records decide is a figure of the whole survey. NaN leaves it blank."""
        whole = self._whole
        if self._policy.is_exposed(whole.everyone):
            return math.nan
        if _centre(row) == "median":
            return self._policy.quantile(row.poverty_line, whole.at_median)
        part = whole.everyone.richest_share * row.poverty_line if _centre(row) == "mean" else 0
        return rounded(row.poverty_line, self._policy.step(part))

    def _without_rare_labels(self, shown: dict[_Cell, list[Estimate]]) -> Iterator[Estimate]:
        """A rare label can itself be a household's value, so a level's rare groups become one row."""
        common = {None, *(cell.group for cell in shown if cell.is_total or not self._are_too_few([cell]))}
        for _, group in groupby(shown, lambda cell: cell.level):
            cells = list(group)
            rare = [cell for cell in cells if cell.group not in common]
            for cell in cells:
                if cell.is_total and rare:
                    yield from (
                        replace(
                            row,
                            group=f"({counted(len(rare), 'rare value')})",
                            households=sum(map(self._count, rare)),
                            observations=sum(shown[each][0].observations for each in rare),
                        )
                        for row in shown[rare[0]]
                    )
                yield from shown[cell] if cell.group in common else ()


def _centre(row: Estimate) -> str:
    """What a relative line is a share of. Empty for any other line."""
    return (row.line_rule or "").partition("% of the ")[2]


def _figures(
    row: Estimate, measures: Iterable[str], parts: _Names = ("", *ERROR_PARTS)
) -> Iterator[tuple[str, float]]:
    """Those that the row has, with their standard errors and intervals."""
    names = (measure + part for measure in measures for part in parts)
    return ((name, value) for name in names if (value := getattr(row, name, None)) is not None)


def _blanked(row: Estimate, measures: Iterable[str], note: str | None) -> Estimate:
    return replace(row, note=note, **{name: None for name, _ in _figures(row, measures)})
