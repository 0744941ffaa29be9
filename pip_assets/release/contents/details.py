"""Takes an output's bins, further measures and percentiles from its records."""

from collections import defaultdict
from typing import NamedTuple

from pip_assets.disclosure.binning import Binning, bins_of_curve, bins_of_records
from pip_assets.disclosure.policy import Policy
from pip_assets.disclosure.survey_year import Details, exact_and_public_details
from pip_assets.estimates.measure import measured_columns, sample_of
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.quantiles import quantiles_of
from pip_assets.estimates.query import Estimate
from pip_assets.lineup.distributions import distributions_in
from pip_assets.model.columns import Columns
from pip_assets.release.gates.candidate import Candidate


class Described(NamedTuple):
    binnings: dict[str, Binning]  # By level.
    exact: Details
    public: Details


class Describer:
    def __init__(self, candidate: Candidate) -> None:
        self._query, world = candidate.query, candidate.snapshot.world
        self._policy = Policy(min_households(candidate))
        # The line-up scales the bins, so they have only the floor that it applies before that.
        self._floor = world.terms.method.first_floor if world else self._query.floor
        self._exact, self._public = (defaultdict[str, list[Estimate]](list) for _ in range(2))
        for exact, public in zip(candidate.estimates.rows, candidate.published, strict=True):
            self._exact[exact.pip_id].append(exact)
            self._public[public.pip_id].append(public)

    def describe(self, records: Columns, output: Provenance) -> Described | None:
        """None for an output without estimates."""
        pip_id, query, is_grouped = output.pip_id, self._query, output.survey.is_grouped
        if pip_id not in self._exact:
            return None
        names = [name for name in measured_columns(output, query) if name != "pop_fact"]
        sample = sample_of(records.select(names), output, query)
        sample = sample._replace(welfare_lcu=sample.welfare_ppp)  # Which frees it.
        found = distributions_in(quantiles_of(sample, output)[1], {pip_id} if is_grouped else set())
        distributions = {level: each for (_, level), each in found.items()}
        if is_grouped:
            binnings = {level: Binning(*[bins_of_curve(each)] * 3) for level, each in distributions.items()}
        else:
            areas = sample.split(sample.areas if output.framework.pop_data_level == "area" else None)
            binnings = {
                area or "national": bins_of_records(own, self._policy, self._floor) for area, own in areas
            }
        both = self._exact[pip_id], self._public[pip_id]
        return Described(
            binnings,
            *exact_and_public_details(*both, distributions, binnings, query, self._policy, self._floor),
        )


def min_households(candidate: Candidate) -> int:
    """Totals that are stale may have been built with a higher minimum than the settings now have."""
    world = candidate.snapshot.world
    return world.terms.min_households if world else candidate.query.min_households
