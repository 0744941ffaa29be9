"""Passes over the countries in which a run found nothing to do, for as long as their inputs stay the same.

Its file holds a digest of all that each such country's nodes were decided from, and how they ended. Without
the file, every node is decided again, with the same result.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from pip_assets.auxiliary.summary import EVERY_COUNTRY, Summary
from pip_assets.engine.step import WORLD
from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import NewerFormatError, StoreError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import digest
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.sources.settling import stamp_of
from pip_assets.store.artifacts import Listing
from pip_assets.store.sealed import seal, unseal
from pip_assets.store.state import State
from pip_assets.surveys.current import country_of
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Request

FILE = ".pip-assets/settled.json"
_RECORDS = ("receipts", "failures", "skips", "retired", "geographies", "pipeline_versions")
# Code versions cover what a step computes, and not the code that decides whether it has to.
_INSTALLED = digest(
    sorted(
        (name, stamp_of(Path(folder, name).stat()))
        for folder, _, names in os.walk(Path(__file__).parents[1])
        for name in names
        if name.endswith(".py")
    )
)


class _Entry(Struct, frozen=True):
    digest: str
    outcomes: list[NodeOutcome]


class _Saved(Struct, frozen=True):
    installed: str = _INSTALLED
    table_files: dict[str, str] = {}  # As `Project.table_files` has them.
    summaries: dict[str, Summary] = {}  # By the table's file name.
    entries: dict[str, _Entry] = {}  # By country, and for the world.


class Settled:
    """Serves only a request for everything that is out of date, since only that decides every node.

    For any other request, or none, no country is settled.
    """

    def __init__(self, project: Project, request: Request | None = None) -> None:
        self._project, self._request = project, request if request and request.is_for_everything else None
        self._saved = _read(project.root / FILE) if self._request else _Saved()
        self._digests: dict[str, str] = {}
        self._summaries: dict[str, Summary] = {}
        self.countries: set[str] = set()  # With WORLD if nothing at all has changed.

    def require_readable_tables(self) -> None:
        if not self._saved.summaries or self._saved.table_files != self._project.table_files():
            _ = self._project.auxiliary

    def compare(self, state: State, catalog: Catalog | None, decisions: Decisions, listing: Listing) -> None:
        """Sets `countries`. The nodes of the others must then be decided from these same arguments."""
        self._digests, self.countries = {}, set()
        if self._request is None or catalog is None or state.unaccounted:
            return
        project, saved, inputs = self._project, self._saved, defaultdict[str, list[object]](list)
        for key, value in _inputs(project, state, catalog, decisions, listing):
            inputs[country_of(key)].append((key, value))
        shared = digest(_shared(project, self._request))
        own = {country: _sha256([shared, values]) for country, values in inputs.items()}
        world = saved.entries.get(WORLD)
        if world and world.digest == digest([shared, own, project.table_files()]):
            self._summaries, self.countries = saved.summaries, set(saved.entries)
            return
        self._summaries = summaries = self._summarized()
        for country, rest in own.items():
            rows = {n: (s.digests[EVERY_COUNTRY], s.digests.get(country)) for n, s in summaries.items()}
            self._digests[country] = digest([rest, rows])
        self._digests[WORLD] = digest([shared, own, project.table_files()])
        self.countries = {
            name for name, was in saved.entries.items() if was.digest == self._digests.get(name)
        }

    def outcomes(self) -> list[NodeOutcome]:
        """As deciding their nodes again would give them."""
        entries = self._saved.entries
        return [outcome for name in sorted(self.countries) for outcome in entries[name].outcomes]

    def table_warnings(self) -> list[Finding]:
        if not self._summaries:
            return [finding for finding in self._project.auxiliary.findings if finding.severity != "note"]
        return [finding for summary in self._summaries.values() for finding in summary.warnings]

    def remember(self, outcomes: Iterable[NodeOutcome], busy: Collection[str]) -> None:
        """After a run that came to its end. In the `busy` countries it did work or changed the manifest."""
        if not self._digests:
            return
        ended = defaultdict[str, list[NodeOutcome]](list)
        for outcome in outcomes:
            ended[country_of(outcome.entity_id)].append(outcome)
        entries = {
            name: _Entry(inputs, ended[name])
            for name, inputs in self._digests.items()
            if name not in busy and all(each.end in ("cached", "skipped") for each in ended[name])
        }
        if entries.keys() != self._digests.keys():
            entries.pop(WORLD, None)
        saved = _Saved(_INSTALLED, self._project.table_files(), self._summaries, entries)
        if saved != self._saved:
            with suppress(StoreError):  # The workspace may be read-only.
                write_atomically(self._project.root / FILE, bytes(seal(saved)))

    def _summarized(self) -> dict[str, Summary]:
        """A table whose file is as it was keeps its summary."""
        tables, files, saved = self._project.auxiliary, self._project.table_files(), self._saved
        same = {name for name, sha256 in files.items() if sha256 and saved.table_files.get(name) == sha256}
        return tables.summaries({name: saved.summaries[name] for name in same & saved.summaries.keys()})


def _shared(project: Project, request: Request) -> object:
    return (
        str(project.root),
        project.settings.model_dump_json(),
        project.code,
        [step.name for step in project.steps],
        project.dataset_files is not None,
        request.inventory,
        request.check_missing,
    )


def _inputs(
    project: Project, state: State, catalog: Catalog, decisions: Decisions, listing: Listing
) -> Iterator[tuple[str, object]]:
    """All that a node is decided from, other than settings, code and tables, each with its entity or key."""
    for name, entry in catalog.entries.items():
        yield name, (entry, name in catalog.waiting, name in catalog.kept)
    for table in _RECORDS:
        yield from ((key, (table, record)) for key, record in getattr(state, table).items())
    yield from listing.files(step.stores for step in project.steps if step.stores)
    yield from ((each.survey_id, each) for each in decisions.all)  # Each one's status is as of today.
    if project.dataset_files:
        yield from ((name, repr(rows)) for name, rows in project.dataset_files.own_rows().items())


def _sha256(value: object) -> str:
    """Unlike `digest`, it does not sort, so a receipt counts the same whether or not it has been decoded."""
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()


def _read(path: Path) -> _Saved:
    with suppress(OSError, msgspec.DecodeError, NewerFormatError):
        if (saved := unseal(read_bytes(path), _Saved, str(path))) and saved.installed == _INSTALLED:
            return saved
    return _Saved()
