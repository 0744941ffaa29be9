"""What Dagster shows of some partitions, and the events that make it show something else."""

from collections.abc import Iterable

from pip_assets.defs import events
from pip_assets.defs.events import EVALUATION, MATERIALIZATION, OBSERVATION, PLANNED, Check, Event, Pointer
from pip_assets.defs.graph import CATALOG, FIXED_VERSIONS, RELEASES, STALE, TABLE_VERSION, TABLES, Asset
from pip_assets.defs.internals.event_log import EventLog, Keys
from pip_assets.defs.recording.metadata import metadata_of
from pip_assets.defs.recording.partition import SKIPPED, Partition, failed
from pip_assets.store.store import Store

# Dagster calls a partition stale if a parent's version now is not what it was at the event pointed to. At the
# log's first event a parent had none, and no event comes after the last possible one.
ALWAYS_STALE, NEVER_STALE = ("earlier", 1), ("all", 2**62)
FULL_CHECK = "checked_values"  # In the metadata of a check that read a table.
_STALE, _NOT_REBUILT, _ABSENT = "stale_because", "Not rebuilt. ", "NULL"


class Shown:
    def __init__(self, log: EventLog, store: Store, assets: Iterable[Asset], keys: Keys) -> None:
        self._log, self._store, self._keys = log, store, keys
        self._materialized = {asset.name: log.latest(asset.name, MATERIALIZATION, keys) for asset in assets}
        self._observed = {name: log.latest(name, OBSERVATION, keys) for name in self._materialized}
        self._attempts = {name: log.attempts(name, keys) for name in self._materialized}
        self._unfinished = log.unfinished_runs()
        self._checks: dict[tuple[str, str], dict[str | None, tuple[Pointer, Event]]] = {}
        self._changed: set[tuple[str, str | None]] = set()  # Those given another data version just now.

    def partition(self, asset: Asset, key: str | None) -> Partition | None:
        pointer, built = self._last(asset.name, key)
        at, observed = self._observed[asset.name].get(key, (None, None))
        noted = observed.metadata if at and observed and at.id > (pointer.id if pointer else 0) else {}
        if "error_type" in noted:
            return failed(asset, key, noted["error_type"], noted["message"], noted["status"])
        return _as_partition(asset, built, {**built.metadata, **noted}.get(_STALE, "")) if built else None

    def events_for(self, wanted: Partition, repeat: bool = False) -> list[Event]:
        """None if it is shown already, unless `repeat`. Its parents' events must have been stored."""
        asset, key = wanted.asset, wanted.key
        shown, built = self.partition(asset, key), self._last(asset.name, key)[1]
        is_shown = not repeat and shown is not None and shown.identity == wanted.identity
        is_shown = is_shown and self._is_red(asset.name, key) in (None, wanted.status == "failed")
        if wanted.status == "failed":
            cause = Event(OBSERVATION, asset.name, key, wanted.description, wanted.metadata, is_result=True)
            return [] if is_shown else [Event(PLANNED, asset.name, key, "It was attempted."), cause]
        inputs = self._inputs(asset, key)
        if is_shown and shown and built:
            used = {name: built.tags.get(events.INPUT_VERSION + name) for name in inputs}
            moved = {used[name] for name, (version, _) in inputs.items() if used[name] != version}
            # A parent that is back at the version used may be replacing a deleted event that we point to.
            is_fresh = not (moved or shown.stale or any((name, key) in self._changed for name in inputs))
            if wanted.stale is None or (is_fresh and not wanted.stale):
                return []
            if wanted.stale and moved - {
                _ABSENT
            }:  # Dagster sees that it is stale, and only lacks the reason.
                note = Event(OBSERVATION, asset.name, key, f"Stale: {wanted.stale}", {_STALE: wanted.stale})
                return [] if shown.stale == wanted.stale else [note]
        is_new = built is None or _as_partition(asset, built, "").identity != wanted.identity
        metadata = metadata_of(wanted, self._store)
        if wanted.stale:
            inputs[asset.parents[-1]], metadata[_STALE] = ALWAYS_STALE, wanted.stale
        tags = events.version_tags(wanted.data_version, wanted.code_version, inputs)
        description = ("" if is_new or wanted.status != "built" else _NOT_REBUILT) + wanted.description
        is_result = is_new and (asset.step is not None or asset.name in RELEASES)
        return [Event(MATERIALIZATION, asset.name, key, description, metadata, tags, is_result=is_result)]

    def check_events(self, asset: str, key: str | None, check: Check, repeat: bool = False) -> list[Event]:
        """None if the partition's last materialization has this result already, unless `repeat`."""
        pointer = self._last(asset, key)[0]
        checked, last = self._results(asset, check.name).get(key, (None, None))
        if checked and last and not last.check and checked.run_id in self._unfinished and not repeat:
            return []  # That run has planned it, and a later row of ours would hide its result.
        if checked and last and last.check and checked.id == (pointer.id if pointer else 0) and not repeat:
            is_same = (last.check.passed, last.description) == (check.passed, check.description)
            if is_same or (check.passed and FULL_CHECK in last.metadata):  # That one looked further.
                return []
        return [Event(EVALUATION, asset, key, check.description, check=check, checked=pointer)]

    def last_result(self, asset: str, key: str | None, name: str) -> Check | None:
        """Of whichever materialization, though a run may have planned another since."""
        event = self._log.latest(asset, name, [key], or_planned=False).get(key, (None, None))[1]
        return event.check if event else None

    def read_again(self, asset: str, stored: Iterable[Event]) -> None:
        """Children and checks point to these events, so we need their ids."""
        if keys := [event.partition for event in stored if event.kind == MATERIALIZATION]:
            before = {key: self._version(asset, key) for key in keys}
            self._materialized[asset] |= self._log.latest(asset, MATERIALIZATION, keys)
            self._changed |= {(asset, key) for key in keys if self._version(asset, key)[0] != before[key][0]}

    def _results(self, asset: str, name: str) -> dict[str | None, tuple[Pointer, Event]]:
        if (asset, name) not in self._checks:
            self._checks[asset, name] = self._log.latest(asset, name, self._keys)
        return self._checks[asset, name]

    def _is_red(self, asset: str, key: str | None) -> bool | None:
        """Dagster goes by the last run that planned it, which may have failed before it told us anything.

        None while that run has not ended.
        """
        built, attempt = self._last(asset, key)[0], self._attempts[asset].get(key)
        if attempt is None or (built and built.run_id == attempt.run_id and built.id > attempt.id):
            return False
        if built and built.id > attempt.id:
            # Without partitions, it also takes no notice of what others reported before that run ended.
            return key is None and attempt.status == "FAILURE" and built.timestamp <= (attempt.ended_at or 0)
        return None if attempt.run_id in self._unfinished else attempt.status == "FAILURE"

    def _inputs(self, asset: Asset, key: str | None) -> dict[str, tuple[str, int | None]]:
        return {parent: self._version(parent, key) for parent in asset.parents}

    def _version(self, asset: str, key: str | None) -> tuple[str, int | None]:
        if asset in (CATALOG, STALE):
            return FIXED_VERSIONS[asset], None
        if asset in TABLES:
            return TABLE_VERSION, None
        if asset not in self._materialized:  # It has other partitions, and Dagster would compare them all.
            return NEVER_STALE
        pointer, event = self._last(asset, key)
        return (
            (event.tags.get(events.DATA_VERSION, _ABSENT), pointer.id)
            if pointer and event
            else (_ABSENT, None)
        )

    def _last(self, asset: str, key: str | None) -> tuple[Pointer, Event] | tuple[None, None]:
        return self._materialized[asset].get(key, (None, None))


def _as_partition(asset: Asset, event: Event, stale: str) -> Partition:
    data, code = (event.tags.get(tag, "") for tag in (events.DATA_VERSION, events.CODE_VERSION))
    metadata = {label: text for label, text in event.metadata.items() if label != _STALE}
    description = event.description.removeprefix(_NOT_REBUILT)
    if data.startswith(SKIPPED):
        return Partition(asset, event.partition, "skipped", description, metadata, data, code, stale=stale)
    return Partition(asset, event.partition, "built", description, metadata, data, code, stale=stale)
