"""Lists datasets as surveys, and delivers each by harmonising it into a Stata file."""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from pip_assets.config.dataset import Dataset, delivery_path
from pip_assets.formats.atomic import open_to_read, write_atomically
from pip_assets.formats.deliveries.options import catalog_of
from pip_assets.ingest.dataset_file.checks import CheckedDataset
from pip_assets.ingest.dictionary import share_staged_fields
from pip_assets.ingest.paths import dataset_folder
from pip_assets.ingest.source.checksum import checksum, digest
from pip_assets.ingest.source.dataset_files import DatasetFiles, broken_file
from pip_assets.ingest.tracker import record_stage
from pip_assets.model.catalog import DATASET_FAILED, DATASET_MARK, Catalog, CatalogEntry, Sink
from pip_assets.model.errors import ConfigError, StillCopyingError, StoreError, SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.sources.settling import is_settled, stamp_of, stays_as_it_is

if TYPE_CHECKING:
    from pip_assets.ingest.harmonise.harmonise import Facts, Harmonised

RECORD_VERSION = 1  # Of ingest.json.

Hashed = dict[str, tuple[str, str]]  # By path: size and time (empty when too recent to trust), and SHA-256.
Entries = Mapping[str, CatalogEntry]


class DatasetSource:
    """A `Source` that lists only datasets. Warnings from ingesting them are appended to `notices`."""

    def __init__(self, files: DatasetFiles, notices: list[Finding]) -> None:
        self._root, self._files, self._notices = files.root, files, notices
        self._listed_twice: set[str] = set()
        self._stamps: dict[str, str] = {}  # Of each file, when it was hashed.
        self._one_at_a_time = threading.Lock()  # A whole delivery is in memory while it is ingested.
        self.facts: dict[str, Facts] = {}  # By dataset, of those ingested so far.

    def discover(self, known: Entries, *, rehash: bool = False) -> Catalog:
        """Entries of `known` that are not datasets are taken for those that another source lists."""
        others = {survey_id.upper(): survey_id for survey_id, entry in known.items() if not entry.is_dataset}
        self._listed_twice = {survey_id for survey_id in self._files.by_survey if survey_id.upper() in others}
        entries, findings = {}, list[Finding]()
        for survey_id, checked in self._files.by_survey.items():
            entries[survey_id] = self._entry(survey_id, checked, None if rehash else known.get(survey_id))
            findings += _superseding(checked, survey_id, others.values())
        for checked in self._files.checked:
            findings += [finding for finding in checked.findings if finding.severity != "error"]
        findings += [Finding("error", DATASET_FAILED, str(broken_file(c))) for c in self._files.nameless]
        return Catalog(entries, findings=tuple(findings))

    def delivers(self, module: str) -> bool:
        return module in WELFARE_MODULES

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        from pip_assets.formats.stata.write import write_stata
        from pip_assets.ingest.harmonise.labels import with_labels

        checked = self._files.by_survey[entry.survey_id]
        with self._one_at_a_time:
            result = self.harmonised(entry.survey_id)
            assert checked.dataset is not None
            table, variables = with_labels(checked.dataset, checked.dictionary, result)
            del result  # It holds the deliveries.
            write_stata(table, sink, variables)
        return entry

    def harmonised(self, survey_id: str) -> "Harmonised":
        """The standard table of a dataset that `discover` has listed. The outcome is recorded."""
        from pip_assets.ingest.harmonise.harmonise import harmonise

        checked = self._files.by_survey[survey_id]
        try:
            if (dataset := checked.dataset) is None:
                raise broken_file(checked)
            if survey_id in self._listed_twice:
                raise self._listed_twice_error(survey_id)
            self._require_unchanged(dataset, waits=True)
            try:
                result = harmonise(self._root, dataset, checked.dictionary)
            except SurveyError as error:
                raise SurveyError(f"Dataset {checked.name}: {error}", error.error_type) from None
            finally:
                self._require_unchanged(dataset)
        except SurveyError as error:
            self.record_failure(checked.name, str(error))
            raise
        self._record(dataset, result.facts, checked.document.name)
        return result

    def record_failure(self, name: str, message: str) -> None:
        with self._recording(name):
            record_stage(self._root, name, "ingest", failed=True, detail=message.splitlines()[0])

    def refuse_if_listed(self, survey_id: str, entries: Entries) -> None:
        if any(listed.upper() == survey_id.upper() and not entries[listed].is_dataset for listed in entries):
            raise self._listed_twice_error(survey_id)

    def stop(self) -> None:
        """An ingest that is under way runs to its end."""

    def _record(self, dataset: Dataset, facts: "Facts", file: str) -> None:
        """Writes the counts to ingest.json, notes the step in the tracker, and shares new fields."""
        name = dataset.dataset_name
        self.facts[name] = facts
        self._notices += [replace(finding, file=file) for finding in facts.findings]
        record = {"version": RECORD_VERSION, "survey_id": dataset.survey_id, **msgspec.to_builtins(facts)}
        with self._recording(name):
            text = msgspec.json.format(msgspec.json.encode(record))
            write_atomically(dataset_folder(self._root, name) / "ingest.json", text)
            record_stage(self._root, name, "ingest", detail=f"{facts.rows:,} {facts.row_unit} rows")
            share_staged_fields(self._root, dataset)

    @contextmanager
    def _recording(self, name: str) -> Iterator[None]:
        """A file that cannot be written is only a warning, since the survey itself goes to the store."""
        try:
            yield
        except (StoreError, ConfigError) as error:
            message = f"The ingest of {name} was not recorded: {error}"
            self._notices.append(Finding("warning", "ingest_not_recorded", message))

    def _entry(self, survey_id: str, checked: CheckedDataset, before: CatalogEntry | None) -> CatalogEntry:
        name, location = f"{survey_id}.dta", checked.document.name
        if (dataset := checked.dataset) is None or survey_id in self._listed_twice:
            return CatalogEntry(survey_id, name, f"{DATASET_MARK}mistakes={digest(checked.errors)}", location)
        earlier: Hashed = json.loads(before.stamp or "{}") if before else {}
        paths = self._paths(dataset)
        hashed = {path: self._hash(path, earlier.get(path)) for path in paths}
        parts = checksum(dataset, checked.dictionary, [hashed[path][1] for path in paths])
        return CatalogEntry(survey_id, name, DATASET_MARK + parts, location, json.dumps(hashed))

    def _paths(self, dataset: Dataset) -> list[str]:
        """Of its files, and of the catalogs that label them."""
        catalogs = ((path, catalog_of(delivery_path(self._root, path))) for path in dataset.paths)
        return [*dataset.paths, *(PureWindowsPath(p).with_name(c.name).as_posix() for p, c in catalogs if c)]

    def _hash(self, setting: str, earlier: tuple[str, str] | None) -> tuple[str, str]:
        path = delivery_path(self._root, setting)
        try:
            status = path.stat()
            stamp = self._stamps[setting] = stamp_of(status)
            if earlier and earlier[0] == stamp:
                return earlier
            settled = is_settled(status)
            with open_to_read(path) as file:
                return stamp if settled else "", hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return "", "unreadable"  # It is fetched, and that reports the cause for this dataset alone.

    def _listed_twice_error(self, survey_id: str) -> SurveyError:
        return SurveyError(
            f"Dataset {self._files.by_survey[survey_id].name} has the survey_id {survey_id}, which the "
            "source lists too. Give the dataset another, or remove one of the two, then run again.",
            "duplicate_survey",
        )

    def _require_unchanged(self, dataset: Dataset, *, waits: bool = False) -> None:
        for setting in self._paths(dataset):
            path = delivery_path(self._root, setting)
            try:
                stamp = stamp_of(path.stat()) if not waits or stays_as_it_is(path) else ""
            except OSError:
                continue
            if stamp != self._stamps.get(setting):
                raise StillCopyingError(
                    f"{setting} changed while it was read. The first run after the copy will take it."
                )


def _superseding(checked: CheckedDataset, survey_id: str, others: Iterable[str]) -> Iterator[Finding]:
    survey = parse_survey_id(survey_id)
    for other in map(parse_survey_id, others):
        if other.family == survey.family and other.version < survey.version:
            message = f"As a later version, this dataset takes the place of {other}, in releases too."
            yield checked.document.finding("warning", "dataset_supersedes", ("survey_id",), message)
