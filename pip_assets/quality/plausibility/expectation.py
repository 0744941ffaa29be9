"""Compares a survey's mean with that expected from nearby surveys or from national accounts."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from pip_assets.quality.plausibility.subject import Subject
from pip_assets.stages.deflators import level_of

# Daily mean = scale x (constant US dollars per person per day) ^ elasticity, fitted to PIP's means of 2022.
_ACCOUNTS = {"pce": (2.5, 0.74), "gdp": (2.0, 0.68)}
_NEIGHBOURS = 4
# A survey of another kind counts as this many years further away.
_YEARS_FOR_OTHER_MEASURE, _YEARS_FOR_OTHER_SPELL = 8, 2


class Gap(NamedTuple):
    """The log of a mean over the mean expected from `neighbours`, or from national accounts if none."""

    log: float
    neighbours: tuple[Subject, ...] = ()


def gap_to_accounts(subject: Subject) -> Gap | None:
    expected = _by_accounts(subject)
    return Gap(log_mean(subject) - fmean(expected.values())) if expected else None


def gap_to_neighbours(subject: Subject, others: Iterable[Subject], years: float) -> Gap | None:
    """Compares a mean with those of the nearest surveys, adjusted for growth in national accounts."""
    near = [o for o in others if o.survey.key != subject.survey.key and abs(o.year - subject.year) <= years]
    near = sorted(near, key=lambda other: _distance(subject, other))[:_NEIGHBOURS]
    if not near:
        return None
    gaps = sorted(
        (log_mean(subject) - log_mean(other) - growth(other, subject), 1 / (1 + _distance(subject, other)))
        for other in near
    )
    # Of three or more, the highest and the lowest may be wrong themselves.
    gaps = gaps[1:-1] or gaps
    return Gap(fmean([gap for gap, _ in gaps], [weight for _, weight in gaps]), tuple(near))


def growth(earlier: Subject, later: Subject) -> float:
    """The change in the log of the mean that national accounts suggest; 0 without them."""
    before, after = _by_accounts(earlier), _by_accounts(later)
    return fmean([after[name] - before[name] for name in before if name in after] or [0.0])


def log_mean(subject: Subject) -> float:
    assert subject.mean
    return math.log(subject.mean)


def _by_accounts(subject: Subject) -> dict[str, float]:
    expected = {}
    for name, (scale, elasticity) in _ACCOUNTS.items():
        by_level = {level_of(key): value for key, value in getattr(subject.values, name).items()}
        if (annual := by_level.get("national") or by_level.get(subject.level) or 0) > 0:
            expected[name] = math.log(scale) + elasticity * math.log(annual / 365)
    return expected


def _distance(subject: Subject, other: Subject) -> float:
    is_alike = (subject.framework.welfare_type, subject.level) == (other.framework.welfare_type, other.level)
    return (
        abs(subject.year - other.year)
        + _YEARS_FOR_OTHER_MEASURE * (not is_alike)
        + _YEARS_FOR_OTHER_SPELL * (subject.spell != other.spell)
    )
