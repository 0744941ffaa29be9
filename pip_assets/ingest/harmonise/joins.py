"""Joins a dataset's files to the main one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from msgspec import Struct

from pip_assets.config.dataset import MAIN, Dataset, locate
from pip_assets.config.dataset_parts import STACKED_FILE, Amount, Coded, Table, Weight
from pip_assets.config.value_types import Code
from pip_assets.formats.deliveries.column_types import nullify
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.options import find_column
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices, count_orphans, join_codes
from pip_assets.ingest.harmonise.stacking import converted
from pip_assets.model.arrays import Array
from pip_assets.model.wording import did_you_mean


class Link(Struct, frozen=True):
    """The counts from joining one of `tables` to the main file."""

    rows: int
    orphans: int  # Its rows that match no row of the main file. They are left out.
    unmatched: int  # Rows of the main file that it has nothing for. They stay.
    is_roster: bool  # Whether it has a row for each person.


@dataclass(frozen=True)
class Column:
    """A column as delivered."""

    file: str  # MAIN, or the name in `tables`.
    name: str
    delivery: Delivery

    @property
    def values(self) -> Array:
        return self.delivery.table[self.name].combine_chunks()

    def as_numbers(self) -> Array:
        return self.typed(self.values, "number")

    def typed(self, values: Array, kind: str) -> Array:
        """Its values, or those made from them row by row, as numbers, text or dates."""
        return converted(self.delivery, self.name, values, kind)

    @property
    def labels(self) -> Mapping[Code, str]:
        return self.delivery.value_labels.get(self.name, {})

    def __str__(self) -> str:
        return f"{self.delivery.name}, column {self.name}"


class Joined:
    """The joined files. `rows` gives, for each row of the result, the row that it takes from each file."""

    def __init__(self, dataset: Dataset, deliveries: dict[str, Delivery]) -> None:
        self.deliveries = deliveries
        self.rows: dict[str, Indices] = {MAIN: np.arange(deliveries[MAIN].table.num_rows)}
        self.links: dict[str, Link] = {}
        self.roster: str | None = None
        if not len(self):
            self.column(dataset.welfare.parts[0], "welfare.column", list(deliveries))
            raise DeliveryError(f"{deliveries[MAIN].name} has no records. Ask for the file again.", "no_rows")
        for name, table in dataset.tables.items():
            self._join(name, table, dataset.rows_are_persons, dataset.is_keyed_by_file(name))

    def __len__(self) -> int:
        return len(self.rows[MAIN])

    def find(self, name: str, files: Sequence[str] = ()) -> Column | None:
        return find_delivered({file: self.deliveries[file] for file in files or self.rows}, name)

    def column(self, name: str, setting: str, files: Sequence[str] = ()) -> Column:
        if found := self.find(name, files):
            return found
        deliveries = [self.deliveries[file] for file in files or self.rows]
        known = [column for delivery in deliveries for column in delivery.columns]
        hint = did_you_mean(name, known) or " Check the name, and that the file has a header."
        if any("\ufffd" in column for column in known):
            hint += " The file is not UTF-8; set `encoding`, such as windows-1252."
        places = " or ".join(delivery.name for delivery in deliveries)
        raise DeliveryError(
            f"{setting} names {name}, which is not a column of {places}.{hint}", "missing_column"
        )

    def spread(self, column: Column, values: Array | None = None) -> Array:
        """A column's values, or those made from them, for each row of the result."""
        rows = self.rows[column.file]
        return (column.values if values is None else values).take(pa.array(rows, mask=rows == NONE))  # type: ignore[arg-type]

    def numbers(self, column: Column, codes: Coded) -> Floats:
        """A column of amounts for each row of the result, with NaN where it is missing."""
        values = column.typed(nullify(column.values, codes.missing_values), "number")
        spread = self.spread(column, values.cast(pa.float64(), safe=False))
        return np.asarray(spread.to_numpy(zero_copy_only=False), np.float64)

    def amount(self, amount: Amount | Weight, setting: str) -> Floats:
        """The numbers of a column that the dataset file names."""
        return self.numbers(self.column(amount.column, setting), amount)

    def _join(self, name: str, table: Table, main_is_persons: bool, by_file: bool) -> None:
        further = [part for part in table.key if not find_column(part, table.joins)]
        on = [*table.joins, *([STACKED_FILE] if by_file else [])]
        if further and (self.roster or main_is_persons):
            on += further  # A second table of persons.
        ours, theirs = join_codes(
            [pa.chunked_array([self.spread(self.column(part, f"tables.{name}.joins"))]) for part in on],
            [pa.chunked_array([self.column(part, f"tables.{name}", [name]).values]) for part in on],
        )
        distinct, first, counts = np.unique(theirs, return_index=True, return_counts=True)
        repeats = _repeats(theirs)
        is_roster = not (self.roster or main_is_persons) and bool(further or (repeats and not table.key))
        if repeats and not is_roster:
            raise self._repeated(name, on, repeats)
        if is_roster and (repeats := _repeats(ours)):
            raise self._repeated(MAIN, on, repeats)
        matched = (ours != NONE) & np.isin(ours, distinct)
        if not matched.any():
            raise DeliveryError(
                f"No row of {self.deliveries[name].name} matches a row of {self.deliveries[MAIN].name} on "
                f"{', '.join(on)}. Check tables.{name}.joins.",
                "no_match",
            )
        self.links[name] = Link(
            len(theirs), count_orphans(ours, theirs), int(np.count_nonzero(~matched)), is_roster
        )
        place = np.searchsorted(distinct, ours).clip(max=len(distinct) - 1)
        if not is_roster:
            self.rows[name] = np.where(matched, first[place], NONE)
            return
        members = np.where(matched, counts[place], 1)
        within = np.arange(members.sum()) - np.repeat(np.cumsum(members) - members, members)
        starts = np.repeat((np.cumsum(counts) - counts)[place], members)
        self.rows = {file: np.repeat(rows, members) for file, rows in self.rows.items()}
        persons = np.argsort(theirs, kind="stable")[starts + within]
        self.rows[name] = np.where(np.repeat(matched, members), persons, NONE)
        self.roster = name

    def _repeated(self, file: str, on: Sequence[str], repeats: int) -> DeliveryError:
        return DeliveryError(
            f"{self.deliveries[file].name} repeats a value of {', '.join(on)} in {repeats:,} rows, so the "
            "files cannot be joined. Remove the repeats, or name the whole key in `joins` and `key`.",
            "duplicate_key",
        )


def _repeats(codes: Indices) -> int:
    present = codes[codes != NONE]
    return len(present) - len(np.unique(present))


def find_delivered(deliveries: Mapping[str, Delivery], name: str) -> Column | None:
    """The column of this name in the first file that has one."""
    found = locate(name, {file: delivery.table.column_names for file, delivery in deliveries.items()})
    return Column(*found, deliveries[found[0]]) if found else None
