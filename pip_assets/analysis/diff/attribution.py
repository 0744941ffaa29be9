"""Splits each of one output's changes among its causes."""

from collections.abc import Iterable
from contextlib import suppress
from math import fsum
from typing import TYPE_CHECKING, NamedTuple

from pip_assets.analysis.diff.causes import Causes
from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.diff.decided import decision_behind
from pip_assets.analysis.diff.shapley import shapley, subsets
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import AMOUNTS, Estimate, Query
from pip_assets.model.errors import SurveyError

if TYPE_CHECKING:
    import pyarrow as pa

# Arithmetic in another order moves a figure by less than this.
ROUNDING = 1e-12
Rows = dict[tuple[str, float], Estimate]  # By reporting level and line.


class SnapshotOutput(NamedTuple):
    """An output, and the snapshot that has it."""

    snapshot: Snapshot
    output: Provenance


def by_level_and_line(rows: Iterable[Estimate]) -> Rows:
    return {(row.reporting_level, row.poverty_line): row for row in rows}


def scale_of(measure: str, old: float, new: float) -> float:
    """What a move is measured against: the figure itself for an amount, and 1 for a share or an index."""
    return max(abs(old), abs(new)) if measure in AMOUNTS else 1.0


class Attribution:
    """Reads records only when a figure is to be split, and more than one cause may be behind it."""

    def __init__(self, old: SnapshotOutput, new: SnapshotOutput, query: Query) -> None:
        self._sides, self._query = (old, new), query
        self.decision = decision_behind(old.snapshot, new.snapshot, old.output, new.output)
        self._causes = Causes(old.output, new.output, query.ppp_year, self.decision is not None)
        versions = {
            "deflate rules": (old.output.code["deflate"], new.output.code["deflate"]),
            "estimates rules": (
                old.snapshot.estimates_code(old.output),
                new.snapshot.estimates_code(new.output),
            ),
        }
        self._code = [InputChange("code", name, a, b) for name, (a, b) in versions.items() if a != b]
        self._tables: dict[bool, pa.Table] = {}
        self._counterfactuals: dict[frozenset[Cause], Rows] | None = None

    @property
    def has_cause(self) -> bool:
        return bool(self._causes.of_part or self._code)

    @property
    def main_cause(self) -> Cause:
        return self._causes.main_cause

    def inputs(self) -> tuple[InputChange, ...]:
        return (*self._causes.inputs(), *self._code)

    def split(
        self, row: tuple[str, float], measure: str, old: float, new: float
    ) -> tuple[dict[Cause, float], Cause | None]:
        """The amounts, and the cause that was given whatever could not be recomputed."""
        figures = {some: getattr(rows.get(row), measure, None) for some, rows in self._recomputed().items()}
        causes, noise = self._causes.changed, ROUNDING * scale_of(measure, old, new)
        if not self._code:
            figures |= {frozenset(): old, frozenset(causes): new}
        known = {some: figure for some, figure in figures.items() if figure is not None}
        if len(known) < 2 ** len(causes):
            return {self._causes.main_cause: new - old}, self._causes.main_cause
        effects = shapley(causes, lambda before, after: known[after] - known[before])
        amounts = {cause: amount for cause, amount in effects.items() if abs(amount) > noise}
        rest = new - old - fsum(amounts.values())
        if self._code and abs(rest) > noise * (len(causes) + 1):
            return amounts | {"code": amounts.get("code", 0) + rest}, "code"
        largest = max(amounts, key=lambda cause: abs(amounts[cause]), default=self._causes.main_cause)
        return amounts | {largest: amounts.get(largest, 0) + rest}, None

    def _recomputed(self) -> dict[frozenset[Cause], Rows]:
        if self._counterfactuals is None:
            self._counterfactuals = self._recompute_all()
            if not all(self._counterfactuals.values()):
                self._causes.tie_to_main_cause()
                self._counterfactuals = self._recompute_all()
            self._tables.clear()
        return self._counterfactuals

    def _recompute_all(self) -> dict[frozenset[Cause], Rows]:
        wanted = list(subsets(self._causes.changed))
        if len(wanted) == 1:
            return {}
        # Under the same code the all-old and all-new figures are stored already.
        return {updated: self._recompute(updated) for updated in (wanted if self._code else wanted[1:-1])}

    def _recompute(self, updated: frozenset[Cause]) -> Rows:
        """Empty when these inputs do not go together, or the records are lost."""
        from pip_assets.estimates.other_prices import measure_at_other_prices

        output, is_new = self._causes.counterfactual(updated)
        with suppress(SurveyError):
            if is_new not in self._tables:
                snapshot, actual = self._sides[is_new]
                self._tables[is_new] = snapshot.clean(actual)
            return by_level_and_line(measure_at_other_prices(self._tables[is_new], output, self._query))
        return {}
