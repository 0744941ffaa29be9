"""Applies the disclosure policy to what only the report has: changes, and findings that quote figures."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Change, Diff, Entry, InputChange, SampledChange
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.estimates import published, step_of
from pip_assets.disclosure.policy import Policy, rounded
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query
from pip_assets.model.errors import SurveyError
from pip_assets.model.release_check import GateFinding, ReleaseCheck

Level = tuple[str, str]  # A pip_id and a reporting level.


class Shown:
    """One snapshot's figures as they may be shown. `rows` are the exact ones of some of its outputs."""

    def __init__(self, rows: Iterable[Estimate], policy: Policy) -> None:
        exact, self._policy = list(rows), policy
        self.rows = published(exact, policy)
        pairs = reversed(list(zip(exact, self.rows, strict=True)))  # So that the first line's row stays.
        self._levels = {(row.pip_id, row.reporting_level): (row, shown) for row, shown in pairs}

    def step(self, level: Level, measure: str) -> float | None:
        """What the figure is rounded to, or None if it may not be shown."""
        if level not in self._levels:
            return None
        exact, shown = self._levels[level]
        is_blank = getattr(shown, measure) is None and getattr(exact, measure) is not None
        return None if is_blank else step_of(exact, measure, self._policy)

    def entry(self, entry: Entry) -> Entry:
        level = entry.pip_id, entry.reporting_level
        steps = {name: self.step(level, name) for name, value in entry.figures.items() if value is not None}
        figures = {n: rounded(entry.figures[n] or 0, step) for n, step in steps.items() if step is not None}
        return replace(entry, figures=figures, poor=entry.poor if "headcount" in figures else None)

    def check(self, check: ReleaseCheck) -> ReleaseCheck:
        """Plausibility quotes an output's weights, mean and Gini."""
        blank = {row.pip_id for row in self.rows if row.mean_ppp is None}

        def shown(finding: GateFinding) -> GateFinding:
            if finding.gate != "plausibility" or not any(pip_id in finding.message for pip_id in blank):
                return finding
            message = "The details are left out, as too few households are behind them."
            return replace(finding, message=f"{message} `pip-assets release check` has them.")

        return replace(check, findings=list(map(shown, check.findings)))

    def sampling(self, changes: Iterable[SampledChange], earlier: "Shown") -> Iterator[SampledChange]:
        for each in changes:
            before = (earlier if each.is_revision else self).step(
                (each.old_pip_id, each.reporting_level), each.measure
            )
            after = self.step((each.pip_id, each.reporting_level), each.measure)
            if before is not None and after is not None:
                yield replace(each, old=rounded(each.old, before), new=rounded(each.new, after))


def shown_diff(diff: Diff, old: Snapshot, new: Shown, query: Query) -> Diff:
    """A change is left out if either side may not be shown, since the other side would give it away."""
    named = {each.old_pip_id for each in diff.changed} | {each.pip_id for each in diff.removed}
    rows = (
        row
        for pip_id in sorted(named & old.outputs.keys())
        for row in judged(old, old.outputs[pip_id], query)
    )
    before = Shown(rows, Policy(query.min_households))
    return replace(
        diff,
        changed=[shown for each in diff.changed if (shown := shown_change(each, before, new))],
        added=list(map(new.entry, diff.added)),
        removed=list(map(before.entry, diff.removed)),
        sampling=list(new.sampling(diff.sampling, before)),
    )


def public_diff(diff: Diff) -> Diff:
    """Without the reasons for a change, which may quote a decision or a question."""

    def entries(own: Sequence[Entry]) -> list[Entry]:
        """The last release may never have been published, so a withheld survey gets no figure from it."""
        plain = (replace(each, reason=None, decision=None) for each in own)
        return [replace(each, figures={}, poor=None) if each.withheld else each for each in plain]

    def inputs(own: Sequence[InputChange]) -> list[InputChange]:
        opposite = {"used": "not used", "not used": "used"}
        return [replace(each, new=opposite.get(str(each.old), each.new)) for each in own]

    world = diff.world and replace(
        diff.world, countries=[replace(each, inputs=inputs(each.inputs)) for each in diff.world.countries]
    )
    return replace(
        diff,
        world=world,
        added=entries(diff.added),
        removed=entries(diff.removed),
        changed=[replace(each, decision=None) for each in diff.changed],
        findings=[replace(each, message="") for each in diff.findings],
    )


def shown_change(change: Change, old: Shown, new: Shown) -> Change | None:
    """Between the two public figures, with causes that are no finer than those."""
    before = old.step((change.old_pip_id, change.reporting_level), change.measure)
    after = new.step((change.pip_id, change.reporting_level), change.measure)
    if before is None or after is None:
        return None
    if not (before or after):
        return change
    was = None if change.old is None else rounded(change.old, before)
    now = None if change.new is None else rounded(change.new, after)
    causes = {cause: rounded(part, max(before, after)) for cause, part in change.causes.items()}
    if causes and was is not None and now is not None:  # The largest takes what rounding leaves over.
        largest = max(causes, key=lambda cause: abs(change.causes[cause]))
        causes[largest] = rounded(causes[largest] + now - was - sum(causes.values()), min(before, after))
    return replace(change, old=was, new=now, causes={cause: part for cause, part in causes.items() if part})


def judged(snapshot: Snapshot, output: Provenance, query: Query) -> list[Estimate]:
    """The rows, with their exposure. Releases of formats 1 and 2 lack that, so their records are read."""
    from pip_assets.estimates.measure import measure, measured_columns

    with suppress(SurveyError):  # Nothing of it is then shown.
        rows = snapshot.estimates(output, query)
        if rows[0].exposure or not output.has_households:
            return rows
        return measure(snapshot.records(output, measured_columns(output, query)), output, query)
    return []
