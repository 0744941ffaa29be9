"""The contract's clauses on one Parquet file, which is read a column at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.parquet import open_parquet
from pip_assets.model.columns import Columns
from pip_assets.model.errors import CorruptFileError
from pip_assets.release.frozen.manifest import PARTITIONS, ReleaseError, TableLayout
from pip_assets.release.frozen.recomputing import Row, wrong_conversions, wrong_estimates

if TYPE_CHECKING:
    from pip_assets.quality.validation.schema import Schema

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
    """The table, unless it is unreadable or not as laid out, and how it breaks the layout's schema."""
    layout_json = msgspec.json.encode(layout)  # A layout itself cannot be the key of a cache.
    try:
        table = open_parquet(file)
        with file.open() as source:
            misfits = _misfits(layout_json, pq.read_schema(source).remove_metadata())
        if len(table) != rows:
            misfits += (f"it has {len(table):,} rows, not {rows}",)
        if misfits:
            return None, [("schemas", f"in {path}, {each}") for each in misfits]
        return table, [(f.code, f"in {path}, {f.message}") for f in _schema(layout_json).findings(table)]
    except CorruptFileError:
        return None, [("schemas", f"{path} is not a Parquet file")]
    except ReleaseError as error:
        return None, [("schemas", str(error).rstrip("."))]


@lru_cache
def _schema(layout_json: bytes) -> "Schema":
    from pip_assets.release.frozen.schemas import layout_schema  # pandera is slow to import.

    return layout_schema(msgspec.json.decode(layout_json, type=TableLayout))


@lru_cache
def _misfits(layout_json: bytes, columns: pa.Schema) -> tuple[str, ...]:
    """Cached, since thousands of files of records have the same columns."""
    from pip_assets.inventories.schemas import breaches

    found = breaches(_schema(layout_json), columns.empty_table())
    return tuple(each.message for each in found if each.code == "schema")


def _by_output(table: pa.Table) -> defaultdict[str, list[Row]]:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.to_pylist():
        rows[row["pip_id"]].append(row)
    return rows
