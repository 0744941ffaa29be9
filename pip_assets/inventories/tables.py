"""The inventories and the validation report, as rows derived from the manifest."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pip_assets.inventories import fields
from pip_assets.model.findings import Finding
from pip_assets.model.ids import KNOWN_MODULES, parse_survey_id
from pip_assets.store.artifacts import Listing
from pip_assets.store.receipts import Artifact, Receipt
from pip_assets.store.state import State
from pip_assets.surveys.outputs import Output, current_outputs
from pip_assets.surveys.receipts import VALIDATIONS, held_in

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Row = dict[str, Any]
Schema = dict[str, type]
_SURVEYS_IN_A_PART = 500
_FILE_COLUMNS = {s: [field.name for field in fields.stored_file(s)] for s in ("data", "metadata", "deflated")}
ACQUISITION, VALIDATION, REPORT, PIP, RETIRED = map(
    fields.types_of, (fields.ACQUISITION, fields.VALIDATION, fields.REPORT, fields.PIP, fields.RETIRED)
)


def arrow_schema(schema: Schema) -> "pa.Schema":
    import pyarrow as pa

    types: dict[type, pa.DataType]
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    return pa.schema([(name, types.get(kind, pa.timestamp("us", "UTC"))) for name, kind in schema.items()])


class Table(NamedTuple):
    schema: Schema
    rows: list[Row]

    def to_arrow(self) -> "pa.Table":
        import pyarrow as pa

        return pa.Table.from_pylist(self.rows, arrow_schema(self.schema))

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()


def acquisition_inventory(state: State, name: str) -> Table:
    rows = []
    for survey_id, acquisition in sorted(held_in(state, name).items()):
        survey, entry = parse_survey_id(survey_id), acquisition.facts.entry
        values = (
            *survey.key,
            survey.vermast.upper(),
            survey.veralt.upper(),
            survey.collection,
            survey.module,
            entry.file_name,
            entry.checksum or "unreadable",
            "dta",
            "Yes" if acquisition.file() else "No",
        )
        rows.append({**entry.columns, **dict(zip(ACQUISITION, values, strict=True))})
    extra = sorted({column for row in rows for column in row} - set(ACQUISITION))
    return _table({**ACQUISITION, **dict.fromkeys(extra, str)}, rows)


def validation_inventory(state: State, root: Path | None = None) -> Table:
    """Paths are relative to the store unless its `root` is given."""
    rows = [
        {
            "survey_id": survey_id,
            "pipeline_version": validation.facts.pipeline_version,
            "latest_version_id": validation.facts.raw_version_id,
            "content_hash": validation.facts.raw.content_hash,
            "file_path": _path(validation.facts.raw, root),
            "Checksum": validation.facts.checksum,
            "status": validation.facts.status,
            "data_available": "Yes",
            "date_validated": validation.created_at,
            **parse_survey_id(survey_id).parts(),
        }
        for survey_id, validation in sorted(VALIDATIONS.of(state).items())
    ]
    return _table(VALIDATION, rows)


def validation_report(state: State, survey_ids: Iterable[str] | None = None) -> Table:
    """Of these surveys, which have been validated, or of all."""
    rows: list[Row] = []
    for survey_id in sorted(VALIDATIONS.of(state) if survey_ids is None else survey_ids):
        distinct = set(_report_rows(survey_id, VALIDATIONS.of(state)[survey_id].findings))
        # By type, message and description, then the other columns.
        ordered = sorted(distinct, key=lambda row: (row[2], row[1], row[3], str(row[4:])))
        rows += (dict(zip(REPORT, row, strict=True)) for row in ordered)
    return Table(REPORT, rows)


def report_parts(state: State) -> Iterator[Table]:
    """The whole report in order, a few surveys at a time, since it has dozens of rows for each."""
    survey_ids = sorted(VALIDATIONS.of(state))
    for start in range(0, len(survey_ids) or 1, _SURVEYS_IN_A_PART):
        yield validation_report(state, survey_ids[start : start + _SURVEYS_IN_A_PART])


def report_row(survey_id: str, finding: Finding) -> Row:
    return dict(zip(REPORT, next(_report_rows(survey_id, [finding])), strict=True))


def _report_rows(survey_id: str, findings: Iterable[Finding]) -> Iterator[tuple[Any, ...]]:
    survey, spelled = parse_survey_id(survey_id), survey_id.split("_")
    known = survey.module in KNOWN_MODULES
    module = survey.module if known else "OTHER"
    place = (survey.country_code, str(survey.surveyid_year)) if known else (None, None)
    for found in findings:
        check = (found.message, found.severity, found.description)
        yield (survey_id, *check, module, spelled[3], spelled[5], *place, found.key, found.count)


def pip_inventory(
    state: State, release: str, root: Path | None = None, listing: Listing | None = None
) -> Table:
    return _table(
        PIP, [_pip_row(output, release, root) for output in current_outputs(state, listing).values()]
    )


def _pip_row(output: Output, release: str, root: Path | None) -> Row:
    def described(suffix: str, receipt: Receipt, artifact: Artifact) -> Row:
        values = (
            _path(artifact, root),
            receipt.version_id,
            artifact.content_hash,
            artifact.size,
            receipt.created_at,
        )
        return dict(zip(_FILE_COLUMNS[suffix], values, strict=True))

    validation, metadata, deflate = output.validation, output.metadata, output.deflate
    return {
        "survey_id": output.survey.text,
        "pip_id": output.pip_id,
        **output.survey.parts(),
        "welfare_type": output.pip_id.split("_")[3],
        **described("data", output.receipt, output.clean_file),
        **(described("metadata", metadata, metadata.artifact) if metadata else {}),
        "deflated": deflate is not None,
        **(described("deflated", deflate, deflate.artifact) if deflate else {}),
        "pipeline_version_dlw": validation.facts.pipeline_version,
        "latest_version_id_dlw": validation.facts.raw_version_id,
        "content_hash_dlw": validation.facts.raw.content_hash,
        "path_dlw": _path(validation.facts.raw, root),
        "Checksum_dlw": validation.facts.checksum,
        "status": validation.facts.status,
        "data_available": "Yes",
        "date_validated": validation.created_at,
        "first_release_version_id": output.clean.first_release,
        "latest_release_version_id": release,
        "version_id_recode_spec": output.receipt.fingerprint.get("recode_spec"),
    }


def retired_inventory(state: State, root: Path | None = None) -> Table:
    rows = [
        (
            t.survey_id,
            t.pip_id,
            t.reason,
            t.retired_at,
            t.version_id,
            t.artifact.content_hash,
            _path(t.artifact, root),
        )
        for _, t in sorted(state.retired.items())
    ]
    return Table(RETIRED, [dict(zip(RETIRED, row, strict=True)) for row in rows])


def _table(schema: Schema, rows: list[Row]) -> Table:
    return Table(schema, [{column: row.get(column) for column in schema} for row in rows])


def _path(artifact: Artifact, root: Path | None) -> str:
    return str(root / artifact.path) if root else artifact.path
