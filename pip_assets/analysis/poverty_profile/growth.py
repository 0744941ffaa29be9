"""Real growth since an earlier survey, or the reason why it cannot be given."""

from pip_assets.analysis.poverty_profile.choice import survey_name
from pip_assets.analysis.poverty_profile.contents import Growth
from pip_assets.analysis.poverty_profile.curves import Draw, growth_incidence
from pip_assets.analysis.poverty_profile.draws import NO_CURVE, draws_of
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.measure import measured_columns, sample_of
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Line, Query


def growth_since(
    snapshot: Snapshot,
    earlier: Provenance | None,
    output: Provenance,
    query: Query,
    price_ratio: float | None,
    policy: Policy,
) -> Growth | str:
    """`price_ratio` takes the place of PPP prices: the later survey's prices over the earlier one's."""
    if earlier is None:
        return "There is no earlier comparable survey. `--against` names another."
    # With a line in local currency, an output that has no prices can still be read.
    query = Query(query.ppp_year, (Line(1.0, "lcu_per_year"),), query.floor)
    sides = []
    for each, factor in ((earlier, price_ratio), (output, 1.0)):
        sample = sample_of(snapshot.records(each, measured_columns(each, query)), each, query)
        if price_ratio is None and not sample.has_dollars:
            return (
                f"{each.pip_id} has no {query.ppp_year} PPP prices, so a comparison of {output.pip_id} with "
                f"{earlier.pip_id} would count inflation as growth. Give the later survey's prices over the "
                "earlier one's, as in `--price-ratio 1.25`, or add CPI and PPP tables."
            )
        if not (draws := draws_of(sample, query.floor)):
            return NO_CURVE.format(each.pip_id)
        sides.append(
            [
                Draw(
                    d.welfare_lcu * factor if price_ratio and factor else d.welfare_ppp,
                    d.weight,
                    d.households,
                )
                for d in draws
            ]
        )
    years = output.framework.survey_year - earlier.framework.survey_year
    if (found := growth_incidence(sides[0], sides[1], years, policy)) is None:
        return f"This survey or {earlier.pip_id} has too few households, or no welfare."
    return Growth(earlier.pip_id, years, price_ratio, *found, survey_name(earlier))
