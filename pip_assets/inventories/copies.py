"""Keeps plain Parquet copies of the inventories in the store, for people without our package."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pip_assets.inventories import tables as inventories
from pip_assets.inventories.tables import Table
from pip_assets.model.errors import FileInUseError, StoreError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import ArtifactFact, Problem
from pip_assets.store.receipts import Changes, PublishedTable, new_id
from pip_assets.store.state import State
from pip_assets.store.storage import Storage
from pip_assets.store.store import INVENTORIES
from pip_assets.store.writer import Writer
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, DEFLATIONS, METADATA, VALIDATIONS

if TYPE_CHECKING:
    import pyarrow as pa

_VALIDATION_TABLES = (VALIDATIONS.stage,)
_OUTPUT_TABLES = (*(each.stage for each in (VALIDATIONS, CLEANINGS, METADATA, DEFLATIONS)), "failures")
NOT_REACHED = ArtifactFact(success=False)


class Copy(NamedTuple):
    stage: Stage
    role: str  # Its name among the stage's artifact facts.
    name: str
    follows: tuple[str, ...]  # The manifest's steps and tables that it is derived from.
    parts: Callable[[State], Iterable[Table]]

    @property
    def path(self) -> str:
        return f"{INVENTORIES}/{self.name}.parquet"

    def build(self, state: State) -> "pa.Table":
        import pyarrow as pa

        return pa.concat_tables(part.to_arrow() for part in self.parts(state))


class Published(NamedTuple):
    facts: dict[Stage, dict[str, ArtifactFact]]
    problems: dict[Stage, Problem]
    warnings: list[Finding]


def copies(inventory: str, release: str) -> list[Copy]:
    """In the order of writing. The report comes before its inventory, so that it is never behind."""
    return [
        Copy(
            "acquire",
            "inventory",
            inventory,
            (ACQUISITIONS.stage,),
            lambda s: [inventories.acquisition_inventory(s, inventory)],
        ),
        Copy("validate", "report", "validation_report", _VALIDATION_TABLES, inventories.report_parts),
        Copy(
            "validate",
            "inventory",
            "gmd_valid_inv",
            _VALIDATION_TABLES,
            lambda s: [inventories.validation_inventory(s)],
        ),
        Copy(
            "clean",
            "inventory",
            "pip_inventory",
            _OUTPUT_TABLES,
            lambda s: [inventories.pip_inventory(s, release)],
        ),
        Copy("clean", "retired", "pip_retired", ("retired",), lambda s: [inventories.retired_inventory(s)]),
    ]


def not_published(inventory: str) -> Published:
    published = Published({}, {}, [])
    for copy in copies(inventory, ""):
        published.facts.setdefault(copy.stage, {})[copy.role] = NOT_REACHED
    return published


def publish(writer: Writer, inventory: str, release: str) -> Published:
    """After one write fails no other is tried, and those that were needed are reported as not reached.

    A copy that someone has open is only a warning, and holds back no other stage's copies.
    """
    published, changes, waiting = not_published(inventory), Changes(), set[Stage]()
    for copy in copies(inventory, release):
        try:
            label = release if copy.name == "pip_inventory" else ""
            may_write = not published.problems and copy.stage not in waiting
            fact = _publish_one(writer, copy, label, changes, may_write)
        except StoreError as error:
            fact = getattr(error, "fact", NOT_REACHED)
            if isinstance(getattr(error, "cause", error), FileInUseError):
                waiting.add(copy.stage)
                published.warnings.append(_in_use(writer.store.root / copy.path))
            else:
                published.problems[copy.stage] = Problem.of(error)
        published.facts[copy.stage][copy.role] = fact
    if changes and not writer.stopped:
        try:
            writer.commit(changes)
        except StoreError as error:
            first = next(copy for copy in copies(inventory, release) if copy.name in changes.tables)
            published.problems.setdefault(first.stage, Problem.of(error))
    return published


def _in_use(path: Path) -> Finding:
    message = (
        f"{path} is open in another program, or read-only, so it was not brought up to date. The run's "
        "work is kept. Close it, and the next run rewrites it."
    )
    return Finding("warning", "inventory_in_use", message)


class _Unverified(StoreError):
    def __init__(self, cause: StoreError, fact: ArtifactFact) -> None:
        super().__init__(str(cause), cause.error_type)
        self.cause, self.fact = cause, fact


def _publish_one(writer: Writer, copy: Copy, label: str, changes: Changes, may_write: bool) -> ArtifactFact:
    state, storage = writer.state, writer.store.storage
    known, on_disk = state.tables.get(copy.name), storage.sha256(copy.path)
    version = known.version_id if known and known.sha256 == on_disk else None
    last_change = state.last_change(*copy.follows)
    if (version and known and known.as_of >= last_change and known.release == label) or not (
        last_change or on_disk
    ):
        return ArtifactFact(trustworthy=True, skipped=True, version_id=version)
    from pip_assets.formats.parquet import to_parquet

    data = memoryview(to_parquet(copy.build(state)))
    sha256 = hashlib.sha256(data).hexdigest()
    if sha256 == on_disk:
        changes.tables[copy.name] = table = PublishedTable(version or new_id(), state.number, sha256, label)
        return ArtifactFact(trustworthy=True, skipped=True, version_id=table.version_id)
    if not may_write:
        return ArtifactFact(success=False, trustworthy=True, version_id=version)
    writer.check_fence()
    reconciled = _write_verified(storage, copy.path, data, sha256, on_disk, version)
    changes.tables[copy.name] = table = PublishedTable(new_id(), state.number, sha256, label)
    return ArtifactFact(True, True, True, reconciled=reconciled, version_id=table.version_id)


def _write_verified(
    storage: Storage, path: str, data: memoryview, sha256: str, before: str | None, version: str | None
) -> bool:
    """Only reading back tells what a write did. Returns whether it took effect despite an error."""
    error = None
    try:
        storage.write(path, data)
    except StoreError as raised:
        error = raised
    try:
        after = storage.sha256(path)
    except StoreError as unreadable:
        raise _Unverified(error or unreadable, ArtifactFact(attempted=True, success=False)) from None
    if after == sha256:
        return error is not None
    unchanged = after == before
    fact = ArtifactFact(True, False, unchanged, reconciled=True, version_id=version if unchanged else None)
    message = (
        f"{storage.root / path} does not hold what was just written to it. "
        "Test the share with `pip-assets store probe`, then run again."
    )
    raise _Unverified(error or StoreError(message), fact)
