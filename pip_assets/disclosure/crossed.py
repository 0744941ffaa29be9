"""Judges breakdowns of one survey together, since one table's rows can be subtracted from another's.

A reader can add up any multiples of the rows that are shown. That gives households away if it cancels out
for all but a few: a region less its districts, say, or a town less a stratum that is nearly the same.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.distribution import Floats

Numbers = NDArray[np.integer]
_SLACK = 1e-6


class Breakdown(NamedTuple):
    groups: Numbers  # Each record's, from 0 up.
    blank: Collection[int]  # The total gives the sum of these, so together they are as one more row.


def crossed_blanks(tables: Sequence[Breakdown], households: Numbers, policy: Policy) -> list[set[int]]:
    """For each table, the groups that must also be blank. `households` has each record's."""
    blank = [set(table.blank) for table in tables]
    while policy.is_on and len(tables) > 1:
        cells = _Cells([Breakdown(t.groups, own) for t, own in zip(tables, blank, strict=True)], households)
        if not (found := list(cells.to_blank(policy.min_households - 1))):
            break
        for table, group in found:
            blank[table].add(group)
    return [own - set(table.blank) for table, own in zip(tables, blank, strict=True)]


class _Cells:
    """A cell is the records that are in the same row of every table. Rows are numbered across tables."""

    def __init__(self, tables: Sequence[Breakdown], households: Numbers) -> None:
        rows, table_of, group_of = [], list[int](), list[int]()
        cell = np.zeros(len(households), np.int64)
        for at, (groups, blank) in enumerate(tables):
            own, row = np.unique(
                np.where(np.isin(groups, list(blank)), -1, groups.astype(int)), return_inverse=True
            )
            rows.append(row + len(group_of))
            table_of, group_of = table_of + [at] * len(own), group_of + own.tolist()
            _, first, cell = np.unique(cell * len(own) + row, return_index=True, return_inverse=True)
        self._table_of, self._group_of = np.array(table_of), np.array(group_of)  # -1 for the blank groups.
        self._rows = np.column_stack([row[first] for row in rows])  # By cell and table.
        places = np.arange(len(first)).repeat(len(tables)), self._rows.ravel()
        self._in_row = sparse.csr_array((np.ones(self._rows.size), places))
        household, of_pair = np.divmod(np.unique(households.astype(np.int64) * len(first) + cell), len(first))
        # A household in several cells counts once in all, and most where its group is small.
        sizes = self._in_row.T @ np.bincount(of_pair)
        part = 1 / sizes[self._rows].min(axis=1)[of_pair]
        self._households = np.bincount(of_pair, part / np.bincount(household, part)[household])
        self._cost = np.where(self._group_of < 0, 0, sizes)

    def to_blank(self, too_few: int) -> Iterator[tuple[int, int]]:
        """Tables and groups whose blanks spoil some of the sums that rest on `too_few` households."""
        products = self._in_row.T @ (self._in_row * self._households[:, None])
        values, vectors = np.linalg.eigh(products.toarray())
        is_zero = values < 1e-10 * values[-1]
        inverse = vectors[:, ~is_zero] / values[~is_zero] @ vectors[:, ~is_zero].T
        # A cell is among n such households only if its leverage, as in a regression on the rows, is 1 / n.
        leverage = sum(inverse[one, other] for one in self._rows.T for other in self._rows.T)
        suspects = np.flatnonzero(leverage * too_few > 1 - _SLACK)
        chosen = set[int]()
        for cell in suspects[np.argsort(self._households[suspects], kind="stable")]:
            if not chosen.isdisjoint(self._rows[cell].tolist()):
                continue  # The next round sees whether that was enough.
            if self._most_from(too_few, inverse[self._rows[cell]].sum(axis=0)) < 1 - _SLACK:
                continue
            if (multiples := self._isolating(cell, too_few)) is not None:
                pair = self._spoiling(cell, multiples, vectors[:, is_zero])
                chosen |= {row for row in pair if self._group_of[row] >= 0}
        return ((int(self._table_of[row]), int(self._group_of[row])) for row in sorted(chosen))

    def _most_from(self, households: int, weights: Floats) -> float:
        """A sum's value in a cell is a weighted total of its values everywhere, by these weights of rows.

        This is the most that so many households can add to that. Below 1 it spares the linear programme.
        """
        of_cell = np.abs(self._in_row @ weights)
        order = np.argsort(-of_cell)
        taken = np.minimum(np.cumsum(self._households[order]), households)
        return float(np.diff(taken, prepend=0) @ of_cell[order])

    def _isolating(self, cell: int, too_few: int) -> Floats | None:
        """Multiples of the rows whose sum holds this cell and too few households in all, if there are any.

        It minimises the sum of absolute values over households, by the dual linear programme. With two
        tables that is their least number. With more it can only be less, which errs towards a blank.
        """
        bounds = [*zip(-self._households, self._households, strict=True), (0, None)]
        equations = sparse.hstack([self._in_row.T, -self._in_row[[cell]].T])
        goal = np.append(np.zeros(len(self._households)), -1)
        found = linprog(goal, A_eq=equations, b_eq=np.zeros(equations.shape[0]), bounds=bounds)
        return found.eqlin.marginals if -found.fun <= too_few + _SLACK else None

    def _spoiling(self, cell: int, multiples: Floats, cancelling: Floats) -> tuple[int, int]:
        """Two rows of one table that the sum needs apart, with the fewest households that are still shown.

        `cancelling` has the multiples that add up to nothing. Rows that differ in those can be worked round.
        """
        choices = []
        for table, row in enumerate(self._rows[cell]):
            others = np.flatnonzero((self._table_of == table) & (np.abs(multiples - multiples[row]) > _SLACK))
            is_avoidable = np.abs(cancelling[others] - cancelling[row]).max(axis=1, initial=0) > _SLACK
            costs = self._cost[others] + self._cost[row]
            choices += [
                (*each, row) for each in zip(is_avoidable, costs, [-table] * len(others), others, strict=True)
            ]
        *_, other, row = min(choices)
        return int(row), int(other)
