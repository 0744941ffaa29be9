"""Applies the policy to a country's line-up.

The same households are measured at many lines, year after year, and so many roundings could be averaged
away. So every sum of welfare is computed again from the public bins and means, and only rates are exact.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.disclosure.binning import one_bin
from pip_assets.disclosure.bins import Binned, Bins
from pip_assets.disclosure.policy import Policy, rounded
from pip_assets.estimates.exposure import Households
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.distributions import Key
from pip_assets.lineup.poverty import Distributions, measured
from pip_assets.lineup.results import CountryLineup, LinedUp, Poverty, Terms


class PublicLineup(NamedTuple):
    country: CountryLineup
    bins: dict[Key, Bins]


def public_lineup(
    country: CountryLineup,
    terms: Terms,
    households: Mapping[Key, Households],
    bins: Mapping[Key, Bins],
    exact: Distributions,
) -> PublicLineup:
    """`bins` are the rounded ones of its surveys. `exact` has those of grouped and binned data."""
    policy, surveys = Policy(terms.min_households), country.inputs.surveys
    if not policy.is_on:
        return PublicLineup(country, dict(bins))
    # An output's other levels would give its small or dominated one back, with the national figures.
    small = {each.pip_id for each in surveys if policy.are_too_few(each.households)}
    of_records = {(s.pip_id, s.level): s for s in surveys if s.households and s.pip_id not in small}
    dominated = {key[0] for key in of_records if policy.is_exposed(households[key])}

    def shown(survey: SurveyMean) -> SurveyMean:
        if (key := (survey.pip_id, survey.level)) not in of_records:
            return survey
        if survey.pip_id in dominated:
            return replace(survey, mean=float(f"{survey.mean:.1g}"))
        return replace(
            survey, mean=rounded(survey.mean, policy.step(households[key].richest_share * survey.mean))
        )

    kept = [shown(each) for each in surveys if each.pip_id not in small]
    means = {(each.pip_id, each.level): each.mean for each in kept}
    bins = {key: one_bin(own, means[key]) if key[0] in dominated else own for key, own in bins.items()}
    distributions = {**exact, **{key: Binned(own) for key, own in bins.items() if key in of_records}}
    rows = measured([_with_means(row, means) for row in country.rows], distributions, terms)
    rows = [_with_rates(row, own) for row, own in zip(rows, country.rows, strict=True)]
    return PublicLineup(replace(country, inputs=replace(country.inputs, surveys=kept), rows=rows), bins)


def has_too_few_poor(headcount: float, surveys: Sequence[tuple[float, Bins]]) -> bool:
    """Whether the poor do not fill the first bin of the surveys behind a rate, each with its weight."""
    first = sum(weight * bins.share[0] for weight, bins in surveys if bins.households is not None)
    return bool(0 < headcount < first * (1 - 1e-9))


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


def _with_rates(row: LinedUp, exact: LinedUp) -> LinedUp:
    """A rate counts people and sums no welfare. No gap can exceed it."""
    poverty = tuple(
        Poverty(rate, min(own.poverty_gap, rate), min(own.poverty_severity, rate), own.watts if rate else 0.0)
        for own, (rate, *_) in zip(row.poverty, exact.poverty, strict=True)
    )
    return replace(row, poverty=poverty, societal_headcount=exact.societal_headcount)
