"""Keeps the statistics of too few households off the page, in figures, changes and messages."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Diff, Entry
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query, suppressed
from pip_assets.model.errors import SurveyError
from pip_assets.model.release_check import GateFinding, ReleaseCheck

Level = tuple[str, str]  # A pip_id and a reporting level.


class Disclosure:
    """`rows` are the release's estimates, before any is left blank."""

    def __init__(self, rows: Iterable[Estimate], min_households: int, min_rows: int) -> None:
        self._min_households, self._min_rows = min_households, min_rows
        rows = list(rows)
        self._small = {(row.pip_id, row.reporting_level) for row in rows if self._is_small(row)}
        self.rows = [suppressed(row, min_households) for row in rows if row.observations >= min_rows]

    def of_check(self, check: ReleaseCheck) -> ReleaseCheck:
        """Plausibility quotes no mean or Gini of a small output, but it does quote its weights."""
        small = {pip_id for pip_id, _ in self._small}

        def shown(finding: GateFinding) -> GateFinding:
            if finding.gate != "plausibility" or finding.subject not in small:
                return finding
            message = "The details are left out, as too few households are behind them."
            return replace(finding, message=f"{message} `pip-assets release check` has them.")

        return replace(check, findings=list(map(shown, check.findings)))

    def of_diff(self, diff: Diff, old: Snapshot, new: Snapshot, query: Query) -> Diff:
        """A change is left out if either side is too small, since the other side would give it away."""
        named = {*(change.old_pip_id for change in diff.changed), *(entry.pip_id for entry in diff.removed)}
        were_small = set(self._small_in(old, new, named, query))

        def shown(entries: list[Entry], small: set[Level]) -> list[Entry]:
            return [replace(e, figures={}) if (e.pip_id, e.reporting_level) in small else e for e in entries]

        changed = [
            change
            for change in diff.changed
            if (change.pip_id, change.reporting_level) not in self._small
            and (change.old_pip_id, change.reporting_level) not in were_small
        ]
        added, removed = shown(diff.added, self._small), shown(diff.removed, were_small)
        kept = {(change.pip_id, change.reporting_level) for change in changed}
        sampling = [c for c in diff.sampling if not c.is_revision or (c.pip_id, c.reporting_level) in kept]
        return replace(diff, changed=changed, added=added, removed=removed, sampling=sampling)

    def _small_in(self, old: Snapshot, new: Snapshot, pip_ids: set[str], query: Query) -> Iterator[Level]:
        for pip_id in pip_ids & old.outputs.keys():
            output, now = old.outputs[pip_id], new.outputs.get(pip_id)
            with suppress(SurveyError):  # The diff has no figures of it either.
                rows = old.estimates(output, query)
                if now and (now.clean_hash, now.levels) == (output.clean_hash, output.levels):
                    yield from {(pip_id, row.reporting_level) for row in rows} & self._small
                else:
                    rows = _with_households(rows, old, output, query)
                yield from ((pip_id, row.reporting_level) for row in rows if self._is_small(row))

    def _is_small(self, row: Estimate) -> bool:
        is_blank = row.households is not None and row.households < self._min_households
        return is_blank or row.observations < self._min_rows


def _with_households(
    rows: list[Estimate], snapshot: Snapshot, output: Provenance, query: Query
) -> list[Estimate]:
    """Releases of format 1 did not count households. Without their records, each row counts as one."""
    if rows[0].households is not None or not output.has_households:
        return rows
    from pip_assets.estimates.measure import measure, measured_columns

    try:
        return measure(snapshot.records(output, measured_columns(output, query)), output, query)
    except SurveyError:
        return [replace(row, households=row.observations) for row in rows]
