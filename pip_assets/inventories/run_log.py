"""The run log: a file of typed JSON lines for each run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby

import msgspec
from msgspec import Struct

from pip_assets.model.controls import Control
from pip_assets.model.errors import StoreError
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import Failure, LogFact, NodeEnd, RunResult
from pip_assets.quality.controls import ALL, CATALOG, KINDS, Checked, VariableCheck, worst_per_item
from pip_assets.store.receipts import now
from pip_assets.store.sealed import FORMAT_VERSION, read_header
from pip_assets.store.store import RUN_LOGS, Store


class Entry(Struct, frozen=True, tag_field="entry", rename="camel"):
    run_id: str
    as_at: datetime


class Started(Entry, frozen=True, tag="attempt"):
    stages: tuple[Stage, ...]
    release: str
    format_version: int = msgspec.field(default=FORMAT_VERSION, name="format_version")


class Failed(Entry, frozen=True, tag="failure"):
    stage: Stage
    failure: Failure


class Completed(Entry, frozen=True, tag="completion"):
    stage: Stage
    outcome: str
    counts: dict[NodeEnd, int]
    classified: dict[str, int] = {}  # Of validation: how many came out valid, and invalid.


class ControlLine(Entry, frozen=True, tag="control"):
    job_id: str
    stage: str
    provider: str
    dataset: str
    variable: str
    country: str
    control_id: str
    check_type: str
    dimension: str
    value: int
    state: str
    message: str


class Summary(Entry, frozen=True, tag="summary"):
    outcome: str
    controls: list[Control]


class StageAttempt(Struct, frozen=True):
    """`outcome` is "unfinished" for a run that is still going, was interrupted, or has a damaged log."""

    stage: Stage
    run_id: str
    started_at: datetime
    outcome: str
    counts: dict[NodeEnd, int]
    classified: dict[str, int]
    by_error_type: dict[str, int]
    by_country: dict[str, int]
    failures: list[Failure]


_DECODER = msgspec.json.Decoder(Started | Failed | Completed | ControlLine | Summary)
_NUMBERED = re.compile(r"v([0-9]{10})-")  # The letter sorts these after logs that are named by their time.
_DIMENSIONS = {"success": "Successes", "failure": "Failures", "warning": "Warnings", "total": "Checked"}
_JOBS = {"download": "survey-downloader", "load": "survey-extractor", "process": "survey-transformer"}


class RunLog:
    """The file's name starts with the manifest version at which the run took the lease, as clocks differ."""

    def __init__(self, store: Store, started: Started) -> None:
        self._store = store
        self._started = started
        self._name = ""

    def begin(self, version: int) -> None:
        with suppress(StoreError):  # A manifest that was lost counts from 1 again, and its logs remain.
            earlier = filter(None, map(_NUMBERED.match, self._store.storage.names(RUN_LOGS)))
            version = max([version, *(int(match[1]) + 1 for match in earlier)])
        started = self._started
        self._name = f"{RUN_LOGS}/v{version:010d}-{started.as_at:%Y%m%dT%H%M%S}-{started.run_id}.jsonl"
        self._write([])

    def finish(
        self,
        result: RunResult,
        checks: list[Checked],
        variables: list[VariableCheck],
        provider: str,
        classified: dict[str, int],
    ) -> LogFact:
        at, entries = (result.run_id, now()), list[Entry]()
        for stage in self._started.stages:
            ended = result.stages[stage]
            entries += [Failed(*at, stage, failure) for failure in ended.failures]
            entries.append(
                Completed(*at, stage, ended.outcome, ended.counts, classified if stage == "validate" else {})
            )
        entries += [*_control_lines(at, provider, checks), *_variable_lines(at, provider, variables)]
        return self._write([*entries, Summary(*at, result.outcome, result.controls)])

    def _write(self, entries: Iterable[Entry]) -> LogFact:
        try:
            self._store.storage.write(
                self._name, msgspec.json.Encoder().encode_lines([self._started, *entries])
            )
        except StoreError as error:
            return LogFact(False, str(error))
        return LogFact(True)


def _control_lines(at: tuple[str, datetime], provider: str, checks: list[Checked]) -> Iterator[ControlLine]:
    for control_id, kind in KINDS.items():
        own = [check for check in checks if check.control_id == control_id]
        for country, counted in _by_country(worst_per_item(own)):
            wrong = (c for c in own if c.dimension != "success" and country in (ALL, c.item[:3].upper()))
            variable = ", ".join(sorted({check.variable for check in wrong} - {""})) or ALL
            context = (_JOBS[kind.stage], kind.stage, provider, "GMD", variable, country)
            yield from _lines(at, (*context, control_id, kind.check_type), counted)


def _variable_lines(
    at: tuple[str, datetime], provider: str, checks: list[VariableCheck]
) -> Iterator[ControlLine]:
    for (check_type, variable), own in groupby(sorted(checks), lambda check: check[:2]):
        for country, counted in _by_country(own):
            context = (_JOBS["process"], "process", provider, "GMD", variable, country)
            lines = _lines(at, (*context, "variable-checks", check_type), counted)
            yield from (line for line in lines if line.value)  # There are many variables.


def _by_country(checks: Iterable[Checked | VariableCheck]) -> list[tuple[str, Counter[str]]]:
    """The counts over all countries, then for each country that was not all successes."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter, {ALL: Counter()})
    for check in checks:
        for country in {ALL, ALL if check.item == CATALOG else check.item[:3].upper()}:
            counts[country].update((check.dimension, "total"))
    return [(name, n) for name, n in counts.items() if name == ALL or n["success"] < n["total"]]


def _lines(
    at: tuple[str, datetime], context: tuple[str, str, str, str, str, str, str, str], counted: Counter[str]
) -> Iterator[ControlLine]:
    state = "active" if counted["total"] else "inactive"
    for dimension, noun in _DIMENSIONS.items():
        yield ControlLine(
            *at, *context, dimension, counted[dimension], state, f"{noun}: {counted[dimension]:,}"
        )


def _newest_first(store: Store) -> Iterator[list[Entry]]:
    for name in sorted(store.storage.names(RUN_LOGS), reverse=True):
        path = f"{RUN_LOGS}/{name}"
        lines = (store.storage.read(path) or b"").splitlines() if name.endswith(".jsonl") else []
        if lines and read_header(lines[0], path) and (entries := _readable(lines)):
            yield entries


def _readable(lines: list[bytes]) -> list[Entry]:
    """Up to any damage. The run then counts as unfinished, so an older one cannot pass for the latest."""
    entries = []
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        for line in lines:
            entries.append(_DECODER.decode(line))
    return entries


def latest_controls(store: Store) -> list[Control]:
    """Those of the last run that finished."""
    return next((run[-1].controls for run in _newest_first(store) if isinstance(run[-1], Summary)), [])


def latest_attempts(store: Store, stages: Sequence[Stage]) -> list[StageAttempt]:
    """Each stage's latest attempt alone, so that a failure that has been mended does not linger."""
    attempts: dict[Stage, StageAttempt] = {}
    for started, *entries in _newest_first(store):
        for stage in started.stages if isinstance(started, Started) else ():
            if stage not in attempts:
                attempts[stage] = _attempt(stage, started, entries)
        if attempts.keys() >= set(stages):
            break
    return [attempts[stage] for stage in stages if stage in attempts]


def _attempt(stage: Stage, started: Entry, entries: list[Entry]) -> StageAttempt:
    failures = [entry.failure for entry in entries if isinstance(entry, Failed) and entry.stage == stage]
    unfinished = Completed(started.run_id, started.as_at, stage, "unfinished", {})
    end = next((e for e in entries if isinstance(e, Completed) and e.stage == stage), unfinished)
    return StageAttempt(
        stage,
        started.run_id,
        started.as_at,
        end.outcome,
        end.counts,
        end.classified,
        dict(Counter(failure.error_type for failure in failures).most_common()),
        dict(Counter(f.survey_id[:3].upper() for f in failures if f.survey_id).most_common()),
        failures,
    )
