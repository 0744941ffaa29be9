"""Poverty by the groups of one column, without the figures that too few households are behind."""

import re
from collections.abc import Sequence

import numpy as np

from pip_assets.analysis.profile.profile import Breakdown, Figure, Group
from pip_assets.estimates.query import TOTAL, Estimate
from pip_assets.estimates.sample import Sample
from pip_assets.model.wording import counted

_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_MOST_SMALL_NAMED = 10  # A column with more small groups is likely to hold names or ids.


def figure_of(row: Estimate, name: str) -> Figure:
    return Figure(*(getattr(row, name + part) for part in ("", "_se", "_low", "_high")))


def breakdown(
    column: str,
    sample: Sample,
    rows: Sequence[Estimate],
    least: int,
    all_poor: float | None,
    by_weights: bool,
) -> Breakdown:
    """`rows` are the estimates of the sample's groups, in their order, and then that of the total."""
    assert sample.groups is not None
    *rows, total = rows
    members = [at for _, at in sample.groups.split()]
    small = [place for place, row in enumerate(rows) if row.mean_lcu is None]
    further = _further_blanks(sample, members, rows, small, least)
    # A small group's label can itself be a household's value, such as its size or its name.
    unnamed = [p for p in small if len(small) > _MOST_SMALL_NAMED or _NUMBER.fullmatch(rows[p].group or "")]
    too_small = f"Blank: fewer than {counted(least, 'household')}, or too few records."

    def group(place: int, row: Estimate) -> Group:
        label = row.group or "(missing)"
        if place in small:
            return Group(label, note=too_small)
        if place in further:
            return Group(label, note="Blank: with the total, it would give a small group away.")
        poor = (
            row.weighted_poor if by_weights else (row.share_of_poor or 0) * all_poor if all_poor else all_poor
        )
        share = float(sample.weight[members[place]].sum() / sample.weight.sum())
        return Group(label, figure_of(row, "headcount"), share, row.share_of_poor, poor, row.households)

    groups = [group(place, row) for place, row in enumerate(rows) if place not in unnamed]
    if unnamed:
        groups.append(Group(f"({counted(len(unnamed), 'other value')})", note=too_small))
    everyone = Group(
        TOTAL, figure_of(total, "headcount"), 1.0, total.share_of_poor, all_poor, total.households
    )
    return Breakdown(column, groups, everyone)


def _further_blanks(
    sample: Sample,
    members: Sequence[np.ndarray | slice],
    rows: Sequence[Estimate],
    small: list[int],
    least: int,
) -> list[int]:
    """The smallest other groups, until what the total leaves over is several groups and enough households."""

    def is_given_away(blank: list[int]) -> bool:
        if len(blank) < 2 or (households := sample.households) is None:
            return len(blank) == 1
        return len(np.unique(np.concatenate([households[members[place]] for place in blank]))) < least

    others = [place for place in range(len(rows)) if place not in small]
    others.sort(key=lambda place: rows[place].households or rows[place].observations)
    further: list[int] = []
    while others and is_given_away([*small, *further]):
        further.append(others.pop(0))
    return further
