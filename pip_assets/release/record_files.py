"""Exports outputs' records, a file for each, from the store or from a frozen release."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from pip_assets.analysis.source_labels import source_variables
from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.export import Format, write_table
from pip_assets.formats.parquet import from_parquet
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.columns import Columns, repeated
from pip_assets.model.errors import SurveyError
from pip_assets.release.contents.fields import Column, shared_columns, standard_column
from pip_assets.release.contents.labels import coded_places, without_stata
from pip_assets.release.contents.stata import OWN_COLUMN, for_stata
from pip_assets.release.frozen.manifest import read_checked
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.surveys.outputs import Output
from pip_assets.surveys.project import Project


class _Records(NamedTuple):
    table: Columns
    output: Provenance | None  # None while its metadata is out of date.
    columns: Mapping[str, Column]  # Those that are no standard fields.
    original: Path
    delivered: Mapping[str, Variable] = {}  # What the survey's file says of its columns.


class RecordFiles(ABC):
    """Several threads may write at once."""

    def __init__(self, project: Project, format: Format, ppp_year: int) -> None:
        self._project, self._format, self._ppp_year = project, format, ppp_year

    def write(self, pip_id: str, path: Path, is_alone: bool = False) -> Path:
        """A Stata file that is not alone can be appended to the others."""
        table, output, columns, original, delivered = self._read(pip_id)
        if self._format == "dta":
            table, variables = for_stata(table, columns, output, self._ppp_year, delivered, is_alone)
        else:
            table, variables = without_stata(table, delivered), {}
        write_table(table, path, self._format, variables, self._project.originals(original))
        return path

    @abstractmethod
    def _read(self, pip_id: str) -> _Records: ...


class StoreFiles(RecordFiles):
    """Every column that `load` gives. A Stata file also gets the pip_id and welfare_ppp of a release's."""

    def __init__(self, project: Project, format: Format, outputs: Collection[Output]) -> None:
        super().__init__(project, format, project.settings.ppp_year)
        self._outputs = {output.pip_id: output for output in outputs}
        self._datasets, self._texts = {}, {}
        if format == "dta":
            self._datasets, self._texts = project.datasets, _own_texts(project, outputs)

    def _read(self, pip_id: str) -> _Records:
        stored, store = self._outputs[pip_id], self._project.store
        if stored.deflate:
            table, output = stored.load(store.artifacts), stored.provenance()
        else:
            table = stored.read_undeflated(store.artifacts, ["welfare_lcu", *stored.clean.facts.columns])
            output = stored.undeflated()
        if self._format == "dta":
            added = {"pip_id": repeated(pip_id, len(table))}
            with suppress(SurveyError):  # It has no prices of that year.
                if output and output.is_deflated:
                    added["welfare_ppp"] = table.makers[f"welfare_{output.ppp_version(self._ppp_year)}"]
            table = table.adding(added)
        columns = self._texts | shared_columns(self._datasets.get(stored.survey.text))
        own = [name for name in table.column_names if self._format == "dta" or not standard_column(name)]
        delivered = source_variables(self._project, store.artifacts, stored, [*own, *coded_places(table)])
        return _Records(table, output, columns, store.path(stored.clean_file), delivered)


class ReleaseFiles(RecordFiles):
    """The standard fields that each output has. It needs nothing but the release's folder."""

    def __init__(self, project: Project, format: Format, release: ReleaseSnapshot) -> None:
        super().__init__(project, format, release.manifest.ppp_year)
        self._release, self._files = release, release.manifest.record_files()
        self._held = defaultdict(list)
        for row in self._rows("field_coverage"):
            self._held[row["pip_id"]].append(row["field"])
        self._columns = {
            row["field"]: Column(row["type"], row["description"], codes=_codes(row.get("codes")))
            for row in self._rows("fields")
        }

    def _read(self, pip_id: str) -> _Records:
        output = self._release.outputs[pip_id]
        table = self._release.records(output, self._held[pip_id])
        return _Records(table, output, self._columns, self._release.folder / self._files[pip_id])

    def _rows(self, table: str) -> list[dict[str, Any]]:
        folder, manifest = self._release.folder, self._release.manifest
        return list(from_parquet(read_checked(folder, manifest, manifest.tables[table].path)).to_pylist())


def _codes(text: str | None) -> dict[int, str]:
    return {int(code): label for code, label in json.loads(text or "{}").items()}


def _own_texts(project: Project, outputs: Collection[Output]) -> dict[str, Column]:
    """The surveys' own columns that are text in some. Stata appends them only if they are text in all."""
    texts: dict[str, Column] = {}
    for output in outputs:
        if own := [name for name in output.clean.facts.columns if not standard_column(name)]:
            with suppress(OSError, pa.ArrowException):  # Reading its records reports the damage.
                schema = pq.read_schema(project.store.path(output.clean_file))
                texts |= {n: Column("string", OWN_COLUMN) for n in own if _is_text(schema.field(n).type)}
    return texts


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string()) or pa.types.is_dictionary(kind)
