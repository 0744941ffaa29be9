"""Compares a file's weights with the population, and with what cleaning kept."""

import math
from collections.abc import Iterator

from pip_assets.config.figures import Plausibility
from pip_assets.model.findings import Finding
from pip_assets.quality.plausibility.subject import Subject, times
from pip_assets.stages.deflators import level_of

_HOUSEHOLD_SIZES = (1.8, 9.5)
_SIZE_TOLERANCE = 1.7  # hsize overstates the mean household when a file has a row for each person.
_LEAST_SIZE = 1.5
_SLIPS = (10, 100, 1000, 10**4, 10**5, 10**6)


def weight_findings(subject: Subject, limits: Plausibility) -> Iterator[Finding]:
    dropped = math.fsum(drop.weight_share for drop in subject.facts.dropped)
    if dropped > limits.max_dropped_weight:
        reasons = (f"{d.weight_share:.1%} for {d.reason}" for d in subject.facts.dropped if d.weight_share)
        yield subject.warning(
            "weight_dropped",
            f"cleaning dropped {dropped:.1%} of the weight ({', '.join(reasons)}). The likely cause is "
            "non-response, a failed merge or a code for missing values. Check who was left out.",
        )
    if (population := _population(subject)) and dropped < 1:
        yield from _against_population(subject, population * (1 - dropped), 1 - dropped, limits)


def _population(subject: Subject) -> float | None:
    """The population of the area that the survey covers. None if the weights need not add up to it."""
    coverage = subject.framework.coverage
    if subject.survey.is_grouped or coverage == "partial" or subject.facts.weight_source == "1/rows":
        return None
    by_level = {level_of(key): people for key, people in subject.values.pop.items()}
    return by_level.get(subject.level if coverage == "national" else coverage)


def _against_population(
    subject: Subject, kept: float, share: float, limits: Plausibility
) -> Iterator[Finding]:
    total, persons = subject.clean_summary.weight, subject.clean_summary.persons
    ratio = kept / total
    if _is_near(ratio, 1, 1 + limits.max_weight_gap):
        return
    seen = (
        f"the weights add up to {total / share:,.0f}, which is {times(max(ratio, 1 / ratio))} times "
        f"{'below' if ratio > 1 else 'above'} the population of {kept / share:,.0f}."
    )
    is_household_size = _HOUSEHOLD_SIZES[0] <= ratio <= _HOUSEHOLD_SIZES[1]
    if persons:  # Where most live alone, weights of households and of persons are much the same.
        is_household_size = _is_near(persons, kept, _SIZE_TOLERANCE) and persons > _LEAST_SIZE * total
    if ratio > 1 and is_household_size:
        likely = "They look like household weights. If each row is a household, multiply them by its size."
        yield subject.warning("household_weights", f"{seen} {likely}")
    else:
        likely = f"The likely cause is {_cause(subject, ratio)}. Check the weights and the population table."
        yield subject.warning("weights_miss_population", f"{seen} {likely}")


def _cause(subject: Subject, ratio: float) -> str:
    total, persons = subject.clean_summary.weight, subject.clean_summary.persons
    if any(_is_near(total, scale, 1.1) for scale in (1, 100, subject.facts.rows)):
        return "weights scaled to the sample, which leaves the figures as they are"
    if slip := next((slip for slip in _SLIPS if _is_near(max(ratio, 1 / ratio), slip, 1.2)), None):
        return f"weights or a population in another unit, by a factor of {slip:,}"
    if persons and _is_near(1 / ratio, persons / total, _SIZE_TOLERANCE):
        return "weights of persons that were multiplied by household size again"
    return "a part of the sample that is missing" if ratio > 1 else "repeated rows, or several rounds pooled"


def _is_near(value: float, target: float, factor: float) -> bool:
    return target / factor <= value <= target * factor
