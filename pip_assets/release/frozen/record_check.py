"""The contract's clauses on one Parquet file, which is read a column at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.parquet import open_parquet
from pip_assets.model.columns import Columns, is_coded, whole
from pip_assets.model.errors import CorruptFileError
from pip_assets.release.frozen.manifest import MISSING_TEXTS, PARTITIONS, TableLayout
from pip_assets.release.frozen.recomputing import Row, wrong_conversions, wrong_estimates

Breach = tuple[str, str]  # A clause, and what breaks it.
STATED = ("surveys", "estimates", "auxiliary_values")


class RecordCheck:
    """`tables` are the public ones, of which it needs those `STATED`."""

    def __init__(self, layout: TableLayout, tables: Mapping[str, pa.Table], floor: float) -> None:
        self._layout, self._floor = layout, floor
        self.rows = {name: _by_output(tables[name]) for name in STATED} if set(STATED) <= set(tables) else {}
        self.recomputed: set[str] = set()

    def breaches(self, path: str, pip_id: str | None, rows: int | None, file: LocalFile) -> Iterator[Breach]:
        records, found = opened(path, file, self._layout, rows)
        yield from found
        if records is None or not (pip_id and self.rows and self.rows["surveys"].get(pip_id)):
            return
        (survey, *_), estimates, values = (self.rows[name].get(pip_id, []) for name in STATED)
        if pc.unique(records["pip_id"]).to_pylist() != [pip_id]:
            yield "keys", f"{path} holds records that are not of {pip_id}"
        if path.split("/")[1:-1] != [f"{name}={survey[name]}" for name in PARTITIONS]:
            yield "keys", f"{path} is in another partition than surveys gives it"
        yield from (("estimates", text) for text in wrong_conversions(records, survey, values))
        yield from (("estimates", text) for text in wrong_estimates(records, survey, estimates, self._floor))
        self.recomputed.add(pip_id)


def opened(
    path: str, file: LocalFile, layout: TableLayout, rows: int | None
) -> tuple[Columns | None, list[Breach]]:
    """The table, unless it is unreadable or not as laid out, and what is wrong with it."""
    try:
        table = open_parquet(file)
        with file.open() as source:
            schema = pq.read_schema(source)
        if misfits := [("schemas", f"{path} {each}") for each in _misfits(schema, len(table), layout, rows)]:
            return None, misfits
        return table, [("missing_values", f"{path} has some in {name}") for name in _spelt_missing(table)]
    except CorruptFileError:
        return None, [("schemas", f"{path} is not a Parquet file")]


def _misfits(schema: pa.Schema, found_rows: int, layout: TableLayout, rows: int | None) -> Iterator[str]:
    found = {field.name: str(field.type) for field in schema}
    for name in dict.fromkeys([*layout.columns, *found]):
        if found.get(name) != layout.columns.get(name):
            yield f"has {name} as {found.get(name, 'no column')}, not {layout.columns.get(name, 'absent')}"
    if found_rows != rows:
        yield f"has {found_rows:,} rows, not {rows}"


def _spelt_missing(table: Columns) -> Iterator[str]:
    spellings = pa.array(MISSING_TEXTS)
    for name in table.column_names:
        column: Any = table[name]
        if column.null_count == len(column):
            continue
        if is_coded(column.type):
            spelt = pc.is_in(pc.utf8_trim_whitespace((column := whole(column)).dictionary), spellings)
            if spelt.true_count and spelt.take(column.indices).true_count:
                yield name
        elif column.type == pa.string():
            if pc.any(pc.is_in(pc.utf8_trim_whitespace(column), spellings)).as_py():
                yield name
        elif pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py():
            yield name


def _by_output(table: pa.Table) -> defaultdict[str, list[Row]]:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.to_pylist():
        rows[row["pip_id"]].append(row)
    return rows
