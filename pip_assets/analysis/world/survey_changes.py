"""How the surveys of a country's line-up differ between two snapshots, and for which causes."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.analysis.diff.attribution import Attribution, SnapshotOutput
from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.diff.pairs import pairs
from pip_assets.analysis.diff.why import Why, why_appeared, why_disappeared
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.query import ANY_LINE, Query
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.model.errors import SurveyError


class SurveyChange(NamedTuple):
    """One reporting level of one output.

    `main_cause` accounts for a change in its presence, distribution or year. `growth` accounts for its mean.
    """

    before: SurveyMean | None
    after: SurveyMean | None
    main_cause: Cause | None = None  # None if only the PPP year differs, or nothing.
    growth: dict[Cause, float] = {}  # The mean's relative change by cause.
    rebasing: float = 1.0  # What a new PPP year multiplies the mean by.
    inputs: tuple[InputChange, ...] = ()

    @property
    def causes(self) -> set[Cause]:
        return {*self.growth, *filter(None, [self.main_cause])}

    def counterfactual(self, updated: Collection[Cause]) -> tuple[SurveyMean | None, bool]:
        """The survey with the inputs of these causes new, and whether its distribution is the new one."""
        is_new = self.main_cause in updated
        survey = self.after if is_new else self.before
        if not (survey and self.before and self.after):
            return survey, is_new
        growth = sum(part for cause, part in self.growth.items() if cause in updated)
        # Causes that offset each other can, taken singly, exceed the whole mean.
        mean = self.before.mean * max(1 + growth, 1e-3) * (self.rebasing if "ppp" in updated else 1)
        return replace(survey, mean=mean), is_new


class SurveyChanges:
    def __init__(self, old: Snapshot, new: Snapshot, ppp_years: tuple[int, int]) -> None:
        self._old, self._new, self._years = old, new, ppp_years
        self._query = Query(ppp_years[1], ANY_LINE)
        self._successors = {p.before.pip_id: p.after.pip_id for p in pairs(old, new) if p.before and p.after}

    def between(self, before: list[SurveyMean], after: list[SurveyMean]) -> Iterator[SurveyChange]:
        later = {(each.pip_id, each.level): each for each in after}
        old_ids, new_ids = ({each.pip_id for each in surveys} for surveys in (before, after))
        partners = {pip_id: pip_id for pip_id in old_ids & new_ids}
        partners |= {
            a: b for a in old_ids - new_ids if (b := self._successors.get(a)) and b in new_ids - old_ids
        }
        for each in before:
            if (partner := partners.get(each.pip_id)) is None:
                yield self._added_or_removed(each, None)
            else:
                yield self._changed(each, later.pop((partner, each.level), None), each.pip_id, partner)
        earlier = {new_id: old_id for old_id, new_id in partners.items()}
        for each in later.values():
            if each.pip_id in earlier:
                yield self._changed(None, each, earlier[each.pip_id], each.pip_id)
            else:
                yield self._added_or_removed(None, each)

    def _added_or_removed(self, before: SurveyMean | None, after: SurveyMean | None) -> SurveyChange:
        survey, (old_year, new_year) = before or after, self._years
        assert survey is not None
        if (output := (self._old if before else self._new).outputs.get(survey.pip_id)) is None:
            why = Why("decision")  # A release leaves out what it withholds.
        elif old_year != new_year and (gap := output.lacks(new_year if before else old_year)):
            why = Why("ppp", gap)
        else:
            why = (why_disappeared if before else why_appeared)(self._old, self._new, output, new_year)
        absent = why.reason or "absent"
        values = (
            ("used", absent) if before else ("not used", why.reason if why.cause == "decision" else "used")
        )
        return SurveyChange(
            before, after, why.cause, inputs=(InputChange(why.cause, survey.pip_id, *values),)
        )

    def _changed(
        self, before: SurveyMean | None, after: SurveyMean | None, old_id: str, new_id: str
    ) -> SurveyChange:
        was, now = (
            SnapshotOutput(self._old, self._old.outputs[old_id]),
            SnapshotOutput(self._new, self._new.outputs[new_id]),
        )
        is_rebased = self._years[0] != self._years[1]
        if before and after and not _floors_first(self._old):
            before = replace(before, floor_adds=after.floor_adds)  # It was not used, and may not be known.
        if before and after and not _floors_first(self._new):
            after = replace(after, floor_adds=before.floor_adds)
        if was.output == now.output and (before == after or is_rebased):
            return SurveyChange(
                before, after, rebasing=after.mean / before.mean if before and after and before.mean else 1
            )
        if (
            was.output == now.output
            and before
            and replace(before, floor_adds=0) == (after and replace(after, floor_adds=0))
        ):
            return SurveyChange(before, after, "method")  # Another floor.
        if is_rebased and was.output.lacks(self._years[1]):
            return _entirely_due_to(before, after, "ppp")
        attribution = Attribution(was, now, self._query)
        if not (before and after and before.mean):
            return _entirely_due_to(before, after, attribution.main_cause)._replace(
                inputs=attribution.inputs()
            )
        start = self._rebased_mean(was, before) if is_rebased else before.mean
        amounts = {}
        if start != after.mean:
            amounts = attribution.split((after.level, ANY_LINE[0].amount), "mean_ppp", start, after.mean)[0]
        growth = {cause: amount / start for cause, amount in amounts.items()}
        main_cause = (
            attribution.main_cause
            if attribution.has_cause or replace(before, mean=after.mean, floor_adds=after.floor_adds) != after
            else None
        )
        if main_cause == "code" and before.gdp_level + before.pce_level != after.gdp_level + after.pce_level:
            main_cause = "framework"
        inputs, years = attribution.inputs(), [each.output.values.cpi_stand_in_year for each in (was, now)]
        if years[0] != years[1]:  # The CPI row's year is also the year at which the survey is lined up.
            inputs += (
                InputChange(
                    "cpi", f"Year of the CPI row for {new_id}", before.survey_year, after.survey_year
                ),
            )
            main_cause = "cpi" if main_cause == "code" else main_cause
        return SurveyChange(before, after, main_cause, growth, start / before.mean, inputs)

    def _rebased_mean(self, was: SnapshotOutput, before: SurveyMean) -> float:
        with suppress(SurveyError):  # If the records are lost, the other causes get the whole change.
            for row in was.snapshot.estimates(was.output, self._query):
                if row.reporting_level == before.level and row.mean_ppp:
                    return row.mean_ppp
        return before.mean


def _floors_first(snapshot: Snapshot) -> bool:
    return bool(snapshot.world and snapshot.world.terms.method.floor_first)


def _entirely_due_to(before: SurveyMean | None, after: SurveyMean | None, cause: Cause) -> SurveyChange:
    growth = {cause: after.mean / before.mean - 1} if before and after and before.mean else {}
    return SurveyChange(before, after, cause, growth)
