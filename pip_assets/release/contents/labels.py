"""Gives exported columns the names and dates that their codes stand for."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from pip_assets.formats.deliveries.column_types import nullify, to_dates
from pip_assets.formats.labels import holds_numbers, named
from pip_assets.formats.stata.dates import as_dates
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import Columns, Maker, plain_type, whole
from pip_assets.release.contents.fields import standard_column


def is_place(name: str) -> bool:
    return bool(re.fullmatch("subnatid[0-9]", name))


def coded_places(table: Columns) -> list[str]:
    """The columns of subnational units that hold numbers, where the standard field holds names."""
    return [name for name in table.column_names if is_place(name) and holds_numbers(table[name])]


def with_names(table: Columns, variables: Mapping[str, Variable]) -> Columns:
    """The table with labels in place of the codes of these columns."""
    labelled = (name for name, own in variables.items() if own.codes)
    return table.adding({name: partial(_names, table, name, variables[name]) for name in labelled})


def without_stata(table: Columns, variables: Mapping[str, Variable]) -> Columns:
    """For a format that has no labels: dates are dates, and a labelled column has NAME_label beside it.

    Subnational units have their names instead, as in a release.
    """
    table = with_names(table, {name: variables[name] for name in coded_places(table) if name in variables})
    makers = dict[str, Maker]()
    for name, maker in table.makers.items():
        makers[name], own = maker, variables.get(name)
        if own is None or standard_column(name):
            continue
        makers[name] = partial(_dated, table, name, own)
        if own.codes and f"{name}_label" not in table.makers and holds_numbers(table[name]):
            makers[f"{name}_label"] = partial(_names, table, name, own)
    return Columns(len(table), makers)


def dates_in(texts: Array | ChunkedArray) -> Array | None:
    """A dataset's dates and times are stored as text. None for any other column."""
    if plain_type(texts.type) != pa.string():
        return None
    encoded: Any = whole(texts).dictionary_encode()
    found = to_dates(nullify(encoded.dictionary, [""]))
    is_dated = pa.types.is_temporal(found.type) and found.null_count < len(found)
    return found.take(encoded.indices) if is_dated else None


def _names(table: Columns, name: str, variable: Variable) -> Array:
    return named(table[name], variable.codes, variable.format)


def _dated(table: Columns, name: str, variable: Variable) -> Array | ChunkedArray:
    column = table[name]
    dates = (
        as_dates(whole(column.cast(plain_type(column.type))), variable.format) if variable.format else None
    )
    dates = dates_in(column) if dates is None else dates
    return column if dates is None else dates
