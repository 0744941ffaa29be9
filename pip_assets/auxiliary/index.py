"""Finds a table's rows by key and reads their values. A faulty row fails only the lookups that need it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table, is_blank
from pip_assets.formats.sheets import text_of
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding

# The country comes first.
Key = tuple[str | float | None, ...]
KeyPart = Callable[[Row], str | float]


class Value(Struct, frozen=True, gc=False):
    """A number, and the cell that it was read from."""

    value: float
    path: Path
    row: int
    column: str | None
    may_be_cut: bool = False  # It is the last thing in a file that has no final line end.


class Index:
    """`key_parts` read a row's key; `columns` are the positions of the values, by label."""

    def __init__(
        self,
        table: Table,
        key_parts: Sequence[KeyPart],
        columns: Mapping[str, int],
        rows: Sequence[Row] | None = None,
        zero_allowed: Callable[[Key], bool] = lambda key: False,
    ) -> None:
        self.table, self.columns, self.path = table, columns, table.path
        self._zero_allowed = zero_allowed
        self._unclosed = table.unclosed_cell()
        self.rows: dict[Key, list[Row]] = {}
        # Rows whose key is partly unreadable, by the rest of it.
        self._unreadable: dict[Key, Finding] = {}
        self.unreadable_keys: list[Finding] = []
        for row in table.rows if rows is None else rows:
            try:
                self.rows.setdefault(tuple([part(row) for part in key_parts]), []).append(row)
            except RowFault as fault:
                key = [_or_none(part, row) for part in key_parts]
                if row.misfit:
                    # The cells after the country may have moved.
                    key[1:] = [None] * len(key[1:])
                self._unreadable.setdefault(tuple(key), fault.finding)
                self.unreadable_keys.append(fault.finding)
        self._unreadable_shapes = sorted({tuple(part is None for part in key) for key in self._unreadable})
        if self.unreadable_keys and not self.rows:
            first = self.unreadable_keys[0].message
            raise TableError(f"{table.path} has no row that can be read. The first fault: {first}")

    def find(self, key: Key) -> Sequence[Row]:
        """The rows of a key. If there is none, raises for an unreadable row that may have been meant."""
        if rows := self.rows.get(key):
            return rows
        for shape in self._unreadable_shapes:
            # Without its country, a row is tied to a survey only by all the rest of a long key.
            if shape[0] and (sum(shape) > 1 or len(shape) < 3):
                continue
            rest = tuple(None if unread else part for unread, part in zip(shape, key, strict=True))
            if rest in self._unreadable:
                raise RowFault(self._unreadable[rest])
        return ()

    def lookup(self, key: Key, columns: Mapping[str, int] | None = None) -> dict[str, Value]:
        """The values of a key, by label, from all columns or the given ones. Blanks are left out."""
        found = {}
        if rows := self.find(key):
            for label, at in (columns or self.columns).items():
                if (value := self._agreed(key, rows, at)) is not None:
                    row, name = rows[0].number, self.table.names[at]
                    found[label] = Value(value, self.table.path, row, name, (row, at) == self._unclosed)
        return found

    def countries(self) -> set[str]:
        return {str(key[0]) for key in self.rows}

    def filled(self, country: str) -> set[Key]:
        """For each of its cells that is not blank, the rest of the key and then the label."""
        return {
            (*key[1:], label)
            for key, rows in self.rows.items()
            if key[0] == country
            for label, at in self.columns.items()
            if not is_blank(rows[0].cells[at])
        }

    def key_findings(self) -> list[Finding]:
        return [*self.table.findings, *self.unreadable_keys]

    def findings(self) -> Iterator[Finding]:
        """The unreadable rows, then for each key its first fault, or else a note if it is repeated."""
        yield from self.key_findings()
        for key, rows in self.rows.items():
            try:
                for at in self.columns.values():
                    self._agreed(key, rows, at)
            except RowFault as fault:
                yield fault.finding
            else:
                if len(rows) > 1:
                    yield self.repeat(key, rows)

    def repeat(self, key: Key, rows: Sequence[Row]) -> Finding:
        text = f"{describe(key)} is also in row {rows[0].number}, with the same values. Remove one."
        return self.table.finding("note", "auxiliary_row_repeated", rows[1].number, text)

    def _agreed(self, key: Key, rows: Sequence[Row], at: int) -> float | None:
        table, first = self.table, None
        for row in rows:
            if row.misfit:
                raise table.fault(row, row.misfit)
            value = table.number(row, at)
            if value is not None and value <= 0 and (value < 0 or not self._zero_allowed(key)):
                raise table.cell_fault(row, at, "is negative" if value < 0 else "must be above zero")
            if row is rows[0]:
                first = value
            elif value != first:
                here, there = (text_of(each.cells[at])[:40] or "blank" for each in (row, rows[0]))
                text = (
                    f"{describe(key)} is also in row {rows[0].number}, with a different {table.names[at]} "
                    f"({there} there, {here} here). Remove the wrong row."
                )
                raise table.fault(row, text, table.names[at])
        return first


def describe(key: Key) -> str:
    return ", ".join(map(text_of, key))


def require_values(table: Table, columns: Mapping[str, int], example: str) -> None:
    if not columns:
        place = f"{table.path}, row {table.header_row}"
        raise TableError(f"{place}: the header has no column of values, such as {example}. Add one.")


def _or_none(part: KeyPart, row: Row) -> str | float | None:
    try:
        return part(row)
    except RowFault:
        return None
