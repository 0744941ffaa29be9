"""Finds sudden moves in the mean or the Gini between surveys that are said to be comparable."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from pip_assets.config.figures import Plausibility
from pip_assets.model.findings import Finding
from pip_assets.quality.plausibility.expectation import growth, log_mean
from pip_assets.quality.plausibility.subject import Subject

# Each year after the first adds this share of the allowance.
_MORE_PER_YEAR = 0.1
_NEXT_STEP = (
    ", in the same comparable spell. The likely cause is {}, or a change of method. "
    "Check the file, and the price framework's comparability."
)
Move = Callable[[Subject, Subject], float]


def mean_jumps(subjects: Sequence[Subject], limits: Plausibility) -> Iterator[Finding]:
    """Of one country's outputs, each with a mean above zero."""
    for odd, other in _jumps(subjects, _unexplained_growth, math.log1p(limits.max_mean_jump), limits):
        factor = math.exp(log_mean(odd) - log_mean(other))
        yield odd.warning(
            "mean_jump",
            f"the mean jumps: at ${odd.mean:,.2f} a day it is {factor:.2f} times that of {other.pip_id}"
            + _NEXT_STEP.format("a wrong CPI, a part of welfare left out or added"),
        )


def gini_jumps(subjects: Sequence[Subject], limits: Plausibility) -> Iterator[Finding]:
    having = [subject for subject in subjects if subject.gini is not None]
    for odd, other in _jumps(having, _gini_move, limits.max_gini_jump, limits):
        yield odd.warning(
            "gini_jump",
            f"the Gini jumps: it is {odd.gini:.3f}, against {other.gini:.3f} in {other.pip_id}"
            + _NEXT_STEP.format("outliers, top-coding, zeros for missing values"),
        )


def _jumps(
    subjects: Sequence[Subject], move: Move, limit: float, limits: Plausibility
) -> Iterator[tuple[Subject, Subject]]:
    """The survey that stands out, and the one that it is compared with."""

    def is_jump(earlier: Subject, later: Subject) -> bool:
        years = later.year - earlier.year
        allowed = limit * (1 + _MORE_PER_YEAR * max(years - 1, 0))
        return years <= limits.neighbour_years and abs(move(earlier, later)) > allowed

    spells = defaultdict(list)
    for subject in sorted(subjects, key=lambda subject: (subject.year, subject.pip_id)):
        spells[subject.spell, subject.framework.welfare_type, subject.level].append(subject)
    for spell in spells.values():
        blamed: set[int] = set()
        for at, (earlier, later) in enumerate(pairwise(spell)):
            if not is_jump(earlier, later):
                continue
            if at in blamed and (at == 0 or not is_jump(spell[at - 1], later)):
                continue  # The way back from a survey that stood out alone.
            odd = at if _is_earlier_odd(spell, at, move) and at not in blamed else at + 1
            blamed.add(odd)
            yield (earlier, later) if odd == at else (later, earlier)


def _is_earlier_odd(spell: Sequence[Subject], at: int, move: Move) -> bool:
    """Whether the spell's other surveys side with the later of the two. After a lasting step, they do not."""
    earlier, later = spell[at : at + 2]
    if at:
        return abs(move(spell[at - 1], earlier)) > abs(move(spell[at - 1], later))
    return len(spell) > 2 and abs(move(earlier, spell[2])) > abs(move(later, spell[2]))


def _unexplained_growth(earlier: Subject, later: Subject) -> float:
    change = log_mean(later) - log_mean(earlier)
    return min(change, change - growth(earlier, later), key=abs)


def _gini_move(earlier: Subject, later: Subject) -> float:
    return (later.gini or 0) - (earlier.gini or 0)
