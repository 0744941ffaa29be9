"""A workspace's settings, with the store, source and tables that they name."""

import os
from contextlib import nullcontext
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.auxiliary.files import file_hashes, has_table, unchanged
from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.code_versions.hashing import CodeVersions, code_versions
from pip_assets.config.dagster_home import default_dagster_home
from pip_assets.config.loading import DATASETS_FOLDER, FILE_NAME
from pip_assets.config.settings import Settings
from pip_assets.engine.step import Step
from pip_assets.lineup.methods import Method, method_of
from pip_assets.model.catalog import CatalogEntry, Source
from pip_assets.model.decisions import NOT_IN_RELEASE, Decision
from pip_assets.model.errors import ConfigError, TableError
from pip_assets.model.findings import Finding
from pip_assets.sources.combined import CombinedSource
from pip_assets.sources.folder import FolderSource
from pip_assets.store.known_folder import KnownFolder
from pip_assets.store.state import State
from pip_assets.store.store import Store
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.receipts import ACQUISITIONS

if TYPE_CHECKING:
    from pip_assets.ingest.source.dataset_files import DatasetFiles, DatasetSurvey
    from pip_assets.ingest.source.dataset_source import DatasetSource

DECISIONS_FILE = "decisions.csv"
TOKEN_VARIABLE = "DATALIBWEB_TOKEN"


class Project:
    """Reads each input once, so make a new one for each operation."""

    def __init__(
        self, root: Path, steps: tuple[Step, ...], settings: Settings, warnings: list[Finding]
    ) -> None:
        self.root = root
        self.settings = settings
        self._note_lineup(has_table(self.path(settings.auxiliary), "country_list"))
        self.warnings = warnings
        self.all_steps = steps
        self.today = date.today()  # Embargoes and waivers end by it.
        self.notices: list[Finding] = []  # What ingesting datasets had to say, so far.
        self._tables_read: dict[str, str] = {}
        self.known_store = KnownFolder(root, self.path(settings.store), "store")
        self.known_releases = KnownFolder(root, self.path(settings.releases.folder), "releases")

    @cached_property
    def store(self) -> Store:
        """Raises `StoreError` if the workspace had a store here, and it is gone."""
        store = Store(self.known_store.path)
        store.manifest.known = self.known_store
        if not store.exists():
            self.known_store.require_new()
        return store

    def with_settings(self, **changes: object) -> "Project":
        """The same workspace opened again, with some settings replaced."""
        return Project(self.root, self.all_steps, self.settings.model_copy(update=changes), self.warnings)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Those that this workspace has."""
        return tuple(step for step in self.all_steps if not step.why_disabled(self))

    def step(self, name: str) -> Step:
        return next(step for step in self.all_steps if step.name == name)

    def path(self, setting: str) -> Path:
        return Path(os.path.normpath(self.root / Path(setting).expanduser()))

    def originals(self, records: Path) -> list[Path]:
        """What a copy of this file of records may not be more readable than: the file, and the store."""
        return [path for path in (records, self.known_store.path / "artifacts") if path.exists()]

    def require_release(self) -> None:
        examples = {"release": 'release: "20260401"', "identity": "identity: TEST"}
        if absent := [name for name in examples if getattr(self.settings, name) is None]:
            raise ConfigError(
                f"{self.root / FILE_NAME} does not set {' or '.join(absent)}. "
                f"Add {' and '.join(f'`{examples[name]}`' for name in absent)}, with your own values."
            )

    @cached_property
    def source(self) -> Source:
        main = self.survey_source
        return self.with_datasets(main) if self.dataset_files else main

    def with_datasets(self, main: Source) -> Source:
        return CombinedSource(main, self.dataset_source, lambda entry: entry.is_dataset)

    @cached_property
    def dataset_source(self) -> "DatasetSource":
        from pip_assets.ingest.source.dataset_source import DatasetSource

        assert self.dataset_files is not None
        return DatasetSource(self.dataset_files, self.notices)

    @cached_property
    def survey_source(self) -> Source:
        """The folder or the server, without the datasets."""
        settings = self.settings.source
        if settings.type == "folder":
            excluded = [self.known_store.path, self.known_releases.path]
            has_datasets = bool(self.dataset_files and self.dataset_files.checked)
            return FolderSource(self.path(settings.path), excluded, may_be_empty=has_datasets)
        from pip_assets.sources.datalibweb import DatalibwebSource  # requests is slow to import.

        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise ConfigError(
                f"The source is Datalibweb, but {TOKEN_VARIABLE} is not set. Set it to your token."
            )
        return DatalibwebSource(
            str(settings.url), token, timeout_seconds=settings.timeout_seconds, retries=settings.retries
        )

    @cached_property
    def auxiliary(self) -> AuxiliaryTables:
        return self.read_auxiliary()

    @cached_property
    def method(self) -> Method:
        """The line-up's."""
        return method_of(self.settings)

    def try_tables(self, overrides: Path) -> None:
        """From now on, the tables in that folder replace those of the same name."""
        self.auxiliary = self.read_auxiliary(overrides)
        self._note_lineup(self.has_country_list())

    def _note_lineup(self, is_on: bool) -> None:
        self.settings = self.settings.with_lineup_floor(self.method.floor if is_on else 0.0)

    def table_files(self) -> dict[str, str]:
        """The `file_hashes` of the auxiliary folder. Once the tables are read, as they were then."""
        return self._tables_read or file_hashes(self.path(self.settings.auxiliary))

    def has_country_list(self) -> bool:
        if "auxiliary" in vars(self):  # They have been read, or are a candidate's.
            return self.auxiliary.country_list is not None
        return has_table(self.path(self.settings.auxiliary), "country_list")

    def read_auxiliary(self, overrides: Path | None = None) -> AuxiliaryTables:
        """With the rows that dataset files give. Tables in `overrides` replace those of the same name."""
        own_rows = self.dataset_files.own_rows() if self.dataset_files else {}
        folder = self.path(self.settings.auxiliary)
        with unchanged(folder) as hashes, unchanged(overrides) if overrides else nullcontext():
            tables = AuxiliaryTables(
                folder, overrides, own_rows, self._has_only_datasets, self.method.region_column
            )
        if not overrides and "auxiliary" not in vars(self):
            self._tables_read = hashes
        return tables

    def _has_only_datasets(self) -> bool:
        return bool(self.datasets) and all(entry.is_dataset for entry in self.held_entries().values())

    @cached_property
    def datasets(self) -> "dict[str, DatasetSurvey]":
        """By survey_id."""
        return self.dataset_files.surveys() if self.dataset_files else {}

    @cached_property
    def dataset_files(self) -> "DatasetFiles | None":
        """None without a folder of datasets, and then nothing is imported for them."""
        if not (self.root / DATASETS_FOLDER).is_dir():
            return None
        from pip_assets.ingest.source.dataset_files import DatasetFiles

        return DatasetFiles(self.root, self.held_entries)

    @cached_property
    def decision_rows(self) -> list[Decision]:
        """Those of decisions.csv, and one for each dataset that has `in_release: false`."""
        rows = []
        if os.path.lexists(self.root / DECISIONS_FILE):  # A broken link must not lift an embargo.
            from pip_assets.surveys.decisions.file import read_decisions

            rows = read_decisions(self.root / DECISIONS_FILE)
        for survey_id, dataset in self.datasets.items():
            if not dataset.in_release:
                reason = f"dataset {dataset.name} has in_release: false"
                rows.append(
                    Decision(survey_id=survey_id, decision=NOT_IN_RELEASE, reason=reason, author=dataset.name)
                )
        return rows

    def decisions(self, state: State) -> Decisions:
        holds = (d for d in state.decisions.values() if d.decision == "withhold")
        hold = next((d for d in holds if not d.until or self.today < d.until), None)
        if hold and not (path := self.root / DECISIONS_FILE).exists():
            raise TableError(
                f"{path} is missing, and at the last run it said: {hold} Restore the file. To drop every "
                "decision, write one with only the line survey_id,decision,reason,author,until"
            )
        return Decisions.judged(self.decision_rows, state, self.today)

    def held_entries(self) -> dict[str, CatalogEntry]:
        return {
            held.facts.entry.survey_id: held.facts.entry
            for held in ACQUISITIONS.of(self.store.read()).values()
        }

    @cached_property
    def code(self) -> CodeVersions:
        return code_versions(self.all_steps)

    @property
    def dagster_home(self) -> Path:
        named = os.environ.get("DAGSTER_HOME") or self.settings.dagster_home
        return self.path(named) if named else default_dagster_home(self.root)
