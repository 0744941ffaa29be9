"""Checks every stored file against its checksum."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.store.artifacts import RAW
from pip_assets.store.manifest import file_name
from pip_assets.store.receipts import Artifact
from pip_assets.store.state import State
from pip_assets.store.store import INVENTORIES, Store
from pip_assets.surveys.current import CurrentReceipts
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS

_READERS = 4  # Hashing releases the interpreter's lock, and a share serves several reads at once.
_NEXT_RUN = "The next `pip-assets run` repairs it."


class Verification(Struct, frozen=True):
    passed: bool
    files: int
    bytes: int
    compared: int  # Survey files read both ways.
    findings: list[Finding]


def verify(project: Project, *, readers: bool = False) -> Verification:
    """Takes no lease. Damage that it finds is marked, so that the next plan sees it."""
    store, state = project.store, project.store.read()
    present = store.artifacts.sizes(step.stores for step in project.all_steps if step.stores)
    on_record = {artifact.path: artifact for artifact in state.artifacts()}
    # The outputs of a failing survey are not among these, as no run can repair them until it is mended.
    receipts = map(CurrentReceipts(project.steps, state).of, (step.name for step in project.steps))
    current = {file.path for each in receipts for receipt in each.values() for file in receipt.artifacts()}
    earlier = {
        artifact.path: artifact
        for segment in store.manifest.history()
        for artifact in segment.changes.artifacts()
        # `gc` may have deleted an earlier output, but never a delivery.
        if artifact.path in present or artifact.path.startswith(f"{RAW}/")
    }
    artifacts = earlier | on_record
    with ThreadPoolExecutor(_READERS) as threads:
        found = dict(zip(artifacts, threads.map(store.storage.sha256, artifacts), strict=True))
    findings = [*_manifest_findings(store, state), *_copy_findings(store, state)]
    damaged = {path for path, artifact in artifacts.items() if found[path] != artifact.sha256}
    for path in sorted(damaged):
        findings.append(_about_damage(path, found[path] is None, path in current))
        if path in on_record:
            store.artifacts.mark_damaged(path)
    for path in store.artifacts.marks() & (artifacts.keys() - damaged):
        store.artifacts.clear_mark(path)  # It was restored by hand, or one read went wrong.
    held = (each.artifact for each in ACQUISITIONS.of(state).values() if readers and each.files)
    raws = [raw for raw in held if raw.path not in damaged]
    findings += filter(None, (_compare_readers(store, raw) for raw in raws))
    passed = all(finding.severity != "error" for finding in findings)
    return Verification(passed, len(artifacts), sum(a.size for a in artifacts.values()), len(raws), findings)


def _about_damage(path: str, missing: bool, is_current: bool) -> Finding:
    code, cause = (
        ("output_missing", "is missing") if missing else ("output_drift", "does not match its checksum")
    )
    if is_current:
        return Finding("error", code, f"It {cause}. {_NEXT_RUN}", file=path)
    message = f"This earlier version {cause}. Nothing current needs it; a backup can restore it."
    return Finding("warning", code, message, file=path)


def _manifest_findings(store: Store, state: State) -> Iterator[Finding]:
    readable = {segment.number for segment in store.manifest.history()}
    for number in sorted({*range(1, state.number + 1), *state.newly_lost} - readable):
        if number in state.newly_lost:
            yield Finding(
                "error", "manifest_damaged", f"It is missing or damaged. {_NEXT_RUN}", file=file_name(number)
            )
        else:
            message = "It is missing or damaged. What is current does not rest on it, but history has a gap."
            yield Finding("warning", "manifest_damaged", message, file=file_name(number))
    for number in store.manifest.numbers()[1]:
        if store.manifest.snapshot(number) is None:
            message = "It is damaged, and the segments are read in its place."
            yield Finding("warning", "snapshot_damaged", message, file=file_name(number, "snapshot"))
    if state.unaccounted:
        message = f"{len(state.unaccounted):,} outputs have no record. Rebuild them with `run --bootstrap`."
        yield Finding("error", "unknown_provenance", message)


def _copy_findings(store: Store, state: State) -> Iterator[Finding]:
    for name, table in state.tables.items():
        if store.storage.sha256(path := f"{INVENTORIES}/{name}.parquet") != table.sha256:
            yield Finding(
                "warning", "copy_differs", f"This copy is not the one on record. {_NEXT_RUN}", file=path
            )


def _compare_readers(store: Store, raw: Artifact) -> Finding | None:
    from pip_assets.formats.stata.read import open_stata

    data = store.artifacts.read(raw)
    try:
        tuned = open_stata(data, raw.path).to_table()
    except SurveyError:
        return None  # It fails in every run, with its own message.
    try:
        other = open_stata(data, raw.path, reader="pyreadstat").to_table()
    except SurveyError as error:
        return Finding("warning", "readers_differ", f"Only the tuned reader reads it. {error}", file=raw.path)
    names = dict.fromkeys([*tuned.column_names, *other.column_names])
    shared = set(tuned.column_names) & set(other.column_names)
    if differing := [name for name in names if name not in shared or not tuned[name].equals(other[name])]:
        message = f"The readers differ on {', '.join(differing)}. Set `reader: pyreadstat`, and report it."
        return Finding("error", "readers_differ", message, file=raw.path)
    return None
