"""Finds a table's columns in its header, however they are spelled or ordered."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pip_assets.formats.sheets import HEADER_SEARCH_ROWS, Cells, Sheet, normal_name, text_of
from pip_assets.model.errors import TableError
from pip_assets.model.wording import did_you_mean

_YEAR = re.compile(r"(?:yr|x)?((?:19|20)\d\d)(?:[.,]0+|\[yr\1\])?")
_NO_NAME = re.compile(r"(?:NA|#N/A)[._]*\d*|\.\.\.\d+|Unnamed: \d+")


def year_label(name: str) -> str | None:
    match = _YEAR.fullmatch(name)
    return match[1] if match else None


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table, under the names that PIP publishes."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    numeric: Sequence[str] = ()
    counts_persons: bool = False  # Then 54.208 is unlikely to be a decimal.
    # Value columns are known by a pattern: this gives the label of a name from `normal_name`, or None.
    value_label: Callable[[str], str | None] = lambda name: None

    def spellings(self, column: str) -> list[str]:
        return [normal_name(name) for name in (column, *self.aliases.get(column, ()))]

    @cached_property
    def _required_by_spelling(self) -> dict[str, str]:
        return {spelling: column for column in self.required for spelling in self.spellings(column)}

    def score(self, cells: Cells) -> int:
        """How many required columns a row names."""
        known = self._required_by_spelling
        names = (normal_name(cell) for cell in cells if type(cell) is str and 3 < len(cell) < 80)
        return len({known[name] for name in names if name in known})


@dataclass(frozen=True)
class Header:
    names: list[str]  # As the file spells them.
    columns: dict[str, int]  # By the layout's name.
    values: dict[str, int]  # By label, in the labels' order.


def read_header(path: Path, sheet: Sheet, layout: Layout) -> Header:
    if not sheet.score:
        if sheet.is_empty:
            raise TableError(f"{path} is empty. Copy or save the table again.")
        raise TableError(
            f"{path}: none of rows 1 to {HEADER_SEARCH_ROWS} is a header with the columns "
            f"{', '.join(layout.required)}. Put one at the top; in text, separate the names "
            "with commas, semicolons or tabs."
        )
    place = f"{path}, row {sheet.header + 1}"
    # What R and pandas write above a column that has no name.
    names = ["" if _NO_NAME.fullmatch(name) else name for name in map(text_of, sheet.rows[sheet.header])]
    if layout.value_label is year_label:
        names = _with_years_from_above(path, sheet, names)
    keys = [normal_name(name) for name in names]
    columns: dict[str, int] = {}
    for column in (*layout.required, *layout.optional):
        spelling = next((spelling for spelling in layout.spellings(column) if spelling in keys), None)
        if spelling is not None:
            columns |= _unique(place, names, ((column, at) for at, key in enumerate(keys) if key == spelling))
    if missing := [column for column in layout.required if column not in columns]:
        spare = (name for at, name in enumerate(names) if at not in columns.values())
        alike = (name for name in spare if abs(len(name) - len(missing[0])) < 3)
        raise TableError(
            f"{place}: the header has no column {', '.join(missing)}.{did_you_mean(missing[0], alike)} "
            "Add the column or correct its name."
        )
    labels = ((label, at) for at, key in enumerate(keys) if (label := layout.value_label(key)))
    values = dict(sorted(_unique(place, names, labels).items()))
    return Header(names, columns, values)


def _unique(place: str, names: list[str], found: Iterable[tuple[str, int]]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for label, at in found:
        if columns.setdefault(label, at) != at:
            raise TableError(
                f"{place}: columns {columns[label] + 1} and {at + 1} are both {names[at]}. "
                "Remove or rename one."
            )
    return columns


def _with_years_from_above(path: Path, sheet: Sheet, names: list[str]) -> list[str]:
    """Names blank columns by the years in the rows above, as PIP's population table has them."""
    years: dict[int, str] = {}
    for number, cells in enumerate(sheet.rows[: sheet.header], 1):
        for at, cell in enumerate(cells):
            year = year_label(normal_name(cell))
            if year and not any(names[at : at + 1]) and years.setdefault(at, year) != year:
                raise TableError(
                    f"{path}, row {number}: column {at + 1} is headed both {years[at]} and {year}. "
                    "Make the rows of years agree."
                )
    padded = names + [""] * (max(years, default=0) + 1 - len(names))
    return [years.get(at, name) for at, name in enumerate(padded)]
