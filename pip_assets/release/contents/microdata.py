"""Writes a release's records, a few outputs at a time."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.parquet import to_parquet
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.errors import SurveyError
from pip_assets.release.contents.fields import Column, columns_of, united
from pip_assets.release.contents.stata import for_stata
from pip_assets.release.contents.values import in_kind
from pip_assets.release.drafts import DraftFolder
from pip_assets.release.frozen.manifest import (
    MICRODATA,
    PARTITIONS,
    STATA,
    Reference,
    TableLayout,
)
from pip_assets.release.gates.candidate import Candidate


class Written(NamedTuple):
    layout: TableLayout
    columns: dict[str, Column]
    filled: dict[str, dict[str, int]]  # By pip_id and column: the rows that have a value.


def records_path(output: Provenance) -> str:
    values = output.survey.country_code, output.framework.reporting_year, output.framework.welfare_type
    folders = (f"{name}={value}" for name, value in zip(PARTITIONS, values, strict=True))
    return "/".join((MICRODATA, *folders, f"{output.pip_id}.parquet"))


def write_records(
    draft: DraftFolder, candidate: Candidate, stata: bool, progress: Progress | None
) -> Written:
    project = candidate.project
    outputs, datasets = candidate.snapshot.outputs, project.datasets
    own = {pip_id: columns_of(output, datasets.get(output.survey_id)) for pip_id, output in outputs.items()}
    columns = united(own)

    def write(output: Provenance) -> dict[str, int]:
        stored = _stored(candidate, output, own[output.pip_id])
        rows = len(stored["weight"])
        filled = {name: in_kind(values, own[output.pip_id][name]) for name, values in stored.items()}
        whole = {name: filled.get(name, pa.nulls(rows, column.kind)) for name, column in columns.items()}  # type: ignore[call-overload]
        originals = project.originals(
            project.store.path(candidate.snapshot.stored[output.pip_id].clean.artifact)
        )
        draft.write(records_path(output), to_parquet(pa.table(whole)), rows, output.pip_id, originals)  # type: ignore[arg-type]
        if stata:
            held = pa.table({name: stored[name] for name in columns if name in stored})  # type: ignore[misc]
            data = _as_stata(*for_stata(held, own[output.pip_id], output, candidate.query.ppp_year))
            draft.write(f"{STATA}/{output.pip_id}.dta", data, rows, output.pip_id, originals)
        return {name: rows - filled[name].null_count for name in columns if name in filled}

    counts = dict(zip(outputs, in_parallel(write, list(outputs.values()), progress), strict=True))
    layout = TableLayout(
        path=MICRODATA,
        description=f"Confidential records: a file for each pip_id, in folders by {', '.join(PARTITIONS)}.",
        columns={name: column.kind for name, column in columns.items()},
        references=(Reference("pip_id", "surveys"),),
    )
    return Written(layout, columns, counts)


def _stored(
    candidate: Candidate, output: Provenance, wanted: Mapping[str, Column]
) -> dict[str, ChunkedArray]:
    table = candidate.snapshot.stored[output.pip_id].read(candidate.snapshot.artifacts)
    stored = {name: table[name] for name in wanted if name in table.column_names}
    stored["pip_id"] = pa.chunked_array([pa.repeat(output.pip_id, table.num_rows)])
    with suppress(SurveyError):  # Its lack of the PPP year was waived.
        stored["welfare_ppp"] = table[f"welfare_{output.ppp_version(candidate.query.ppp_year)}"]
    return stored


def _as_stata(table: pa.Table, variables: Mapping[str, Variable]) -> bytes:
    from pip_assets.formats.stata.write import write_stata  # It imports pandas.

    write_stata(table, file := io.BytesIO(), variables)
    return file.getvalue()
