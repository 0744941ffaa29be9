"""The contract's clauses on one Parquet file, which is read a column at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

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
        self._files, self._floor = LayoutCheck(layout), floor
        self.rows = {name: _by_output(tables[name]) for name in STATED} if set(STATED) <= set(tables) else {}
        self.recomputed: set[str] = set()

    def breaches(self, path: str, pip_id: str | None, rows: int | None, file: LocalFile) -> Iterator[Breach]:
        records, found = self._files.opened(path, file, rows)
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


class LayoutCheck:
    """Holds files to the pandera schema of a layout."""

    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        self._misfits = lru_cache(self._misfits_of)  # Thousands of files of records have the same columns.

    def opened(self, path: str, file: LocalFile, rows: int | None) -> tuple[Columns | None, list[Breach]]:
        """The table, unless it is unreadable or not as laid out, and what is wrong with it."""
        try:
            table = open_parquet(file)
            with file.open() as source:
                misfits = self._misfits(pq.read_schema(source).remove_metadata())
            if len(table) != rows:
                misfits = [*misfits, f"it has {len(table):,} rows, not {rows}"]
            if misfits:
                return None, [("schemas", f"in {path}, {each}") for each in misfits]
            return table, [(each.code, f"in {path}, {each.message}") for each in self._schema.findings(table)]
        except CorruptFileError:
            return None, [("schemas", f"{path} is not a Parquet file")]
        except ReleaseError as error:
            return None, [("schemas", str(error).rstrip("."))]

    @cached_property
    def _schema(self) -> "Schema":
        from pip_assets.release.frozen.schemas import layout_schema  # pandera is slow to import.

        return layout_schema(self._layout)

    def _misfits_of(self, columns: pa.Schema) -> list[str]:
        from pip_assets.inventories.schemas import breaches

        return [
            each.message for each in breaches(self._schema, columns.empty_table()) if each.code == "schema"
        ]


def _by_output(table: pa.Table) -> defaultdict[str, list[Row]]:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in table.to_pylist():
        rows[row["pip_id"]].append(row)
    return rows
