"""Compares the figures of two sides, and gives each change its causes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pip_assets.engine.basis import Basis, Slot, preferred
from pip_assets.engine.estimating import Estimator, Progress, finding_of, in_parallel
from pip_assets.engine.sides import Side
from pip_assets.estimates.question import MEASURES, POVERTY, Estimate
from pip_assets.model.errors import SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import did_you_mean
from pip_assets.review.attribution import ROUNDING, Attribution, Held, Rows, by_level_and_line, scale_of
from pip_assets.review.changes import HEADLINE_MEASURES, Cause, Change, Diff, Entry
from pip_assets.review.rebasing import Rebasing


@dataclass
class _Found:
    added: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    hidden: int = 0


def diff(
    old: Side,
    new: Side,
    estimator: Estimator,
    *,
    threshold: float = 1e-6,
    measures: Sequence[str] = HEADLINE_MEASURES,
    countries: Sequence[str] | None = None,
    progress: Progress | None = None,
    as_published: bool = True,
) -> Diff:
    """Follows each survey's preferred output, and opens no output whose inputs are the same on both sides.

    `as_published` starts from an old release's own figures, even in another PPP round.
    It writes nothing. To keep the figures that it computes, call it within `estimator.saving()`.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise UsageError("--threshold should be a number, 0 or more.")
    for name in measures:
        if name not in MEASURES:
            raise UsageError(f"{name} is not a measure.{did_you_mean(name, MEASURES)} `estimates` has them.")
    rebasing = Rebasing.of(old, estimator.question) if as_published else None
    comparison = _Comparison(old, new, estimator, threshold, measures, countries, rebasing)
    found = list(in_parallel(comparison.of, comparison.slots, progress))
    return Diff(
        old=old.name,
        new=new.name,
        ppp_year=estimator.question.ppp_year,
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
        old: Side,
        new: Side,
        estimator: Estimator,
        threshold: float,
        measures: Sequence[str],
        countries: Sequence[str] | None,
        rebasing: Rebasing | None,
    ) -> None:
        self._old, self._new, self._estimator = old, new, estimator
        self._threshold, self._measures, self._countries = threshold, measures, countries
        self._question, self._rebasing = estimator.question, rebasing
        self._before, self._after = (preferred(filter(self._is_asked, s.bases.values())) for s in (old, new))
        same_rules = old.estimates_code == new.estimates_code and not rebasing
        self.slots = [
            slot
            for slot in sorted({*self._before, *self._after})
            if not same_rules or self._before.get(slot) != self._after.get(slot)
        ]

    def of(self, slot: Slot) -> _Found:
        found, before, after = _Found(), self._before.get(slot), self._after.get(slot)
        attribution = None
        if before and after and not self._gap(before) and not self._gap(after):
            attribution = Attribution(Held(self._old, before), Held(self._new, after), self._question)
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
        for pip_id, basis in self._old.bases.items():
            if pip_id in self._new.bases or not self._is_asked(basis):
                continue
            if basis.slot in self._after or self._before[basis.slot] is not basis:
                message = f"{pip_id} is not in {self._new.name}. {self._new.absent.get(pip_id, '')}"
                yield Finding("warning", "output_gone", message.strip(), key=pip_id)

    def _is_asked(self, basis: Basis) -> bool:
        return self._countries is None or basis.survey.country_code in self._countries

    def _gap(self, basis: Basis) -> str | None:
        """Why an output that was built has no figures in the PPP year."""
        try:
            basis.ppp_version(self._question.ppp_year)
        except SurveyError as error:
            return str(error)
        return None

    def _rows(self, side: Side, basis: Basis | None, found: _Found) -> Rows:
        try:
            return (
                by_level_and_line(self._estimator.rows(side, basis)) if basis and not self._gap(basis) else {}
            )
        except SurveyError as error:
            assert basis is not None
            message = (
                f"{basis.pip_id} was not compared, as its records in {side.name} cannot be read: {error}"
            )
            found.findings.append(finding_of(SurveyError(message, error.error_type), basis))
            return {}

    def _entries(self, rows: Rows, others: Rows, other: Side, counterpart: Basis | None) -> Iterator[Entry]:
        for (level, line), row in rows.items():
            if (level, line) not in others and line == self._question.lines[0].amount:
                reason = other.absent.get(row.pip_id)
                if counterpart:
                    reason = self._gap(counterpart) or f"It has other reporting levels in {other.name}."
                figures = {name: getattr(row, name) for name in self._measures}
                yield Entry(pip_id=row.pip_id, reporting_level=level, reason=reason, figures=figures)

    def _compare(
        self, old: Estimate, rebased: Estimate, new: Estimate, attribution: Attribution, found: _Found
    ) -> None:
        """`rebased` is the old output on the new one's terms, which as a rule are its own."""
        row, first_line = (new.reporting_level, new.poverty_line), self._question.lines[0].amount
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
