"""What Dagster shows of some surveys, and the events that bring it in line with their facts."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pip_assets.defs.graph import CATALOG, CATALOG_VERSION, DEPENDENCIES
from pip_assets.defs.internals import events
from pip_assets.defs.internals.event_log import EventLog, Latest
from pip_assets.defs.internals.events import DATA_VERSION, MATERIALIZATION, OBSERVATION, Event, Origin
from pip_assets.defs.projection.facts import Fact

_NOTE = "pip_assets/shown"
# Dagster compares a parent's version at the event pointed to with its latest. At the log's first event the
# parent had none, so this input is stale whatever comes later.
_OVERTAKEN = ("earlier", 1)
_ABSENT = "NULL"


class _Note(Struct, frozen=True, array_like=True):
    """Kept in an indexed tag of our events, so that comparing need not read the events."""

    status: str = ""
    identity: str = ""
    inputs: dict[str, str] = {}


class Entry(NamedTuple):
    fact: Fact
    cached: bool = False  # Shown before, and repeated because a run or a parent needs it.


_decode_note = msgspec.json.Decoder(_Note).decode


class Display:
    def __init__(self, log: EventLog, survey_ids: Collection[str]) -> None:
        self._log = log
        self._latest = {asset: log.latest(asset, survey_ids) for asset in DEPENDENCIES if survey_ids}
        self._due_versions: dict[tuple[str, str], str] = {}

    def status(self, asset: str, survey_id: str) -> str:
        """Empty when nothing of ours is shown."""
        return self._note(asset, survey_id).status

    def entry_for(self, fact: Fact, repeat: bool = False) -> Entry | None:
        """None when it is shown rightly already. Ask about parents first."""
        note = self._note(fact.asset, fact.survey_id)
        same = (note.status, note.identity) == (fact.status, fact.identity)
        if same and not repeat and (fact.is_red or self._has_right_staleness(fact, note)):
            return None
        if not fact.is_red:
            self._due_versions[fact.asset, fact.survey_id] = fact.data_version
        return Entry(fact, same and fact.status == "built")

    def write(self, origin: Origin, entries: Sequence[Entry]) -> None:
        """The entries are of one asset, whose parents have been written."""
        red = [entry.fact for entry in entries if entry.fact.is_red]
        self._log.append(origin, [events.planned(fact.asset, fact.survey_id) for fact in red])
        batch = [self._event(entry) for entry in entries]
        for event, pointer in zip(batch, self._log.append(origin, batch), strict=True):
            assert event.asset is not None
            self._latest[event.asset][event.partition, event.kind] = Latest(pointer, dict(event.indexed_tags))
        self.write_verdicts(origin, [entry.fact for entry in entries])

    def write_verdicts(self, origin: Origin, facts: Sequence[Fact]) -> None:
        batch = []
        for fact in facts:
            if fact.verdict:
                last = self._materialization(fact.asset, fact.survey_id)
                batch.append(
                    events.evaluation(fact.asset, fact.survey_id, fact.verdict, last and last.pointer)
                )
        self._log.append(origin, batch)

    def _event(self, entry: Entry) -> Event:
        fact, inputs = entry.fact, {}
        if fact.is_red:
            event = events.observation(fact.asset, fact.survey_id, fact.description, fact.metadata())
        else:
            inputs = {parent: self._input(fact, parent) for parent in DEPENDENCIES[fact.asset]}
            tags = events.provenance(fact.data_version, fact.code_version, inputs)
            description = f"Not rebuilt. {fact.description}" if entry.cached else fact.description
            event = events.materialization(fact.asset, fact.survey_id, description, fact.metadata(), tags)
        note = _Note(fact.status, fact.identity, {parent: version for parent, (version, _) in inputs.items()})
        return replace(event, indexed_tags={**event.indexed_tags, _NOTE: msgspec.json.encode(note).decode()})

    def _input(self, fact: Fact, parent: str) -> tuple[str, int | None]:
        if fact.outdated and parent in fact.outdated:
            return _OVERTAKEN
        last = self._materialization(parent, fact.survey_id)
        return self._version(parent, fact.survey_id), last.pointer.id if last else None

    def _has_right_staleness(self, fact: Fact, note: _Note) -> bool:
        if fact.outdated is None:
            return True
        versions = {parent: self._version(parent, fact.survey_id) for parent in DEPENDENCIES[fact.asset]}
        due = {p: self._due_versions.get((p, fact.survey_id), version) for p, version in versions.items()}
        # A parent that returns to the version consumed may be replacing a deleted event that we point to.
        return note.inputs != due if fact.outdated else note.inputs == versions == due

    def _version(self, asset: str, survey_id: str) -> str:
        if asset == CATALOG:
            return CATALOG_VERSION
        last = self._materialization(asset, survey_id)
        return (last and last.tags.get(DATA_VERSION)) or _ABSENT

    def _materialization(self, asset: str, survey_id: str) -> Latest | None:
        return self._latest.get(asset, {}).get((survey_id, MATERIALIZATION))

    def _note(self, asset: str, survey_id: str) -> _Note:
        last = self._materialization(asset, survey_id)
        observed = self._latest[asset].get((survey_id, OBSERVATION))
        if observed and _NOTE in observed.tags and (last is None or observed.pointer.id > last.pointer.id):
            last = observed
        return _decode_note(last.tags[_NOTE]) if last and _NOTE in last.tags else _Note()
