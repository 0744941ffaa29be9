"""Splits each of one output's changes among its causes."""

from collections.abc import Iterable
from contextlib import suppress
from math import fsum
from typing import TYPE_CHECKING, NamedTuple

from pip_assets.analysis.diff.causes import Causes
from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.diff.decided import decision_behind
from pip_assets.analysis.diff.shapley import coalitions, shapley
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import AMOUNTS, Estimate, Query
from pip_assets.model.errors import SurveyError

if TYPE_CHECKING:
    import pyarrow as pa

# Arithmetic in another order moves a figure by less than this.
ROUNDING = 1e-12
Rows = dict[tuple[str, float], Estimate]  # By reporting level and line.


class Located(NamedTuple):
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

    def __init__(self, old: Located, new: Located, query: Query) -> None:
        self._held, self._query = (old, new), query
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
        self._mixes: dict[frozenset[Cause], Rows] | None = None

    @property
    def has_cause(self) -> bool:
        return bool(self._causes.of_part or self._code)

    @property
    def lead(self) -> Cause:
        return self._causes.lead

    def inputs(self) -> tuple[InputChange, ...]:
        return (*self._causes.inputs(), *self._code)

    def split(
        self, row: tuple[str, float], measure: str, old: float, new: float
    ) -> tuple[dict[Cause, float], Cause | None]:
        """The amounts, and the cause that was given whatever could not be recomputed."""
        worth = {some: getattr(rows.get(row), measure, None) for some, rows in self._recomputed().items()}
        players, noise = self._causes.players, ROUNDING * scale_of(measure, old, new)
        if not self._code:
            worth |= {frozenset(): old, frozenset(players): new}
        known = {some: figure for some, figure in worth.items() if figure is not None}
        if len(known) < 2 ** len(players):
            return {self._causes.lead: new - old}, self._causes.lead
        amounts = {cause: amount for cause, amount in shapley(players, known).items() if abs(amount) > noise}
        rest = new - old - fsum(amounts.values())
        if self._code and abs(rest) > noise * (len(players) + 1):
            return amounts | {"code": amounts.get("code", 0) + rest}, "code"
        largest = max(amounts, key=lambda cause: abs(amounts[cause]), default=self._causes.lead)
        return amounts | {largest: amounts.get(largest, 0) + rest}, None

    def _recomputed(self) -> dict[frozenset[Cause], Rows]:
        if self._mixes is None:
            self._mixes = self._mix_all()
            if not all(self._mixes.values()):
                self._causes.tie_to_lead()
                self._mixes = self._mix_all()
            self._tables.clear()
        return self._mixes

    def _mix_all(self) -> dict[frozenset[Cause], Rows]:
        wanted = list(coalitions(self._causes.players))
        if len(wanted) == 1:
            return {}
        # Under the same code the two ends are the snapshots' own figures.
        return {renewed: self._mix(renewed) for renewed in (wanted if self._code else wanted[1:-1])}

    def _mix(self, renewed: frozenset[Cause]) -> Rows:
        """Empty when these inputs do not go together, or the records are lost."""
        from pip_assets.estimates.other_prices import measure_at_other_prices

        output, is_new = self._causes.mixed(renewed)
        with suppress(SurveyError):
            if is_new not in self._tables:
                snapshot, own = self._held[is_new]
                self._tables[is_new] = snapshot.clean(own)
            return by_level_and_line(measure_at_other_prices(self._tables[is_new], output, self._query))
        return {}
