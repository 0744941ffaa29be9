"""Compares the figures of two snapshots, and gives each change its causes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from pip_assets.analysis.countries import countries_in
from pip_assets.analysis.diff.attribution import (
    ROUNDING,
    Attribution,
    Rows,
    SnapshotOutput,
    by_level_and_line,
    scale_of,
)
from pip_assets.analysis.diff.changes import HEADLINE_MEASURES, Cause, Change, Diff, Entry, Rename
from pip_assets.analysis.diff.decided import decision_behind
from pip_assets.analysis.diff.growth import growth_parts
from pip_assets.analysis.diff.narrowing import narrowed
from pip_assets.analysis.diff.pairs import Pair, pairs
from pip_assets.analysis.diff.rebasing import Rebasing
from pip_assets.analysis.diff.sampling import with_sampling_errors
from pip_assets.analysis.diff.summary import summarize
from pip_assets.analysis.diff.why import Why, causes_between, why_appeared, why_disappeared, why_no_figures
from pip_assets.analysis.estimates import finding_of
from pip_assets.analysis.filters import Years, year_spans
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.analysis.world.stale import at_last_totals
from pip_assets.analysis.world.stored import blocking_surveys
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import MEASURES, POVERTY, Estimate, Query
from pip_assets.model.errors import NotBuiltError, SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import did_you_mean
from pip_assets.steps.failed_surveys import why_waiting

_NO_TOTALS, _STALE, _EARLIER = "totals_not_compared", "stale_totals", "earlier_totals"
# The findings without which the rest of a diff would be misread.
ABOUT_TOTALS = (_NO_TOTALS, _STALE, _EARLIER, "years_not_compared")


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
    years: Years = None,
    progress: Progress | None = None,
    as_published: bool = True,
    every_total: bool = False,
) -> Diff:
    """Follows each survey's preferred output, and opens none whose inputs are the same in both.

    `as_published` starts from an old release's own figures, even in another PPP round. `every_total` keeps
    the totals that did not move.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
        raise UsageError("--threshold should be a number, 0 or more.")
    for name in measures:
        if name not in MEASURES:
            raise UsageError(f"{name} is not a measure.{did_you_mean(name, MEASURES)} `estimates` has them.")
    rebasing = Rebasing.of(old, query) if as_published else None
    spans = None if years is None else year_spans(years)

    def is_asked(output: Provenance | None) -> bool:
        return (
            output is not None
            and (countries is None or output.survey.country_code in countries)
            and (spans is None or any(output.framework.reporting_year in span for span in spans))
        )

    comparison = _Comparison(old, new, query, threshold, measures, rebasing)
    asked = [pair for pair in pairs(old, new) if any(map(is_asked, pair))]
    differing = list(filter(comparison.differs, asked))
    found = list(in_parallel(comparison.of, differing, progress, min(old.at_once, new.at_once)))
    result = Diff(
        old=old.name,
        new=new.name,
        ppp_year=query.ppp_year,
        threshold=threshold,
        countries=None if countries is None else tuple(countries),
        added=[entry for each in found for entry in each.added],
        removed=[entry for each in found for entry in each.removed],
        changed=_ranked([change for each in found for change in each.changed]),
        hidden=sum(each.hidden for each in found),
        findings=[
            *(finding for each in found for finding in each.findings),
            *_lesser_losses(old, new, asked),
        ],
        renamed=list(_renamed(new, asked)),
    )
    counted = {
        (output.pip_id, output.levels[0])
        for pair in differing
        for snapshot, output in zip((old, new), pair, strict=True)
        if output and output.pip_id not in snapshot.withheld
    }
    result = replace(
        result, summary=summarize(result, query.lines[0].amount, "headcount" in measures, counted)
    )
    result = _with_totals(with_sampling_errors(result, new, query), old, new, query, years, every_total)
    return result if countries is None else narrowed(result, countries_in((old, new)))


def _with_totals(
    result: Diff, old: Snapshot, new: Snapshot, query: Query, years: Years, every_total: bool
) -> Diff:
    if not (old.world or new.world or (isinstance(new, StoreSnapshot) and new.project.has_country_list())):
        return result
    if (
        new.world
        and isinstance(new, StoreSnapshot)
        and new.name == CURRENT
        and (failed := blocking_surveys(new))
    ):
        message = f"The totals in {new.name} are those of an earlier run. {why_waiting(failed)}"
        result = replace(result, findings=[*result.findings, Finding("warning", _STALE, message)])
    if new.world and not old.world and isinstance(old, StoreSnapshot):
        with suppress(NotBuiltError):  # That version of the manifest is lost.
            if then := at_last_totals(old):
                message = f"The old totals are the last whole totals before {old.name}, which has none."
                result = replace(result, findings=[*result.findings, Finding("note", _EARLIER, message)])
                old = then
    if not (old.world and new.world):
        finding = Finding(
            "note" if new.world else "warning", _NO_TOTALS, (old if new.world else new).why_no_world()
        )
    elif not (old.is_exact and new.is_exact):
        why = f"{(new if old.is_exact else old).name} has only rounded figures without its microdata folder."
        finding = Finding("warning", _NO_TOTALS, why)
    elif new.world.terms.ppp_year != query.ppp_year:
        finding = Finding("note", _NO_TOTALS, f"They are in {new.world.terms.ppp_year} PPPs.")
    else:
        from pip_assets.analysis.world.compare import with_totals

        try:
            return with_totals(result, old, new, query, years, every_total)
        except SurveyError as error:
            finding = Finding("error", _NO_TOTALS, str(error))
    finding = replace(finding, message=f"Totals are not compared. {finding.message}")
    return replace(result, findings=[*result.findings, finding])


def _renamed(new: Snapshot, asked: list[Pair]) -> Iterator[Rename]:
    for before, after in (pair for pair in asked if pair.is_rename):
        assert before and after
        yield Rename(
            old_pip_id=before.pip_id,
            pip_id=after.pip_id,
            reporting_year=after.framework.reporting_year,
            withheld=after.pip_id in new.withheld,
        )


def _lesser_losses(old: Snapshot, new: Snapshot, asked: list[Pair]) -> Iterator[Finding]:
    """Outputs that are gone, though `removed` does not show them since they were not the one followed."""
    followed = {pair.before.slot: pair for pair in asked if pair.before}
    kept = {(output.slot, output.survey.module) for output in new.outputs.values()}
    for pip_id, output in old.outputs.items():
        if pip_id in new.outputs or output.slot not in followed:
            continue
        before, after = followed[output.slot]
        if (after.slot, output.survey.module) not in kept if after else before is not output:
            message = f"{pip_id} is not in {new.name}. {new.absent.get(pip_id, '')}"
            yield Finding("warning", "output_gone", message.strip(), key=pip_id)


class _Comparison:
    def __init__(
        self,
        old: Snapshot,
        new: Snapshot,
        query: Query,
        threshold: float,
        measures: Sequence[str],
        rebasing: Rebasing | None,
    ) -> None:
        self._old, self._new = old, new
        self._threshold, self._measures = threshold, measures
        self._query, self._rebasing = query, rebasing

    def differs(self, pair: Pair) -> bool:
        before, after = pair
        if self._rebasing or before is None or after is None or before != after:
            return True
        return self._old.estimates_code(before) != self._new.estimates_code(after)

    def of(self, pair: Pair) -> _Found:
        found, (before, after) = _Found(), pair
        attribution = None
        if before and after and not self._gap(before) and not self._gap(after):
            attribution = Attribution(
                SnapshotOutput(self._old, before), SnapshotOutput(self._new, after), self._query
            )
            if not (attribution.has_cause or self._rebasing or before.levels != after.levels):
                return found
        old, new = self._rows(self._old, before, found), self._rows(self._new, after, found)
        if found.findings:
            return found
        found.removed += self._entries(old, new, pair, is_added=False)
        found.added += self._entries(new, old, pair, is_added=True)
        if not (before and after and attribution):
            return found
        published, old_query = old, self._query
        if self._rebasing:
            with suppress(SurveyError):  # It had no figures in that round.
                published, old_query = old | self._rebasing.rows(before), self._rebasing.published
        for row in (row for row in new if row in old):
            self._compare(published[row], old[row], new[row], attribution, found)
        moved = {
            at: (published[c.reporting_level, c.poverty_line], new[c.reporting_level, c.poverty_line])
            for at, c in enumerate(found.changed)
            if c.measure == "headcount" and c.causes
        }
        ends = SnapshotOutput(self._old, before), SnapshotOutput(self._new, after)
        parts = growth_parts(*ends, (old_query, self._query), list(moved.values()))
        for at, growth in zip(moved, parts, strict=True):
            change = found.changed[at]
            if growth is not None and change.old is not None and change.new is not None:
                rest = change.new - change.old - growth
                found.changed[at] = replace(change, growth=growth, redistribution=rest)
        return found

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

    def _entries(self, rows: Rows, others: Rows, pair: Pair, is_added: bool) -> Iterator[Entry]:
        for (level, line), row in rows.items():
            if (level, line) not in others and line == self._query.lines[0].amount:
                cause, reason = self._why(pair, is_added)
                is_counted = row.headcount is not None and row.population is not None
                yield Entry(
                    pip_id=row.pip_id,
                    reporting_level=level,
                    reason=reason,
                    figures={name: getattr(row, name) for name in self._measures},
                    cause=cause,
                    decision=reason if cause == "decision" else None,
                    reporting_year=row.reporting_year,
                    withheld=row.pip_id in self._new.withheld
                    or (not is_added and row.pip_id in self._old.withheld),
                    poor=(row.headcount or 0) * (row.population or 0) if is_counted else None,
                )

    def _why(self, pair: Pair, is_added: bool) -> Why:
        (before, after), year = pair, self._query.ppp_year
        if before and after:
            other, counterpart = (self._old, before) if is_added else (self._new, after)
            if why := why_no_figures(counterpart, year):
                return why
            cause = causes_between(self._old, self._new, before, after, year).main_cause
            decision = decision_behind(self._old, self._new, before, after) if cause == "decision" else None
            return Why(cause, decision or f"It has other reporting levels in {other.name}.")
        output = before or after
        assert output is not None
        return (why_appeared if is_added else why_disappeared)(self._old, self._new, output, year)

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
                    reporting_year=new.reporting_year,
                    withheld=new.pip_id in self._new.withheld,
                    decision=attribution.decision if "decision" in causes else None,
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
