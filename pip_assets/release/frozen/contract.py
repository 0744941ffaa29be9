"""The consumer contract. It reads a release's folder and nothing else, as an outsider would."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from msgspec import Struct

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.config.settings import Settings
from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.file_errors import why
from pip_assets.formats.local_file import LocalFile, chunks_of
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.release.frozen import adding_up
from pip_assets.release.frozen.desktop_files import is_desktop_file
from pip_assets.release.frozen.manifest import (
    MANIFEST,
    MICRODATA,
    PUBLIC,
    SEAL,
    Manifest,
    ReleaseError,
    read_manifest,
)
from pip_assets.release.frozen.record_check import STATED, Breach, RecordCheck, opened
from pip_assets.release.frozen.rounding import unlike_exact
from pip_assets.surveys.memory import surveys_at_once

CLAUSES = {
    "manifest": "The manifest is whole, and of a format that we know.",
    "checksums": "Each file is there with its checksum, and there is no other.",
    "schemas": "Each table has the columns, types and rows that the manifest states.",
    "keys": "Keys are unique, and each reference finds its row.",
    "missing_values": "No text stands for a missing value.",
    "estimates": "The records give the exact estimates at the stated prices, and those the public ones.",
    "totals": "The bins bear out the line-up, and the totals add up from it.",
}
Checked = Mapping[str, list[Breach]]  # By path: the files of records that were checked as they were written.


class Contract(Struct, frozen=True):
    """A finding for each clause. One that could not be tried is a note, and `totals` needs a line-up."""

    passed: bool
    release: str
    findings: list[Finding]
    files: int = 0


def run_contract(
    folder: Path,
    *,
    public_only: bool = False,
    progress: Progress | None = None,
    checked: Checked | None = None,
    settings: Settings | None = None,
) -> Contract:
    """`public_only` is for an export without records. `settings` limit the memory."""
    try:
        manifest = read_manifest(folder)
    except ReleaseError as error:
        return Contract(
            False, folder.name, [Finding("error", "manifest", str(error), CLAUSES["manifest"], 1)]
        )
    reader = _Reader(folder, manifest, public_only)
    breaches = defaultdict(list)
    for clause, text in reader.breaches(progress, checked or {}, settings):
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


def require_contract(
    folder: Path,
    refusal: str,
    progress: Progress | None = None,
    checked: Checked | None = None,
    settings: Settings | None = None,
) -> None:
    contract = run_contract(folder, progress=progress, checked=checked, settings=settings)
    if not contract.passed:
        faults = " ".join(finding.message for finding in contract.findings if finding.severity == "error")
        raise ReleaseError(f"{refusal}, as it fails the consumer contract: {faults}", "contract_failed")


class _Reader:
    def __init__(self, folder: Path, manifest: Manifest, public_only: bool) -> None:
        self._folder, self._manifest, self._top = folder, manifest, PUBLIC if public_only else ""
        self.files = {path: file for path, file in manifest.files.items() if path.startswith(self._top)}
        self._tables, self._internal = dict[str, pa.Table](), dict[str, pa.Table]()
        parts = [(manifest.tables, self._tables), ({} if public_only else manifest.internal, self._internal)]
        self._layouts = {each.path: (name, each, read) for part, read in parts for name, each in part.items()}
        self._records = RecordCheck(manifest.microdata, {}, manifest.query.floor)

    @property
    def has_recomputed_all(self) -> bool:
        return self._records.recomputed == set(self._manifest.record_files())

    @property
    def has_added_up(self) -> bool:
        return self._manifest.lineup is not None and set(adding_up.TABLES) <= set(self._tables)

    def breaches(
        self, progress: Progress | None, checked: Checked, settings: Settings | None
    ) -> Iterator[Breach]:
        yield from self._strangers()
        yield from (("schemas", f"{path} is not listed") for path in self._layouts if path not in self.files)
        needed = dict.fromkeys((*STATED, *(adding_up.TABLES if self._manifest.lineup else ())))
        yield from (("schemas", f"it has no table {n}") for n in needed if n not in self._manifest.tables)
        first = [path for path in self.files if path.startswith(PUBLIC) or path in self._layouts]
        for path in first:
            yield from self._of_file(path)
        yield from self._of_references()
        is_rounded = bool(self._manifest.internal)
        exact = {n: t for n, t in self._tables.items() if n not in self._manifest.internal} | self._internal
        self._records = RecordCheck(self._manifest.microdata, exact, self._manifest.query.floor)
        yield from unlike_exact(self._tables, self._internal, self._manifest.query.min_households)
        if self._records.rows:
            stated = {pip_id: rows[0]["path"] for pip_id, rows in self._records.rows["surveys"].items()}
            for pip_id, _ in sorted(stated.items() ^ self._manifest.record_files().items()):
                yield "keys", f"surveys and the manifest differ on the records of {pip_id}"
        if self.has_added_up:
            yield from (
                ("totals", text) for text in adding_up.wrong_totals(self._tables, self._manifest, is_rounded)
            )
            if is_rounded and set(adding_up.TABLES) <= set(exact):
                yield from (("totals", text) for text in adding_up.wrong_totals(exact, self._manifest))
        elif {"distributions", "estimates"} <= set(self._tables):
            yield from (
                ("estimates", t) for t in adding_up.wrong_bins(self._tables, self._manifest, is_rounded)
            )
        records = [path for path in self.files if path not in checked and path not in first]
        at_once = surveys_at_once(settings, max((self.files[path].rows or 0 for path in records), default=0))
        found = in_parallel(lambda path: list(self._of_file(path)), records, progress, at_once)
        for some in chain(checked.values(), found):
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
            with open_to_read(self._folder / path) as source:
                data = LocalFile.of(chunks_of(source))
        except OSError as error:
            is_gone = isinstance(error, FileNotFoundError)
            yield "checksums", f"{path} {'is missing' if is_gone else f'cannot be read ({why(error)})'}"
            return
        if data.sha256() != file.sha256:
            yield "checksums", f"{path} has been altered"
        elif path in self._layouts:
            name, layout, read = self._layouts[path]
            table, found = opened(path, data, layout, file.rows)
            yield from found
            if table is not None:
                read[name] = table.to_table()
        elif path.endswith(".parquet"):
            yield from self._records.breaches(path, file.pip_id, file.rows, data)

    def _of_references(self) -> Iterator[Breach]:
        for name, table in self._tables.items():
            layout = self._manifest.tables[name]
            for to in (to for to in layout.references if to.table in self._tables):
                known = set(self._tables[to.table][to.column].to_pylist())
                used: list[Any] = table[to.column].drop_null().unique().to_pylist()
                for orphan in sorted(set(used) - known):
                    yield "keys", f"{orphan} is in {name} and not in {to.table}"
