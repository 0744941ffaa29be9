"""Writes a release's records, a few outputs at a time."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.parquet import to_parquet
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.errors import SurveyError
from pip_assets.release.contents.fields import Column, columns_of, united
from pip_assets.release.drafts import DraftFolder
from pip_assets.release.frozen.manifest import (
    MICRODATA,
    MISSING_TEXTS,
    PARTITIONS,
    STATA,
    Reference,
    TableLayout,
)
from pip_assets.release.gates.candidate import Candidate
from pip_assets.stages.numbers import is_numeric, plain, read_numbers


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
    outputs, datasets = candidate.snapshot.outputs, candidate.project.datasets
    own = {pip_id: columns_of(output, datasets.get(output.survey_id)) for pip_id, output in outputs.items()}
    columns = united(own)

    def write(output: Provenance) -> dict[str, int]:
        stored = _stored(candidate, output, own[output.pip_id])
        rows = len(stored["weight"])
        filled = {name: _in_kind(values, own[output.pip_id][name]) for name, values in stored.items()}
        whole = {name: filled.get(name, pa.nulls(rows, column.kind)) for name, column in columns.items()}  # type: ignore[call-overload]
        draft.write(records_path(output), to_parquet(pa.table(whole)), rows, output.pip_id)  # type: ignore[arg-type]
        if stata:
            labelled = {n: _labelled(stored[n], filled[n], columns[n]) for n in columns if n in stored}
            draft.write(f"{STATA}/{output.pip_id}.dta", _as_stata(pa.table(labelled)), rows, output.pip_id)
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


def _in_kind(stored: ChunkedArray, column: Column) -> Array:
    values = plain(stored)
    if column.kind != "string":
        numbers = values if is_numeric(values) else pa.array(read_numbers(values).values)
        return _without_nan(numbers).cast(column.kind)
    texts = _digits(_without_nan(values)) if is_numeric(values) else values.cast(pa.string())
    is_missing = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(MISSING_TEXTS))
    texts = pc.if_else(is_missing, None, texts) if is_missing.true_count else texts
    if not column.labels:
        return texts
    codes = [
        f"{code:.0f}" if isinstance(code, float) and code.is_integer() else str(code)
        for code in column.labels
    ]
    labels = _in_kind(pa.chunked_array([list(column.labels.values())], pa.string()), Column("string", ""))
    return pc.coalesce(labels.take(pc.index_in(texts, pa.array(codes))), texts)


def _without_nan(numbers: Array) -> Array:
    is_nan = pc.is_nan(numbers)
    return pc.if_else(is_nan, None, numbers) if is_nan.true_count else numbers


def _digits(numbers: Array) -> Array:
    """Stata keeps long identifiers in doubles, which Arrow would write with an exponent."""
    with suppress(pa.ArrowInvalid):
        numbers = numbers.cast(pa.int64())
    return numbers.cast(pa.string())


def _labelled(stored: ChunkedArray, filled: Array, column: Column) -> Array:
    """Categories become Stata's value labels, in their own order."""
    if column.kind != "string" or not (column.labels or pa.types.is_dictionary(stored.type)):
        return filled
    order = column.labels.values() or stored.combine_chunks().dictionary.to_pylist()  # type: ignore[attr-defined]
    names = [
        *(name for name in map(str, order) if name not in MISSING_TEXTS),
        *filled.unique().drop_null().to_pylist(),
    ]
    labels = pa.array(list(dict.fromkeys(names)), pa.string())
    return pa.DictionaryArray.from_arrays(pc.index_in(filled, labels), labels)


def _as_stata(table: pa.Table) -> bytes:
    from pip_assets.formats.stata.write import write_stata  # It imports pandas.

    write_stata(table, file := io.BytesIO())
    return file.getvalue()
