"""Works out what each answer to a doubt would give, in figures that show no household."""

import numpy as np

from pip_assets.config.dataset import Dataset
from pip_assets.disclosure.deliveries import delivery_policy
from pip_assets.disclosure.policy import rounded
from pip_assets.estimates.distribution import Distribution
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.doubts.doubt import Doubt
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.units import about, amounts

POLICY = delivery_policy(0)


def with_outcomes(doubt: Doubt, evidence: Evidence) -> Doubt:
    """Leaves the figures out if the answers differ in a few households, whom subtracting would show."""
    tried = {at: _tried(each.dataset, evidence) for at, each in enumerate(doubt.answers) if each.dataset}
    found = {at: each for at, each in tried.items() if each is not None}
    for one in found.values():
        for other in found.values():
            if POLICY.are_too_few(evidence.count_households((one != other).any(axis=0))):
                return doubt
    words = {at: _in_words(each[0], each[1], evidence) for at, each in found.items()}
    return doubt._replace(
        answers=[a._replace(gives=words.get(at, a.gives)) for at, a in enumerate(doubt.answers)]
    )


def _tried(dataset: Dataset, evidence: Evidence) -> Floats | None:
    """Welfare and weight, both 0 in a row that cleaning would drop."""
    is_read = all(map(evidence.joined.find, (*dataset.amount_columns, *dataset.id_columns)))
    try:
        result = amounts(dataset, evidence.joined if is_read else evidence.wider, evidence.kept_sizes)
    except DeliveryError:
        return None
    both = np.stack([result.own.get("welfare_own", result.welfare), result.weight])
    return np.where(np.isfinite(both).all(axis=0) & (result.welfare >= 0) & (result.weight > 0), both, 0)


def _in_words(welfare: Floats, weight: Floats, evidence: Evidence) -> str:
    kept = weight > 0
    if evidence.count_households(kept) < POLICY.min_households:
        return ""
    households, welfare, weight = evidence.households[kept], welfare[kept], weight[kept]
    people, held = np.bincount(households, weight), np.bincount(households, np.abs(weight * welfare))
    if POLICY.is_dominant(share := max(each.max() / (each.sum() or 1) for each in (people, held))):
        return "one household outweighs all others"
    spread = Distribution(welfare, weight)
    figures = [f"mean {about(rounded(spread.mean, POLICY.step(share * abs(spread.mean))))} a year"]
    if (gini := spread.inequality().get("gini")) is not None:
        figures.append(f"Gini {rounded(gini, max(POLICY.step(share), 0.001)):g}")
    return f"{about(people.sum())} people, {', '.join(figures)}"
