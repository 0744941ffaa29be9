"""Whether a change between two surveys is larger than its sampling error."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Change, Diff, SampledChange
from pip_assets.analysis.parallel import in_parallel
from pip_assets.analysis.series import surveys_before
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, EstimateWithErrors, Query
from pip_assets.model.errors import SurveyError

MEASURES = ("headcount", "mean_ppp", "gini")


def with_sampling_errors(diff: Diff, new: Snapshot, query: Query) -> Diff:
    revised = dict[str, list[Change]]()
    for change in diff.changed:
        is_compared = change.measure in MEASURES and change.poverty_line == query.lines[0].amount
        if is_compared and change.causes.get("survey"):
            revised.setdefault(change.pip_id, []).append(change)
    of_revisions = in_parallel(
        lambda own: list(_of_revision(new, own, query)), list(revised.values()), None, new.at_once
    )
    added = latest_pairs(new, {entry.pip_id for entry in diff.added})
    return replace(diff, sampling=[*between(new, added, query), *(c for own in of_revisions for c in own)])


def latest_pairs(snapshot: Snapshot, pip_ids: Iterable[str]) -> list[tuple[Provenance, Provenance]]:
    """Each country's latest of these outputs that follows a comparable survey, after that survey."""
    if not (wanted := set(pip_ids)):
        return []
    pairs = [pair for pair in surveys_before(snapshot) if pair[1].pip_id in wanted]
    pairs = [pair for pair in pairs if all(output.has_households for output in pair)]
    pairs.sort(key=lambda pair: (pair[1].framework.survey_year, pair[1].framework.welfare_type != "income"))
    return list({pair[1].survey.country_code: pair for pair in pairs}.values())


def between(
    snapshot: Snapshot, pairs: list[tuple[Provenance, Provenance]], query: Query
) -> list[SampledChange]:
    """The two samples are taken as independent, which overstates the error if they share units."""

    def of_pair(pair: tuple[Provenance, Provenance]) -> list[SampledChange]:
        before, after = (_with_errors(snapshot, output, query) for output in pair)
        level = next((level for level in after if level in before), None)
        return list(compared(before[level], after[level])) if level else []

    return [change for own in in_parallel(of_pair, pairs, None, snapshot.at_once) for change in own]


def compared(old: EstimateWithErrors, new: EstimateWithErrors) -> Iterator[SampledChange]:
    for measure in MEASURES:
        errors = getattr(old, f"{measure}_se"), getattr(new, f"{measure}_se")
        if all(each := (getattr(old, f"{measure}_df"), getattr(new, f"{measure}_df"))):
            # Degrees add up, as for one design with the strata of both. An imputed figure's are no count
            # of units, and may be very few, so those are joined by Welch's rule.
            error, spread = math.hypot(*errors), sum(e**4 / own for e, own in zip(errors, each, strict=True))
            degrees = error**4 / spread if spread and any(own % 1 for own in each) else sum(each)
            yield _judged(old, new, measure, getattr(old, measure), error, degrees)


def _of_revision(snapshot: Snapshot, changes: list[Change], query: Query) -> Iterator[SampledChange]:
    rows = _with_errors(snapshot, snapshot.outputs[changes[0].pip_id], query)
    for change in changes:
        row = rows.get(change.reporting_level)
        if row and change.old is not None and (degrees := getattr(row, f"{change.measure}_df")):
            error = getattr(row, f"{change.measure}_se")
            found = _judged(row, row, change.measure, change.old, error, degrees)
            yield replace(found, old_pip_id=change.old_pip_id, is_revision=True)


def _with_errors(snapshot: Snapshot, output: Provenance, query: Query) -> dict[str, EstimateWithErrors]:
    """By level, the widest first, at the first line. Empty without records, or with too few households."""
    with suppress(SurveyError):
        if output.has_households:
            rows = snapshot.estimates(output, replace(query, lines=query.lines[:1], se=True))
            shown = (row for row in rows if not Policy(query.min_households).are_too_few(row.households))
            return {row.reporting_level: row for row in shown if isinstance(row, EstimateWithErrors)}
    return {}


def _judged(
    before: Estimate, after: EstimateWithErrors, measure: str, old: float, error: float, degrees: float
) -> SampledChange:
    from pip_assets.estimates.intervals import student_t

    new, margin = getattr(after, measure), student_t(degrees) * error
    return SampledChange(
        pip_id=after.pip_id,
        old_pip_id=before.pip_id,
        reporting_level=after.reporting_level,
        reporting_year=after.reporting_year,
        old_reporting_year=before.reporting_year,
        is_revision=False,
        measure=measure,
        poverty_line=after.poverty_line,
        old=old,
        new=new,
        se=error,
        margin=margin,
        exceeds_sampling_error=abs(new - old) > margin,
        design=after.design or "",
    )
