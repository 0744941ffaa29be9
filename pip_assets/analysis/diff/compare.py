"""Compares the figures of two snapshots, and gives each change its causes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pip_assets.analysis.diff.attribution import (
    ROUNDING,
    Attribution,
    Located,
    Rows,
    by_level_and_line,
    scale_of,
)
from pip_assets.analysis.diff.changes import HEADLINE_MEASURES, Cause, Change, Diff, Entry
from pip_assets.analysis.diff.rebasing import Rebasing
from pip_assets.analysis.estimates import finding_of
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance, Slot, preferred
from pip_assets.estimates.query import MEASURES, POVERTY, Estimate, Query
from pip_assets.model.errors import SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import did_you_mean


@dataclass
class _Found:
    added: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    hidden: int = 0


def diff(
    old: Snapshot,
    new: Snapshot,
    query: Query,
    *,
    threshold: float = 1e-6,
    measures: Sequence[str] = HEADLINE_MEASURES,
    countries: Sequence[str] | None = None,
    progress: Progress | None = None,
    as_published: bool = True,
) -> Diff:
    """Follows each survey's preferred output, and opens none whose inputs are the same in both.

    `as_published` starts from an old release's own figures, even in another PPP round.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise UsageError("--threshold should be a number, 0 or more.")
    for name in measures:
        if name not in MEASURES:
            raise UsageError(f"{name} is not a measure.{did_you_mean(name, MEASURES)} `estimates` has them.")
    rebasing = Rebasing.of(old, query) if as_published else None
    comparison = _Comparison(old, new, query, threshold, measures, countries, rebasing)
    found = list(in_parallel(comparison.of, comparison.slots, progress))
    return Diff(
        old=old.name,
        new=new.name,
        ppp_year=query.ppp_year,
        threshold=threshold,
        added=[entry for each in found for entry in each.added],
        removed=[entry for each in found for entry in each.removed],
        changed=_ranked([change for each in found for change in each.changed]),
        hidden=sum(each.hidden for each in found),
        findings=[*(finding for each in found for finding in each.findings), *comparison.lesser_losses()],
    )


class _Comparison:
    def __init__(
        self,
        old: Snapshot,
        new: Snapshot,
        query: Query,
        threshold: float,
        measures: Sequence[str],
        countries: Sequence[str] | None,
        rebasing: Rebasing | None,
    ) -> None:
        self._old, self._new = old, new
        self._threshold, self._measures, self._countries = threshold, measures, countries
        self._query, self._rebasing = query, rebasing
        self._before, self._after = (
            preferred(filter(self._is_asked, s.outputs.values())) for s in (old, new)
        )
        self.slots = [
            slot for slot in sorted({*self._before, *self._after}) if rebasing or self._differs(slot)
        ]

    def _differs(self, slot: Slot) -> bool:
        before, after = self._before.get(slot), self._after.get(slot)
        if before is None or after is None or before != after:
            return True
        return self._old.estimates_code(before) != self._new.estimates_code(after)

    def of(self, slot: Slot) -> _Found:
        found, before, after = _Found(), self._before.get(slot), self._after.get(slot)
        attribution = None
        if before and after and not self._gap(before) and not self._gap(after):
            attribution = Attribution(Located(self._old, before), Located(self._new, after), self._query)
            if not (attribution.has_cause or self._rebasing):
                return found
        old, new = self._rows(self._old, before, found), self._rows(self._new, after, found)
        if found.findings:
            return found
        found.removed += self._entries(old, new, self._new, after)
        found.added += self._entries(new, old, self._old, before)
        published = old
        if self._rebasing and before:
            with suppress(SurveyError):  # It had no figures in that round.
                published = old | self._rebasing.rows(before)
        for row in (row for row in new if row in old):
            assert attribution is not None
            self._compare(published[row], old[row], new[row], attribution, found)
        return found

    def lesser_losses(self) -> Iterator[Finding]:
        """Outputs that are gone, though `removed` does not show them since they were not the one followed."""
        for pip_id, output in self._old.outputs.items():
            if pip_id in self._new.outputs or not self._is_asked(output):
                continue
            if output.slot in self._after or self._before[output.slot] is not output:
                message = f"{pip_id} is not in {self._new.name}. {self._new.absent.get(pip_id, '')}"
                yield Finding("warning", "output_gone", message.strip(), key=pip_id)

    def _is_asked(self, output: Provenance) -> bool:
        return self._countries is None or output.survey.country_code in self._countries

    def _gap(self, output: Provenance) -> str | None:
        return output.lacks(self._query.ppp_year)

    def _rows(self, snapshot: Snapshot, output: Provenance | None, found: _Found) -> Rows:
        try:
            return (
                by_level_and_line(snapshot.estimates(output, self._query))
                if output and not self._gap(output)
                else {}
            )
        except SurveyError as error:
            assert output is not None
            message = (
                f"{output.pip_id} was not compared, as its records in {snapshot.name} cannot be read: {error}"
            )
            found.findings.append(finding_of(SurveyError(message, error.error_type), output))
            return {}

    def _entries(
        self, rows: Rows, others: Rows, other: Snapshot, counterpart: Provenance | None
    ) -> Iterator[Entry]:
        for (level, line), row in rows.items():
            if (level, line) not in others and line == self._query.lines[0].amount:
                reason = other.absent.get(row.pip_id)
                if counterpart:
                    reason = self._gap(counterpart) or f"It has other reporting levels in {other.name}."
                figures = {name: getattr(row, name) for name in self._measures}
                yield Entry(pip_id=row.pip_id, reporting_level=level, reason=reason, figures=figures)

    def _compare(
        self, old: Estimate, rebased: Estimate, new: Estimate, attribution: Attribution, found: _Found
    ) -> None:
        """`rebased` is the old output on the new one's terms, which as a rule are its own."""
        row, first_line = (new.reporting_level, new.poverty_line), self._query.lines[0].amount
        for measure in self._measures:
            before, after = getattr(old, measure), getattr(new, measure)
            if before == after or (measure not in POVERTY and new.poverty_line != first_line):
                continue
            causes, remainder = dict[Cause, float](), None
            if before is not None and after is not None:
                move = abs(after - before) / scale_of(measure, before, after)
                if move <= max(self._threshold, ROUNDING):
                    found.hidden += move > ROUNDING
                    continue
                between = getattr(rebased, measure)
                between = after if between is None else between
                if between != after:
                    causes, remainder = attribution.split(row, measure, between, after)
                if between != before and self._rebasing:
                    remainder = self._rebasing.cause
                    causes[remainder] = causes.get(remainder, 0) + between - before
            found.changed.append(
                Change(
                    pip_id=new.pip_id,
                    reporting_level=new.reporting_level,
                    measure=measure,
                    old=before,
                    new=after,
                    causes=causes,
                    remainder=remainder,
                    poverty_line=new.poverty_line,
                    people=_crossing(old, new),
                    old_pip_id=old.pip_id,
                    inputs=(*(self._rebasing.inputs() if self._rebasing else ()), *attribution.inputs()),
                )
            )


def _crossing(old: Estimate, new: Estimate) -> float | None:
    population = new.population or old.population
    if old.headcount is None or new.headcount is None or population is None:
        return None
    return (new.headcount - old.headcount) * population


def _ranked(changes: list[Change]) -> list[Change]:
    """A row's changes stay together. Rows in which nobody crosses go by their largest relative move."""
    ranks: dict[tuple[str, str], tuple[int, float]] = {}
    for change in changes:
        old, new, row = change.old, change.new, (change.pip_id, change.reporting_level)
        move = 1.0 if old is None or new is None else abs(new - old) / scale_of(change.measure, old, new)
        ranks[row] = min(ranks.get(row, (0, 0.0)), (-round(abs(change.people or 0)), -move))
    return sorted(changes, key=lambda c: (ranks[c.pip_id, c.reporting_level], c.pip_id, c.reporting_level))
