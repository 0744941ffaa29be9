"""Applies the policy to a country's line-up.

The same households are measured at many lines, year after year, and so many roundings could be averaged
away. So sums of welfare come from the public bins and means, and only rates are exact.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pip_assets.disclosure.binning import Binning
from pip_assets.disclosure.bins import Binned, Bins
from pip_assets.disclosure.policy import FINE, Policy, one_digit, rounded
from pip_assets.estimates.exposure import Households
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.distributions import Key
from pip_assets.lineup.poverty import Distributions, measured
from pip_assets.lineup.results import Chosen, CountryLineup, LinedUp, Poverty, Terms

# How many times the usual step an exact gap, severity and Watts index are rounded to. The second hides a
# household's whole part of each, which in the Watts index can be several times its share of the people.
_COARSER, _A_WHOLE_PART = (10, 10, 10), (100, 100, 500)

Surveys = Sequence[tuple[Chosen, Bins]]  # Those behind a row.


class PublicLineup(NamedTuple):
    country: CountryLineup
    bins: dict[Key, Bins]


def public_lineup(
    country: CountryLineup,
    terms: Terms,
    households: Mapping[Key, Households],
    binnings: Mapping[Key, Binning],
    exact: Distributions,
) -> PublicLineup:
    """`exact` has the distributions of grouped and binned data."""
    policy, surveys = Policy(terms.min_households), country.inputs.surveys
    if not policy.is_on:
        return PublicLineup(country, {key: each.exact for key, each in binnings.items()})
    # An output's other levels would give its small or dominated one back, with the national figures.
    small = {each.pip_id for each in surveys if policy.are_too_few(each.households)}
    of_records = {(s.pip_id, s.level): s for s in surveys if s.households and s.pip_id not in small}
    dominated = {key[0] for key in of_records if policy.is_exposed(households[key])}
    bins = {key: each.coarse if key[0] in dominated else each.public for key, each in binnings.items()}

    def shown(survey: SurveyMean) -> SurveyMean:
        if (key := (survey.pip_id, survey.level)) not in of_records:
            return survey
        # What the floor adds is the shortfall of the few households below it.
        survey = replace(
            survey, mean=survey.mean + survey.floor_adds * terms.method.floor_first, floor_adds=0.0
        )
        if survey.pip_id in dominated:
            return replace(survey, mean=one_digit(survey.mean))
        return replace(
            survey, mean=rounded(survey.mean, policy.step(households[key].richest_share * survey.mean))
        )

    kept = [shown(each) for each in surveys if each.pip_id not in small]
    means = {(each.pip_id, each.level): each.mean for each in kept}
    distributions = {**exact, **{key: Binned(own) for key, own in bins.items() if key in of_records}}
    rows = measured([_with_means(row, means) for row in country.rows], distributions, terms)

    def corrected(row: LinedUp, exact: LinedUp) -> LinedUp:
        if exact.model:
            return exact
        keys = [(each.pip_id, row.level) for each in row.surveys]
        heaviest = max((households[key].heaviest_share for key in keys if key in of_records), default=0)
        surveys = [(each, bins[key]) for each, key in zip(row.surveys, keys, strict=True)]
        return Correction(surveys, heaviest, policy, terms.method.floor).of_row(row, exact)

    rows = list(map(corrected, rows, country.rows))
    return PublicLineup(replace(country, inputs=replace(country.inputs, surveys=kept), rows=rows), bins)


def has_few_on_a_side(headcount: float, surveys: Surveys, policy: Policy, floor: float) -> bool:
    """Whether too few households are below or above the line behind a rate."""
    return policy.is_on and (
        _has_few_poor(headcount, surveys, floor) or _has_few_others(headcount, surveys, policy)
    )


def _has_few_poor(headcount: float, surveys: Surveys, floor: float) -> bool:
    """They must fill a bin above the floor, since everyone knows what those at the floor have."""
    first = 0.0
    for each, bins in (pair for pair in surveys if pair[1].households is not None):
        at_floor = np.count_nonzero(bins.mean_ppp * each.predicted_mean_ppp <= floor * each.survey_mean_ppp)
        first += each.weight * bins.share[: at_floor + 1].sum()
    return bool(0 < headcount < first * (1 - 1e-9))


def _has_few_others(headcount: float, surveys: Surveys, policy: Policy) -> bool:
    last = ((own.weight, bins.share[-1], bins.households) for own, bins in surveys)
    each = sum(weight * share / counts[-1] for weight, share, counts in last if counts is not None)
    return bool(1e-9 < 1 - headcount < each * policy.min_households * (1 - 1e-9))


def _with_means(row: LinedUp, means: Mapping[Key, float]) -> LinedUp:
    """The row as its surveys' public means give it. An exact scale would show the ratio of two means."""
    own = [means[each.pip_id, row.level] for each in row.surveys]
    if all(mean == each.survey_mean_ppp for mean, each in zip(own, row.surveys, strict=True)):
        return row
    first, last = row.surveys[0], row.surveys[-1]
    if first.predicted_mean_ppp == last.predicted_mean_ppp and first.survey_mean_ppp != last.survey_mean_ppp:
        way = (first.predicted_mean_ppp - first.survey_mean_ppp) / (
            last.survey_mean_ppp - first.survey_mean_ppp
        )
        predicted = [own[0] + way * (own[-1] - own[0])] * 2
    else:
        predicted = [
            m * (s.predicted_mean_ppp / s.survey_mean_ppp) for m, s in zip(own, row.surveys, strict=True)
        ]
    surveys = tuple(
        replace(each, survey_mean_ppp=mean, predicted_mean_ppp=later)
        for each, mean, later in zip(row.surveys, own, predicted, strict=True)
    )
    return replace(row, surveys=surveys, mean_ppp=sum(s.weight * s.predicted_mean_ppp for s in surveys))


class Correction(NamedTuple):
    """Keeps a figure measured on the bins. Where they miss by much, it gives the exact one, coarsely."""

    surveys: Surveys
    heaviest: float  # The largest share of a survey's people that one household has.
    policy: Policy
    floor: float

    def of_row(self, row: LinedUp, exact: LinedUp) -> LinedUp:
        return replace(
            row,
            poverty=tuple(map(self.poverty, row.poverty, exact.poverty)),
            prosperity_gap=self.prosperity_gap(row.prosperity_gap, exact.prosperity_gap),
            societal_line=self.of_median(row.societal_line, exact.societal_line),
            societal_headcount=exact.societal_headcount,
        )

    def poverty(self, binned: Poverty, true: Poverty) -> Poverty:
        rate, gaps = true.headcount, list(binned[1:])
        # With the mean, any exact gap would give the welfare of a few households above the line.
        if not _has_few_others(rate, self.surveys, self.policy):
            is_exposed = self.policy.is_dominant(self.heaviest) or _has_few_poor(
                rate, self.surveys, self.floor
            )
            parts = (self.heaviest * n for n in (_A_WHOLE_PART if is_exposed else _COARSER))
            gaps = list(map(self._near, gaps, true[1:], parts))
        gap, severity, watts = gaps
        return Poverty(rate, min(gap, rate), min(severity, rate), watts if rate else 0.0)

    def prosperity_gap(self, binned: float | None, true: float | None) -> float | None:
        return true and self._near(binned or 0, true, self.heaviest * _A_WHOLE_PART[0])

    def of_median(self, binned: float | None, true: float | None) -> float | None:
        """For a figure that moves with the median, which is one household's welfare."""
        return true and self._near(binned or 0, true, abs(true) * _COARSER[0] * bool(self.heaviest))

    def _near(self, binned: float, true: float, part: float) -> float:
        step = self.policy.step(part, FINE)
        return binned if abs(binned - true) <= step / 2 else rounded(true, step)
