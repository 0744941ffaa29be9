"""Poverty by the groups of one column."""

from collections.abc import Sequence

from pip_assets.analysis.profile.profile import Breakdown, Figure, Group
from pip_assets.estimates.query import TOTAL, Estimate
from pip_assets.estimates.sample import Sample


def figure_of(row: Estimate, name: str) -> Figure:
    return Figure(*(getattr(row, name + part) for part in ("", "_se", "_low", "_high")))


def breakdown(
    column: str, sample: Sample, rows: Sequence[Estimate], all_poor: float | None, by_weights: bool
) -> Breakdown:
    """`rows` are those that may be shown of the sample's groups, and then that of the total."""
    assert sample.groups is not None
    *rows, total = rows
    members = dict(sample.groups.split())

    def group(row: Estimate) -> Group:
        label = row.group or "(missing)"
        if row.headcount is None:
            return Group(label, note=row.note)
        poor = (
            row.weighted_poor if by_weights else (row.share_of_poor or 0) * all_poor if all_poor else all_poor
        )
        share = float(sample.weight[members[row.group]].sum() / sample.weight.sum())
        return Group(label, figure_of(row, "headcount"), share, row.share_of_poor, poor, row.households)

    everyone = Group(
        TOTAL, figure_of(total, "headcount"), 1.0, total.share_of_poor, all_poor, total.households
    )
    return Breakdown(column, list(map(group, rows)), everyone)
