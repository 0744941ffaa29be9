"""The countries that changed most since the last release, each with a bar of its causes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Cause, Change, Diff, Entry
from pip_assets.estimates.query import Estimate
from pip_assets.report.coverage import survey_name
from pip_assets.report.measures import can_be_seen

MEASURES = ("headcount", "mean_ppp", "gini", "population")
CAUSE_NAMES = {
    "survey": "Survey data",
    "cpi": "CPI",
    "ppp": "PPP",
    "population": "Population",
    "framework": "Price framework",
    "national_accounts": "National accounts",
    "classification": "Classification",
    "decision": "Decision",
    "method": "Method",
    "modelled": "Modelled economies",
    "code": "Code",
}
_VIEWS = {"people": "headcount", **{measure: measure for measure in MEASURES}}


class Segment(NamedTuple):
    """Rises are stacked to the right of zero, and falls to the left."""

    cause: Cause
    amount: float
    start: float


class Mover(NamedTuple):
    """Amounts are in the unit of its ranking."""

    change: Change
    row: Estimate
    net: float
    segments: list[Segment]

    @property
    def left(self) -> float:
        return sum(-segment.amount for segment in self.segments if segment.amount < 0)

    @property
    def right(self) -> float:
        return sum(segment.amount for segment in self.segments if segment.amount > 0)


class Ranking(NamedTuple):
    view: str
    movers: list[Mover]  # Each country's largest.
    others: dict[str, list[Mover]]  # The rest, by country and the largest first.

    @property
    def ends(self) -> tuple[float, float]:
        """How far its bars reach to the left and to the right."""
        return max(mover.left for mover in self.movers), max(mover.right for mover in self.movers)


class Movers(NamedTuple):
    diff: Diff  # Without the changes that are too small to be seen.
    unseen: int  # The number of those.
    changes: list[Change]
    rankings: list[Ranking]
    by_cause: dict[Cause, int]  # The surveys that each cause moved.

    @property
    def changed(self) -> set[str]:
        return {change.pip_id for change in self.diff.changed}

    @property
    def surveys_changed(self) -> int:
        return len(set(map(survey_name, self.changed)))

    @property
    def added(self) -> set[str]:
        return {entry.pip_id for entry in self.diff.added}

    @property
    def by_level(self) -> list[list[Change]]:
        """Every change, at any level and line. Each list is of one output and level, the largest first."""
        levels = defaultdict(list)
        for change in self.diff.changed:
            levels[change.pip_id, change.reporting_level].append(change)
        return list(levels.values())

    def of(self, pip_id: str, measure: str) -> Change | None:
        return next((c for c in self.changes if (c.pip_id, c.measure) == (pip_id, measure)), None)


def by_output(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Each output's levels, the most populous output first."""
    outputs = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: -(entry.figures.get("population") or 0)):
        outputs[entry.pip_id].append(entry)
    return list(outputs.values())


def causes_in_words(change: Change) -> str:
    """The largest first."""
    causes = sorted(filter(change.causes.get, change.causes), key=lambda cause: -abs(change.causes[cause]))
    return ", ".join(CAUSE_NAMES[cause] for cause in causes)


def movers_of(diff: Diff, rows: Mapping[str, Estimate]) -> Movers:
    """Of the changes to `rows`, so that no one is counted in both an area and the nation."""
    seen = [change for change in diff.changed if can_be_seen(change.old, change.new, change.measure)]
    unseen, diff = len(diff.changed) - len(seen), replace(diff, changed=seen)
    changes = [
        change
        for change in diff.changed
        if (row := rows.get(change.pip_id))
        and (row.reporting_level, row.poverty_line) == (change.reporting_level, change.poverty_line)
    ]
    rankings = [_ranking(view, changes, rows) for view in _VIEWS]
    moved = {(cause, survey_name(c.pip_id)) for c in changes for cause, amount in c.causes.items() if amount}
    counts = Counter(cause for cause, _ in moved)
    by_cause = {cause: counts[cause] for cause in _in_order(counts)}
    return Movers(diff, unseen, changes, [ranking for ranking in rankings if ranking.movers], by_cause)


def _ranking(view: str, changes: Iterable[Change], rows: Mapping[str, Estimate]) -> Ranking:
    movers = []
    for change in (change for change in changes if change.measure == _VIEWS[view]):
        row = rows[change.pip_id]
        unit = _unit(view, change, row)
        if segments := _stacked({cause: amount * unit for cause, amount in change.causes.items()}):
            movers.append(Mover(change, row, sum(segment.amount for segment in segments), segments))
    if view == "people":
        movers = [mover for mover in movers if round(max(mover.left, mover.right))]
    movers.sort(key=lambda mover: (-abs(mover.net), mover.row.pip_id))
    by_country = defaultdict(list)
    for mover in movers:
        by_country[mover.row.country_code].append(mover)
    others = {code: own[1:] for code, own in by_country.items()}
    return Ranking(view, [own[0] for own in by_country.values()], others)


def _unit(view: str, change: Change, row: Estimate) -> float:
    """People, points of a rate or of the Gini, or per cent of the old amount."""
    if view == "people":
        return row.population or 0
    if view in ("headcount", "gini"):
        return 100
    return 100 / change.old if change.old else 0


def _in_order(causes: Iterable[Cause]) -> list[Cause]:
    return sorted(causes, key=list(CAUSE_NAMES).index)


def _stacked(amounts: Mapping[Cause, float]) -> list[Segment]:
    segments, left, right = [], 0.0, 0.0
    for cause in _in_order(amounts):
        if (amount := amounts[cause]) > 0:
            segments.append(Segment(cause, amount, right))
            right += amount
        elif amount < 0:
            left += amount
            segments.append(Segment(cause, amount, left))
    return segments
