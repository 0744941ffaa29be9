"""Applies the policy to an output's bins, further measures and percentiles."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pip_assets.disclosure.binning import Binning
from pip_assets.disclosure.bins import Binned, Bins
from pip_assets.disclosure.lineup import Correction, has_few_on_a_side
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.query import Estimate, Query
from pip_assets.lineup.distributions import Quantiles
from pip_assets.lineup.results import Chosen, Poverty
from pip_assets.lineup.survey_year import Level, Measures, Percentiles, shares_in

_MEDIAN_ERROR = 0.0125  # The most that rounding moves a median by, as a share of it.


class Details(NamedTuple):
    """What a release says of an output besides its estimates, by level."""

    bins: dict[str, Bins]  # A national level that pools areas has none of its own.
    measures: dict[tuple[str, float], Measures]  # And by line.
    percentiles: dict[str, Percentiles]


def exact_and_public_details(
    rows: Sequence[Estimate],
    published: Sequence[Estimate],
    distributions: Mapping[str, Quantiles],
    binnings: Mapping[str, Binning],
    query: Query,
    policy: Policy,
    bins_floor: float,
) -> tuple[Details, Details]:
    """Of one output. As in the line-up, rates are exact and sums of welfare come from the public bins."""
    year, first = query.ppp_year, {row.reporting_level: row for row in rows}
    people = {level: first[level].population for level in distributions}
    shares = {level: shares_in(level, people) for level in first}

    def levels(of: Mapping[str, Quantiles]) -> dict[str, Level]:
        return {
            level: Level({of[name]: share for name, share in own.items()}, query.floor)
            for level, own in shares.items()
        }

    widest, exact_levels = "national" if "national" in first else next(iter(first)), levels(distributions)
    exact = {
        (row.reporting_level, row.poverty_line): exact_levels[row.reporting_level].measures(
            row, row.median_ppp, first[widest].median_ppp, year
        )
        for row in rows
    }
    # An output's other levels would give its small or dominated one back, with the national figures.
    households = {level: row.exposure.everyone for level, row in first.items() if row.exposure}
    is_small = any(policy.are_too_few(row.households) for row in rows)
    is_dominated = any(policy.is_exposed(households[name]) for name in binnings if name in households)
    binnings = {} if is_small else binnings
    inside = Details({level: each.exact for level, each in binnings.items()}, exact, {})
    if not (policy.is_on and households):
        sliced = {
            name: level.percentiles(first[name].mean_ppp)
            for name, level in exact_levels.items()
            if first[name].decile1 is not None
        }
        return inside, inside._replace(percentiles=sliced)

    bins = {level: each.coarse if is_dominated else each.public for level, each in binnings.items()}
    binned = {} if is_small or is_dominated else levels({name: Binned(own) for name, own in bins.items()})
    medians = {row.reporting_level: row.median_ppp for row in published}

    def shown(row: Estimate) -> Measures:
        name, true = row.reporting_level, exact[row.reporting_level, row.poverty_line]
        if row.headcount is None:
            return Measures()
        rates = Measures(
            societal_headcount=true.societal_headcount, half_median_headcount=true.half_median_headcount
        )
        if row.mean_ppp is None or not binned:
            return rates
        level, parts = binned[name], shares[name]
        # The bins can give the median more finely than its rounding does, but they miss it at a heap.
        stated = row.median_ppp or 0
        median = min(max(level.median, stated * (1 - _MEDIAN_ERROR)), stated * (1 + _MEDIAN_ERROR))
        found = level.measures(row, median, medians[widest], year)
        surveys = [(Chosen(row.pip_id, row.survey_year, share, 1, 1), bins[n]) for n, share in parts.items()]
        correction = Correction(
            surveys, max(households[n].heaviest_share for n in parts), policy, query.floor
        )
        poverty = (Poverty(row.headcount, 0, 0, each.watts or 0) for each in (found, true))
        is_thin = row.poverty_gap is None or has_few_on_a_side(row.headcount, surveys, policy, query.floor)
        return rates._replace(
            watts=None if is_thin else correction.poverty(*poverty).watts,
            polarization=correction.of_median(found.polarization, true.polarization),
            societal_line=found.societal_line,
            prosperity_gap=correction.prosperity_gap(found.prosperity_gap, true.prosperity_gap),
        )

    # Bins that have a floor, where the estimates have none, would contradict the deciles.
    lowest = min(float(each.points()[0][0]) for each in distributions.values())
    is_raised = max(lowest, query.floor) < bins_floor
    sliced_levels = {row.reporting_level for row in published if row.decile1 is not None and not is_raised}
    return inside, Details(
        bins,
        {(row.reporting_level, row.poverty_line): shown(row) for row in published},
        {name: level.percentiles() for name, level in binned.items() if name in sliced_levels},
    )
