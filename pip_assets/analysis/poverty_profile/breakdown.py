"""Poverty by the groups of some columns."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pip_assets.analysis.poverty_profile.contents import Breakdown, Figure, Group
from pip_assets.disclosure import crossed
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.query import TOTAL, Estimate
from pip_assets.estimates.sample import Classes, Sample

_CROSSED = "Its figures are blank, as those of another table less these would give a few households away."


class Measured(NamedTuple):
    """One column's groups."""

    column: str
    label: str
    groups: Classes
    rows: Sequence[Estimate]  # Those that may be shown if the table stands alone, and then the total.


def figure_of(row: Estimate, name: str) -> Figure:
    return Figure(*(getattr(row, name + part, None) for part in ("", "_se", "_low", "_high", "_df")))


def breakdowns(
    tables: Sequence[Measured], sample: Sample, policy: Policy, all_poor: float | None, by_weights: bool
) -> Iterator[Breakdown]:
    """Every table has the sample's records in the same order."""
    for table, blank in zip(tables, _crossed_blanks(tables, sample, policy), strict=True):
        yield _breakdown(table, sample, blank, all_poor, by_weights)


def _crossed_blanks(tables: Sequence[Measured], sample: Sample, policy: Policy) -> list[set[str | None]]:
    if sample.households is None:
        return [set() for _ in tables]
    counts, alone = sample.weight > 0, []
    for _, _, groups, rows in tables:
        shown = {row.group for row in rows[:-1] if row.headcount is not None}
        blank = [at for at, name in enumerate(groups.names) if name not in shown]
        alone.append(crossed.Breakdown(groups.of_row[counts], blank))
    found = crossed.crossed_blanks(alone, sample.households[counts], policy)
    return [{table.groups.names[at] for at in own} for table, own in zip(tables, found, strict=True)]


def _breakdown(
    table: Measured, sample: Sample, blank: Collection[str | None], all_poor: float | None, by_weights: bool
) -> Breakdown:
    *rows, total = table.rows
    weights = np.bincount(table.groups.of_row, sample.weight, len(table.groups.names))
    shares = dict(zip(table.groups.names, (weights / weights.sum()).tolist(), strict=True))

    def shown(label: str, row: Estimate, share: float, poor: float | None) -> Group:
        rate = figure_of(row, "headcount")
        return Group(label, rate, share, row.share_of_poor, poor, row.households, row.observations)

    def group(row: Estimate) -> Group:
        label = row.group or "(missing)"
        if row.headcount is None or row.group in blank:
            return Group(label, note=row.note if row.headcount is None else _CROSSED)
        poor = (
            row.weighted_poor if by_weights else (row.share_of_poor or 0) * all_poor if all_poor else all_poor
        )
        return shown(label, row, shares[row.group], poor)

    return Breakdown(table.column, list(map(group, rows)), shown(TOTAL, total, 1.0, all_poor), table.label)
