"""An output's records as Stata users expect them, so that the files of many surveys can be appended."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import pyarrow as pa

from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.labels import encoded, holds_numbers, named
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import Array
from pip_assets.model.columns import Columns, Maker, repeated
from pip_assets.release.contents.fields import Column, standard_column
from pip_assets.release.contents.labels import dates_in, is_place
from pip_assets.release.contents.values import in_kind
from pip_assets.stages.numbers import NUMBER, compact

OWN_COLUMN = "As in the survey's file; not a standard field"


def for_stata(
    table: Columns,
    columns: Mapping[str, Column],
    output: Provenance | None,
    ppp_year: int,
    delivered: Mapping[str, Variable] = {},
    is_alone: bool = False,
) -> tuple[Columns, dict[str, Variable]]:
    """The table with categories as their standard codes, and the labels of each column.

    `columns` describes those that are no standard fields. Any other keeps its values and its type.
    `delivered` is what the survey's file says. Its codes for a field of text are kept only if the file
    `is_alone`, since `append` would give every survey's codes the first one's labels.
    """

    def converted(name: str, column: Column | None, own: Variable) -> Array:
        stored = table[name]
        if column is None:
            return compact(stored)
        if column.codes:
            return _coded(in_kind(stored, column), column.codes)
        if column.kind == "string" and holds_numbers(stored) and (own.codes or own.format):
            if is_alone:
                return compact(stored)
            if is_place(name) or not standard_column(name):  # An identifier keeps its code.
                stored = pa.chunked_array([named(stored, own.codes, own.format)])
        values = in_kind(stored, column)
        if column.kind == "string" and is_alone and own.codes and (codes := encoded(values, own.codes)):
            return codes
        return (not standard_column(name) and dates_in(values)) or values

    makers, variables = dict[str, Maker](), {}
    for name in table.column_names:
        column, own = standard_column(name) or columns.get(name), delivered.get(name, Variable())
        makers[name] = partial(converted, name, column, own)
        label = (column.label or column.description) if column else OWN_COLUMN
        # The standard label of a number gives its unit.
        label = own.label or label if column is None or column.kind == "string" else label
        variables[name] = Variable(label, column.codes if column and column.codes else own.codes, own.format)
    variables["welfare_ppp"] = Variable(f"Welfare ({ppp_year} PPP dollars per person per day)")

    def add(name: str, values: Maker, variable: Variable) -> None:
        if name not in makers:
            makers[name], variables[name] = values, variable

    if "gender" in makers:
        add("male", makers["gender"], variables["gender"]._replace(label="1 if male, 0 if female"))
    if output:  # A release's Parquet files have these in the names of their folders.
        country, year = output.survey.country_code, output.framework.reporting_year
        add("country_code", repeated(country, len(table)), Variable("Country (ISO3 code)"))
        add("reporting_year", repeated(year, len(table)), Variable("Year that figures are published under"))
    return Columns(len(table), makers), variables


def _coded(texts: Array, codes: Mapping[int, str]) -> Array:
    """A code without a label is there as its digits. An area of "national" has no code, and is missing."""
    by_label, encoded = {label: code for code, label in codes.items()}, texts.dictionary_encode()
    found = [
        by_label.get(text, float(text) if re.match(NUMBER, text) else None)
        for text in map(str, encoded.dictionary.to_pylist())
    ]
    numbers: Array = pa.array(found, pa.float64())
    with suppress(pa.ArrowInvalid):
        numbers = numbers.cast(pa.int64())
    return numbers.take(encoded.indices)
