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
_MORE_PER_YEAR = 0.05
_NEXT_STEP = (
    ", in the same comparable spell. The likely cause is {}, or a change of method. "
    "Check the file, and the price framework's comparability."
)
Move = Callable[[Subject, Subject], float]


def mean_jumps(subjects: Sequence[Subject], limits: Plausibility) -> Iterator[Finding]:
    """Warns of jumps in the mean. `subjects` are one country's outputs, each with a mean above zero."""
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
    """Each survey that may be at fault, and the one that it is compared with."""

    def is_jump(earlier: Subject, later: Subject) -> bool:
        years = later.year - earlier.year
        allowed = limit * (1 + _MORE_PER_YEAR * max(years - 1, 0))
        return years <= limits.neighbour_years and abs(move(earlier, later)) > allowed

    spells = defaultdict(list)
    for subject in sorted(subjects, key=lambda subject: (subject.year, subject.pip_id)):
        spells[subject.spell, subject.framework.welfare_type, subject.level].append(subject)
    for spell in spells.values():
        steps = [is_jump(earlier, later) for earlier, later in pairwise(spell)]
        # If a survey differs from both neighbours and they agree, only that survey is reported.
        spikes = {
            at
            for at in range(1, len(steps))
            if steps[at - 1] and steps[at] and not is_jump(spell[at - 1], spell[at + 1])
        }
        odd = {spell[at]: spell[at - 1] for at in spikes}
        for at in (at for at, is_step in enumerate(steps) if is_step and not spikes & {at, at + 1}):
            earlier, later = spell[at : at + 2]
            # A survey that agrees with its other neighbour is not reported, unless both surveys do.
            sound = (at > 0 and not steps[at - 1], at + 1 < len(steps) and not steps[at + 1])
            for subject, other, is_sound in ((earlier, later, sound[0]), (later, earlier, sound[1])):
                if not is_sound or all(sound):
                    odd.setdefault(subject, other)
        yield from odd.items()


def _unexplained_growth(earlier: Subject, later: Subject) -> float:
    change = log_mean(later) - log_mean(earlier)
    return min(change, change - growth(earlier, later), key=abs)


def _gini_move(earlier: Subject, later: Subject) -> float:
    return (later.gini or 0) - (earlier.gini or 0)
