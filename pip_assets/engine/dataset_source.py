"""Datasets as surveys of the catalog, beside those of the workspace's other source."""

import hashlib
import io
import json
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pip_assets.config.dataset import Dataset, delivery_path
from pip_assets.engine.datasets import DatasetFiles, broken_file
from pip_assets.ingest.checking import CheckedDataset
from pip_assets.ingest.identity import checksum, digest
from pip_assets.ingest.ingest_record import record_failure, record_ingest
from pip_assets.model.catalog import DATASET_FAILED, DATASET_MARK, Catalog, CatalogEntry, Sink, Source
from pip_assets.model.errors import CatalogError, StillCopyingError, SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.sources.folder import SETTLE_SECONDS, FolderSource
from pip_assets.sources.folder_listing import list_folder, stamp_of

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.ingest.harmonise import Facts, Harmonised

Hashed = dict[str, tuple[str, str]]  # By path: size and time (empty when too recent to trust), and SHA-256.
Entries = Mapping[str, CatalogEntry]


class DatasetSource:
    """Without `other`, the surveys of the other source stay as they are on record."""

    def __init__(self, root: Path, files: DatasetFiles, other: Source | None, notices: list[Finding]) -> None:
        self._root = root
        self._files = files
        self._other = other
        self._notices = notices
        self._listed_twice: set[str] = set()
        self._stamps: dict[str, str] = {}  # Of each file, when it was hashed.
        self._one_at_a_time = threading.Lock()  # A whole delivery is in memory while it is ingested.
        self.facts: dict[str, Facts] = {}  # By dataset, of those ingested so far.

    def discover(self, known: Entries, *, rehash: bool = False) -> Catalog:
        catalog = self._other_catalog({s: e for s, e in known.items() if not e.is_dataset}, rehash)
        entries, findings = dict(catalog.entries), list(catalog.findings)
        spellings = {survey_id.upper(): survey_id for survey_id in catalog.entries}
        for survey_id, checked in self._files.by_survey.items():
            if survey_id.upper() in spellings:
                self._listed_twice.add(survey_id)
            entries[survey_id] = self._entry(survey_id, checked, known.get(survey_id), rehash)
            findings += _superseding(checked, survey_id, catalog)
        for checked in self._files.checked:
            findings += [finding for finding in checked.findings if finding.severity != "error"]
        findings += [Finding("error", DATASET_FAILED, str(broken_file(c))) for c in self._files.nameless]
        return Catalog(entries, catalog.waiting, tuple(findings))

    def delivers(self, module: str) -> bool:
        return module in WELFARE_MODULES or self._other is None or self._other.delivers(module)

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        if not entry.is_dataset:
            assert self._other is not None
            return self._other.fetch(entry, sink)
        from pip_assets.formats.stata.write import write_stata

        with self._one_at_a_time:
            buffer = io.BytesIO()
            write_stata(self.harmonised(entry.survey_id), buffer)
            sink.write(buffer.getbuffer())
        return entry

    def harmonised(self, survey_id: str) -> "pa.Table":
        """The standard table of a dataset that `discover` has listed. The step is recorded either way."""
        checked = self._files.by_survey[survey_id]
        try:
            dataset, result = self._harmonise(survey_id, checked)
        except SurveyError as error:
            self._notices += record_failure(self._root, checked.name, str(error))
            raise
        facts = self.facts[checked.name] = result.facts
        self._notices += [replace(finding, file=checked.document.name) for finding in facts.findings]
        self._notices += record_ingest(self._root, dataset, facts)
        return result.table

    def refuse_if_listed(self, survey_id: str, entries: Entries) -> None:
        if any(listed.upper() == survey_id.upper() and not entries[listed].is_dataset for listed in entries):
            raise self._listed_twice_error(survey_id)

    def stop(self) -> None:
        if self._other:
            self._other.stop()

    def _other_catalog(self, known: Entries, rehash: bool) -> Catalog:
        if self._other is None:
            return Catalog(dict(known))
        try:
            return self._other.discover(known, rehash=rehash)
        except CatalogError:
            # A folder that has never held a survey is no fault in a workspace of datasets.
            if known or not self._files.checked or not isinstance(self._other, FolderSource):
                raise
            files, misnamed = list_folder(self._other.root, ()) if self._other.root.exists() else ([], [])
            if files:
                raise
            return Catalog({}, findings=tuple(misnamed))

    def _entry(
        self, survey_id: str, checked: CheckedDataset, before: CatalogEntry | None, rehash: bool
    ) -> CatalogEntry:
        dataset, dictionary, location = checked.dataset, checked.dictionary, checked.document.name
        if dataset is None or dictionary is None or survey_id in self._listed_twice:
            return CatalogEntry(
                survey_id, f"{survey_id}.dta", f"{DATASET_MARK}mistakes={digest(checked.errors)}", location
            )
        earlier: Hashed = (
            json.loads(before.stamp or "{}") if before and before.is_dataset and not rehash else {}
        )
        hashed = {path: self._hash(path, earlier.get(path)) for path, _ in dataset.files.values()}
        parts = checksum(dataset, dictionary, [hashed[path][1] for path, _ in dataset.files.values()])
        return CatalogEntry(survey_id, f"{survey_id}.dta", DATASET_MARK + parts, location, json.dumps(hashed))

    def _hash(self, setting: str, earlier: tuple[str, str] | None) -> tuple[str, str]:
        path = delivery_path(self._root, setting)
        try:
            status = path.stat()
            stamp = self._stamps[setting] = stamp_of(status)
            if earlier and earlier[0] == stamp:
                return earlier
            settled = time.time() - status.st_mtime > SETTLE_SECONDS
            with path.open("rb") as file:
                return stamp if settled else "", hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return "", "unreadable"  # It is fetched, and that reports the cause for this dataset alone.

    def _harmonise(self, survey_id: str, checked: CheckedDataset) -> "tuple[Dataset, Harmonised]":
        from pip_assets.ingest.harmonise import harmonise

        if (dataset := checked.dataset) is None:
            raise broken_file(checked)
        if survey_id in self._listed_twice:
            raise self._listed_twice_error(survey_id)
        try:
            return dataset, harmonise(self._root, dataset, checked.dictionary)
        except SurveyError as error:
            raise SurveyError(f"Dataset {checked.name}: {error}", error.error_type) from None
        finally:
            self._require_unchanged(dataset)

    def _listed_twice_error(self, survey_id: str) -> SurveyError:
        return SurveyError(
            f"Dataset {self._files.by_survey[survey_id].name} has the survey_id {survey_id}, which the "
            "source lists too. Give the dataset another, or remove one of the two, then run again.",
            "duplicate_survey",
        )

    def _require_unchanged(self, dataset: Dataset) -> None:
        for setting, _ in dataset.files.values():
            try:
                stamp = stamp_of(delivery_path(self._root, setting).stat())
            except OSError:
                continue
            if stamp != self._stamps.get(setting):
                raise StillCopyingError(
                    f"{setting} changed while it was read. The first run after the copy will take it."
                )


def _superseding(checked: CheckedDataset, survey_id: str, catalog: Catalog) -> Iterator[Finding]:
    survey = parse_survey_id(survey_id)
    for other in map(parse_survey_id, catalog.entries):
        if other.family == survey.family and other.version < survey.version:
            message = f"As a later version, this dataset takes the place of {other}, in releases too."
            yield checked.document.finding("warning", "dataset_supersedes", ("survey_id",), message)
