"""The consumer contract. It reads a release's folder and nothing else, as an outsider would."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec import Struct

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.formats.atomic import read_bytes
from pip_assets.formats.file_errors import why
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.release.frozen import adding_up
from pip_assets.release.frozen.desktop_files import is_desktop_file
from pip_assets.release.frozen.manifest import (
    MANIFEST,
    MICRODATA,
    MISSING_TEXTS,
    PARTITIONS,
    PUBLIC,
    SEAL,
    Manifest,
    ReleaseError,
    TableLayout,
    read_manifest,
)
from pip_assets.release.frozen.recomputing import Row, wrong_conversions, wrong_estimates

CLAUSES = {
    "manifest": "The manifest is whole, and of a format that we know.",
    "checksums": "Each file is there with its checksum, and there is no other.",
    "schemas": "Each table has the columns, types and rows that the manifest states.",
    "keys": "Keys are unique, and each reference finds its row.",
    "missing_values": "No text stands for a missing value.",
    "estimates": "The records give the estimates, at the prices that the release states.",
    "totals": "The bins bear out the line-up, and the totals add up from it.",
}
Breach = tuple[str, str]  # A clause, and what breaks it.
_NEEDED = ("surveys", "estimates", "auxiliary_values")


class Contract(Struct, frozen=True):
    """A finding for each clause. One that could not be tried is a note, and `totals` needs a line-up."""

    passed: bool
    release: str
    findings: list[Finding]
    files: int = 0


def run_contract(folder: Path, *, public_only: bool = False, progress: Progress | None = None) -> Contract:
    """`public_only` is for an export without records."""
    try:
        manifest = read_manifest(folder)
    except ReleaseError as error:
        return Contract(
            False, folder.name, [Finding("error", "manifest", str(error), CLAUSES["manifest"], 1)]
        )
    reader = _Reader(folder, manifest, public_only)
    breaches = defaultdict(list)
    for clause, text in reader.breaches(progress):
        breaches[clause].append(text)
    if not public_only and not (folder / MICRODATA).exists():
        breaches["checksums"].insert(0, f"there is no {MICRODATA} folder (an export needs --public-only)")
    findings = []
    for clause, claim in CLAUSES.items():
        if texts := breaches[clause]:
            findings.append(Finding("error", clause, f"{some_of(texts, 5, '; ')}.", claim, len(texts)))
        elif clause == "estimates" and not reader.has_recomputed_all:
            findings.append(Finding("note", clause, "Not every file of records was read.", claim))
        elif clause == "totals" and not reader.has_added_up:
            if manifest.lineup:
                findings.append(Finding("note", clause, "Not every table of the line-up was read.", claim))
        else:
            findings.append(Finding("success", clause, "", claim, 0))
    return Contract(not any(breaches.values()), manifest.name, findings, len(reader.files))


def require_contract(folder: Path, refusal: str, progress: Progress | None = None) -> None:
    contract = run_contract(folder, progress=progress)
    if not contract.passed:
        faults = " ".join(finding.message for finding in contract.findings if finding.severity == "error")
        raise ReleaseError(f"{refusal}, as it fails the consumer contract: {faults}", "contract_failed")


class _Reader:
    def __init__(self, folder: Path, manifest: Manifest, public_only: bool) -> None:
        self._folder, self._manifest, self._top = folder, manifest, PUBLIC if public_only else ""
        self.files = {path: file for path, file in manifest.files.items() if path.startswith(self._top)}
        self._layouts = {layout.path: (name, layout) for name, layout in manifest.tables.items()}
        self._tables: dict[str, pa.Table] = {}
        self._rows: dict[str, defaultdict[str, list[Row]]] = {}  # By table and pip_id.
        self._recomputed: set[str] = set()

    @property
    def has_recomputed_all(self) -> bool:
        return self._recomputed == set(self._manifest.record_files())

    @property
    def has_added_up(self) -> bool:
        return self._manifest.lineup is not None and set(adding_up.TABLES) <= set(self._tables)

    def breaches(self, progress: Progress | None) -> Iterator[Breach]:
        yield from self._strangers()
        yield from (("schemas", f"{path} is not listed") for path in self._layouts if path not in self.files)
        needed = dict.fromkeys((*_NEEDED, *(adding_up.TABLES if self._manifest.lineup else ())))
        yield from (("schemas", f"it has no table {n}") for n in needed if n not in self._manifest.tables)
        for path in (path for path in self.files if path.startswith(PUBLIC)):
            yield from self._of_file(path)
        yield from self._of_keys()
        if set(_NEEDED) <= set(self._tables):
            self._rows = {name: _by_output(self._tables[name]) for name in _NEEDED}
            stated = {pip_id: rows[0]["path"] for pip_id, rows in self._rows["surveys"].items()}
            for pip_id, _ in sorted(stated.items() ^ self._manifest.record_files().items()):
                yield "keys", f"surveys and the manifest differ on the records of {pip_id}"
        if self.has_added_up:
            yield from (("totals", text) for text in adding_up.wrong_totals(self._tables, self._manifest))
        records = [path for path in self.files if not path.startswith(PUBLIC)]
        for some in in_parallel(lambda path: list(self._of_file(path)), records, progress):
            yield from some

    def _strangers(self) -> Iterator[Breach]:
        for path in sorted((self._folder / self._top).rglob("*")):
            name = path.relative_to(self._folder).as_posix()
            is_known = name in self.files or name in (MANIFEST, SEAL) or is_desktop_file(path.name)
            if not is_known and not path.is_dir():
                yield "checksums", f"{name} is not part of the release"

    def _of_file(self, path: str) -> Iterator[Breach]:
        file = self.files[path]
        try:
            data = read_bytes(self._folder / path)
        except OSError as error:
            is_gone = isinstance(error, FileNotFoundError)
            yield "checksums", f"{path} {'is missing' if is_gone else f'cannot be read ({why(error)})'}"
            return
        if hashlib.sha256(data).hexdigest() != file.sha256:
            yield "checksums", f"{path} has been altered"
        elif path.endswith(".parquet"):
            name, layout = self._layouts.get(path, (None, self._manifest.microdata))
            try:
                table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
            except (pa.ArrowException, OSError):
                yield "schemas", f"{path} is not a Parquet file"
                return
            del data
            if misfits := list(_misfits(table, layout, file.rows)):
                yield from (("schemas", f"{path} {misfit}") for misfit in misfits)
                return
            yield from (
                ("missing_values", f"{path} has some in {column}") for column in _spelt_missing(table)
            )
            if name:
                self._tables[name] = table
            elif file.pip_id and self._rows and self._rows["surveys"].get(file.pip_id):
                yield from self._of_records(path, file.pip_id, table)

    def _of_records(self, path: str, pip_id: str, records: pa.Table) -> Iterator[Breach]:
        (survey, *_), estimates, values = (self._rows[name].get(pip_id, []) for name in _NEEDED)
        if records["pip_id"].unique().to_pylist() != [pip_id]:
            yield "keys", f"{path} holds records that are not of {pip_id}"
        if path.split("/")[1:-1] != [f"{name}={survey[name]}" for name in PARTITIONS]:
            yield "keys", f"{path} is in another partition than surveys gives it"
        floor = self._manifest.query.floor
        yield from (("estimates", text) for text in wrong_conversions(records, survey, values))
        yield from (("estimates", text) for text in wrong_estimates(records, survey, estimates, floor))
        self._recomputed.add(pip_id)

    def _of_keys(self) -> Iterator[Breach]:
        for name, table in self._tables.items():
            layout = self._manifest.tables[name]
            for key, rows in Counter(
                zip(*(table[part].to_pylist() for part in layout.key), strict=True)
            ).items():
                if rows > 1 or None in key:
                    yield "keys", f"{name} has {rows} rows with the key {', '.join(map(str, key))}"
            for to in (to for to in layout.references if to.table in self._tables):
                known = set(self._tables[to.table][to.column].to_pylist())
                used: list[Any] = table[to.column].drop_null().unique().to_pylist()
                for orphan in sorted(set(used) - known):
                    yield "keys", f"{orphan} is in {name} and not in {to.table}"


def _misfits(table: pa.Table, layout: TableLayout, rows: int | None) -> Iterator[str]:
    found = {field.name: str(field.type) for field in table.schema}
    for name in dict.fromkeys([*layout.columns, *found]):
        if found.get(name) != layout.columns.get(name):
            yield f"has {name} as {found.get(name, 'no column')}, not {layout.columns.get(name, 'absent')}"
    if table.num_rows != rows:
        yield f"has {table.num_rows:,} rows, not {rows}"


def _spelt_missing(table: pa.Table) -> Iterator[str]:
    spellings = pa.array(MISSING_TEXTS)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count == len(column):
            continue
        if (
            column.type == pa.string()
            and pc.any(pc.is_in(pc.utf8_trim_whitespace(column), spellings)).as_py()
        ):
            yield name
        if pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py():
            yield name


def _by_output(table: pa.Table) -> defaultdict[str, list[Row]]:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.to_pylist():
        rows[row["pip_id"]].append(row)
    return rows
