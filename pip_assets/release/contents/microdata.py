"""Writes a release's records, a few outputs at a time."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.source_labels import source_variables
from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.parquet import write_parquet
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import Array
from pip_assets.model.columns import Columns, repeated
from pip_assets.model.errors import SurveyError
from pip_assets.release.contents.details import Described, Describer
from pip_assets.release.contents.fields import Column, columns_of, united
from pip_assets.release.contents.labels import coded_places, with_names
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
from pip_assets.release.frozen.record_check import Breach, RecordCheck
from pip_assets.release.gates.candidate import Candidate


class Written(NamedTuple):
    layout: TableLayout
    columns: dict[str, Column]
    filled: dict[str, dict[str, int]]  # By pip_id and column: the rows that have a value.
    described: dict[str, Described]  # By pip_id, of those that have estimates.
    breaches: dict[str, list[Breach]]  # By path, of the consumer contract.


def records_path(output: Provenance) -> str:
    values = output.survey.country_code, output.framework.reporting_year, output.framework.welfare_type
    folders = (f"{name}={value}" for name, value in zip(PARTITIONS, values, strict=True))
    return "/".join((MICRODATA, *folders, f"{output.pip_id}.parquet"))


def write_records(
    draft: DraftFolder,
    candidate: Candidate,
    stated: Mapping[str, pa.Table],
    stata: bool,
    progress: Progress | None,
) -> Written:
    """All that needs an output's records is done while they are on this machine, so they are read once.

    `stated` has the tables that the contract checks the records against.
    """
    project, snapshot, query = candidate.project, candidate.snapshot, candidate.query
    own = {pip_id: _columns_of(candidate, output) for pip_id, output in snapshot.outputs.items()}
    columns, describer = united(own), Describer(candidate)
    layout = TableLayout(
        path=MICRODATA,
        description=f"Confidential records: a file for each pip_id, in folders by {', '.join(PARTITIONS)}.",
        columns={name: column.kind for name, column in columns.items()},
        references=(Reference("pip_id", "surveys"),),
    )
    written, check = Written(layout, columns, {}, {}, {}), RecordCheck(layout, stated, query.floor)

    def write(output: Provenance) -> dict[str, int]:
        pip_id, path = output.pip_id, records_path(output)
        stored = _stored(candidate, output)
        held, rows = (
            stored.select(name for name in columns if name in stored.makers and name in own[pip_id]),
            len(stored),
        )
        originals = project.originals(project.store.path(snapshot.stored[pip_id].clean_file))
        file, filled = _as_parquet(held, own[pip_id], columns)
        draft.write(path, file, rows, pip_id, originals)
        written.breaches[path] = list(check.breaches(path, pip_id, rows, file))
        if stata:
            path = f"{STATA}/{pip_id}.dta"
            draft.write(
                path,
                _as_stata(*for_stata(held, own[pip_id], output, query.ppp_year)),
                rows,
                pip_id,
                originals,
            )
            written.breaches[path] = []
        if described := describer.describe(stored, output):
            written.described[pip_id] = described
        return {name: filled[name] for name in held.column_names}

    counts = in_parallel(write, list(snapshot.outputs.values()), progress, snapshot.at_once)
    written.filled.update(zip(snapshot.outputs, counts, strict=True))
    return written


def _columns_of(candidate: Candidate, output: Provenance) -> dict[str, Column]:
    deflation = candidate.snapshot.stored[output.pip_id].deflate
    assert deflation is not None
    return columns_of(output, candidate.project.datasets.get(output.survey_id), deflation.facts.welfare_vars)


def _stored(candidate: Candidate, output: Provenance) -> Columns:
    stored, artifacts = candidate.snapshot.stored[output.pip_id], candidate.snapshot.artifacts
    table = stored.read(artifacts)
    # A release needs nothing but its own folder, so it holds the names of places and not their codes.
    table = with_names(table, source_variables(candidate.project, artifacts, stored, coded_places(table)))
    added = {"pip_id": repeated(output.pip_id, table.num_rows)}
    with suppress(SurveyError):  # Its lack of the PPP year was waived.
        added["welfare_ppp"] = table.makers[f"welfare_{output.ppp_version(candidate.query.ppp_year)}"]
    return table.adding(added)


def _as_parquet(
    held: Columns, own: Mapping[str, Column], columns: Mapping[str, Column]
) -> tuple[LocalFile, dict[str, int]]:
    """The file, with every column of the release, and how many rows of each have a value."""

    def made(name: str) -> Array:
        return (
            in_kind(held[name], own[name]) if name in held.makers else pa.nulls(len(held), columns[name].kind)  # type: ignore[call-overload]
        )

    file, filled = LocalFile(), dict[str, int]()
    table = Columns(len(held), {name: partial(made, name) for name in columns})
    write_parquet(
        table, file.write, lambda name, column: filled.update({name: len(column) - column.null_count})
    )
    return file, filled


def _as_stata(table: Columns, variables: Mapping[str, Variable]) -> LocalFile:
    from pip_assets.formats.stata.write import write_stata  # It imports pandas.

    write_stata(table, file := LocalFile(), variables)
    return file
