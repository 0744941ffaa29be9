"""The work that a worker does: it reads artifacts, writes artifacts, and returns facts.

The stages are imported inside the tasks, so that the coordinator can make tasks without loading them.
"""

import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec import Struct

from pip_assets.engine.code_versions import CodeVersions, require_loaded
from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import CleanFacts, DeflateFacts
from pip_assets.model.errors import ConfigError, PipAssetsError, StoreError
from pip_assets.model.findings import Finding
from pip_assets.model.geography import Geography
from pip_assets.model.ids import SurveyId
from pip_assets.model.outcomes import Problem
from pip_assets.stages.deflators import Deflators
from pip_assets.store.artifacts import Artifacts, Kind
from pip_assets.store.records import Artifact
from pip_assets.store.storage import Storage
from pip_assets.store.store import MARKER

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
_PEAK_PER_RAW_BYTE = 4
_PEAK_PER_DEFLATED_ROW = 250


class Validated(Struct, frozen=True):
    findings: tuple[Finding, ...]
    geography: Geography

    @property
    def status(self) -> Literal["valid", "invalid"]:
        return "invalid" if any(finding.severity == "error" for finding in self.findings) else "valid"


CleanTables = dict[str, tuple[Artifact, CleanFacts]]


class Examined(Struct, frozen=True):
    """None for a step that was not asked for, or not reached."""

    validated: Validated | Problem | None = None
    cleaned: CleanTables | Problem | None = None


class Task(Struct, frozen=True):
    store: str
    survey: SurveyId
    code: CodeVersions

    @property
    def memory(self) -> int:
        """A generous estimate of its peak, in bytes."""
        raise NotImplementedError

    def perform(self, artifacts: Artifacts) -> object:
        raise NotImplementedError


class SurveyTask(Task, frozen=True):
    """Validates and cleans from one decode."""

    raw: Artifact
    reader: Literal["tuned", "pyreadstat"]
    max_missing_share: float | None  # None skips validation.
    frameworks: Sequence[Framework]  # Empty skips cleaning.
    admit_invalid: bool
    keep_all: bool = False  # A dataset's file holds only the columns that are to go on.

    @property
    def memory(self) -> int:
        return self.raw.size * _PEAK_PER_RAW_BYTE

    def perform(self, artifacts: Artifacts) -> Examined:
        from pip_assets.formats.stata.read import read_stata

        table = read_stata(artifacts.read(self.raw), f"{self.survey}.dta", self._columns, self.reader)
        validated = None if self.max_missing_share is None else self._validate(table, self.max_missing_share)
        if not self.frameworks or (validated and validated.status == "invalid" and not self.admit_invalid):
            return Examined(validated)
        tables = [table]
        del table  # Cleaning holds the only reference, and so can free each column as it goes.
        return Examined(validated, attempt(self.survey, lambda: self._clean(tables, artifacts)))

    def _columns(self, names: Sequence[str]) -> list[str]:
        wanted = list(names) if self.keep_all else []
        if self.max_missing_share is not None:
            from pip_assets.quality.geography import geography_columns
            from pip_assets.quality.validation.validate import validation_columns

            wanted += [*validation_columns(names, self.survey.module), *geography_columns(names)]
        if self.frameworks:
            from pip_assets.stages.clean import cleaning_columns

            wanted += cleaning_columns(names, self.survey, self.frameworks)
        return wanted

    def _validate(self, table: "pa.Table", max_missing_share: float) -> Validated:
        from pip_assets.quality.geography import geography_of
        from pip_assets.quality.validation.validate import validate

        return Validated(tuple(validate(table, self.survey, max_missing_share)), geography_of(table))

    def _clean(self, tables: list["pa.Table"], artifacts: Artifacts) -> CleanTables:
        from pip_assets.stages.clean import clean

        outputs = clean(tables.pop(), self.survey, self.frameworks, self.keep_all)
        return {
            pip_id: (_store_table(artifacts, "clean", pip_id, table), facts)
            for pip_id, (table, facts) in outputs.items()
        }


class DeflateTask(Task, frozen=True):
    pip_id: str
    clean: Artifact
    facts: CleanFacts
    deflators: Deflators
    survey_year: float

    @property
    def memory(self) -> int:
        return self.clean.size + self.facts.rows * _PEAK_PER_DEFLATED_ROW

    def perform(self, artifacts: Artifacts) -> tuple[Artifact, DeflateFacts]:
        from pip_assets.formats.parquet import from_parquet
        from pip_assets.stages.deflate import deflate, deflation_columns

        table = from_parquet(
            artifacts.read(self.clean), deflation_columns(self.facts.columns, self.deflators)
        )
        table, facts = deflate(table, self.deflators, self.survey, self.survey_year)
        return _store_table(artifacts, "deflated", self.pip_id, table), facts


def perform(task: Task) -> object:
    """The task's result, or the `Problem` that ended it. An error of the store is raised, to end the run."""
    require_loaded(task.code)
    import pyarrow as pa

    storage = Storage(Path(task.store))
    if storage.modified(MARKER) is None:  # Or else every file in it would be taken for damaged.
        raise StoreError(
            f"A worker finds no store at {task.store}. Check that the share is mounted on every machine, "
            "or set cluster.store to its path on the workers, then run again.",
            "store_unreachable",
        )
    try:
        return attempt(task.survey, lambda: task.perform(Artifacts(storage)))
    finally:
        if task.memory > 1 << 26:
            pa.default_memory_pool().release_unused()


def attempt(survey: SurveyId, work: Callable[[], T]) -> T | Problem:
    try:
        return work()
    except (StoreError, ConfigError):
        raise
    except PipAssetsError as error:
        return Problem.of(error)
    except MemoryError:
        return Problem("out_of_memory", f"{survey}: memory ran out. Run again with fewer --workers.")
    except Exception as error:
        # The text of a foreign error may quote a household's value, so only its place is told.
        frames = [f for f in traceback.extract_tb(error.__traceback__) if "pip_assets" in f.filename]
        place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else "a library"
        message = f"{survey}: unexpected {type(error).__name__} in {place}. Report it; other surveys go on."
        return Problem("unexpected", message)


def _store_table(artifacts: Artifacts, kind: Kind, pip_id: str, table: "pa.Table") -> Artifact:
    from pip_assets.formats.hashing import content_hash
    from pip_assets.formats.parquet import to_parquet

    return artifacts.put(kind, pip_id, memoryview(to_parquet(table)), content_hash(table))
