"""Columns that cleaning left behind, read on request from the stored file or from a dataset's delivery."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from pip_assets.analysis.line_columns import annual_line, size_columns
from pip_assets.analysis.snapshots import MISSING_COLUMN, Snapshot, StoreSnapshot
from pip_assets.analysis.source_labels import source_variables
from pip_assets.config.dataset import Dataset
from pip_assets.estimates.measure import LINE_PREFIX, further_columns, measured_columns
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Query
from pip_assets.formats.labels import encoded, holds_numbers, named
from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.stata.read import open_stata
from pip_assets.model.columns import Columns, Maker, held
from pip_assets.model.errors import SurveyError
from pip_assets.stages.clean import clean_places, ordering_columns
from pip_assets.store.artifacts import Artifacts
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, VALIDATIONS

if TYPE_CHECKING:
    from pip_assets.ingest.harmonise.delivered import Delivered


def records_for(snapshot: Snapshot, output: Provenance, query: Query) -> Columns:
    """Every column that `measure` uses for the query, with the groups named. Raises `SurveyError`."""
    stored, further = measured_columns(output, query), further_columns(output, query)
    if not (further or query.line_columns) or snapshot.project is None or snapshot.stored_files is None:
        return _with_named_groups(snapshot, output, snapshot.records(output, stored), query.by)
    source = SourceColumns(snapshot.project, *snapshot.stored_files)
    asked = [*([query.by] if query.by else ()), *query.line_columns]
    if query.line_columns:
        stored += [
            name for name in (*asked, *size_columns(output)) if name in output.columns and name not in stored
        ]
    table = snapshot.records(output, list(dict.fromkeys(stored)))
    lacking = [name for name in dict.fromkeys(asked) if name not in table.column_names]
    delivered = source.of_delivery(output, lacking)
    if source.is_dataset(output):  # Its clean table has every column of its stored file.
        found = {name: held(column.values) for name, column in delivered.items()}
    else:
        found = source.of_file(output, [*further, *lacking])
    if absent := [name for name in lacking if name not in found]:
        raise SurveyError(f"{output.pip_id} has no column {absent[0]}.", MISSING_COLUMN)
    table = table.adding(found)
    dataset = source.dataset(output) if query.line_columns and source.is_dataset(output) else None
    lines = {name: pa.array(annual_line(dataset, output, name, table)) for name in query.line_columns}
    table = table.adding({LINE_PREFIX + name: held(line) for name, line in lines.items()})
    if query.by and (groups := delivered.get(query.by)) and (groups.labels or groups.format):
        return table.adding({query.by: held(named(groups.values, groups.labels, groups.format))})
    return _with_named_groups(snapshot, output, table, query.by)


def column_labels(snapshot: StoreSnapshot, output: Provenance, names: Sequence[str]) -> dict[str, str]:
    """What the survey's file, or its dataset file, calls those of these columns that have a label."""
    project, stored = snapshot.project, snapshot.stored[output.pip_id]
    further = [name for name in names if name not in output.columns]
    delivered = SourceColumns(project, *snapshot.stored_files).of_delivery(output, further)
    labels = {name: own.label for name, own in delivered.items()}
    labels |= {
        n: own.label for n, own in source_variables(project, snapshot.artifacts, stored, names).items()
    }
    return {name: text for name, label in labels.items() if (text := " ".join(label.split()))}


def _with_named_groups(snapshot: Snapshot, output: Provenance, table: Columns, by: str | None) -> Columns:
    """Labels and dates in place of a clean column's codes. A release's records have the names already."""
    if not (isinstance(snapshot, StoreSnapshot) and by and by in table.makers):
        return table
    column, stored = table[by], snapshot.stored[output.pip_id]
    if not (holds_numbers(column) or output.survey_id in snapshot.project.datasets):
        return table
    own = source_variables(snapshot.project, snapshot.artifacts, stored, [by]).get(by)
    if own is None or not (own.codes or own.format):
        return table
    # A dataset's text had codes in its delivery, which give the groups their order.
    codes = column if holds_numbers(column) else encoded(column, own.codes)
    return table if codes is None else table.adding({by: held(named(codes, own.codes, own.format))})


class SourceColumns:
    """Gives them in the clean table's row order. A column that cannot be had is left out."""

    def __init__(self, project: Project, state: State, artifacts: Artifacts) -> None:
        self._project, self._state, self._artifacts = project, state, artifacts

    def of_file(self, output: Provenance, names: Sequence[str]) -> dict[str, Maker]:
        """Of the Stata file that was cleaned, in any letter case. `names` are in lower case."""
        if not names or (data := self._stored_file(output)) is None:
            return {}
        spelled: dict[str, str] = {}

        def select(columns: Sequence[str]) -> list[str]:
            spelled.update({column.lower(): column for column in sorted(columns) if column.lower() in names})
            return [*spelled.values(), *ordering_columns(columns, output.framework)] if spelled else []

        table = open_stata(data, output.survey_id, select)
        if not spelled:
            return {}
        order = clean_places(table, output.survey, output.framework)
        return {name: held(table[column].take(order)) for name, column in spelled.items()}

    def of_delivery(self, output: Provenance, names: Sequence[str]) -> "dict[str, Delivered]":
        """Of a dataset's delivery, though its file does not list them."""
        if not names or not self.is_dataset(output):
            return {}
        from pip_assets.ingest.harmonise.delivered import delivered_columns

        found = delivered_columns(self._project.root, self.dataset(output), names)
        if not found or (data := self._stored_file(output)) is None:
            return {}
        table = open_stata(data, output.survey_id, lambda own: ordering_columns(own, output.framework))
        order = clean_places(table, output.survey, output.framework)
        return {name: own._replace(values=own.values.take(order)) for name, own in found.items()}

    def is_dataset(self, output: Provenance) -> bool:
        return output.survey_id in self._project.datasets

    def _stored_file(self, output: Provenance) -> LocalFile | None:
        validation = VALIDATIONS.of(self._state).get(output.survey_id)
        if (
            output.survey.is_grouped
            or not validation
            or validation.facts.raw.content_hash != output.raw_sha256
        ):
            return None
        return self._artifacts.copy(validation.facts.raw)

    def dataset(self, output: Provenance) -> Dataset:
        """Its file, provided that this and the delivery are still those that the output was built from."""
        assert self._project.dataset_files is not None
        checked = self._project.dataset_files.by_survey[output.survey_id]
        held = {
            each.facts.entry.survey_id: each.facts.entry
            for each in ACQUISITIONS.of(self._state).values()
            if each.files and each.content_hash == output.raw_sha256
        }
        entry = self._project.dataset_source.discover(held).entries[output.survey_id]
        if (
            checked.dataset is None
            or output.survey_id not in held
            or entry.checksum != held[output.survey_id].checksum
        ):
            raise SurveyError(
                f"Dataset {checked.name} has changed since {output.pip_id} was built. `pip-assets run` "
                "takes the change.",
                "dataset_changed",
            )
        return checked.dataset
