"""An output's records as Stata users expect them, so that the files of many surveys can be appended."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import pyarrow as pa

from pip_assets.estimates.provenance import Provenance
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.arrays import Array
from pip_assets.model.columns import Columns, Maker, repeated
from pip_assets.release.contents.fields import Column, standard_column
from pip_assets.release.contents.values import in_kind
from pip_assets.stages.numbers import NUMBER, compact

OWN_COLUMN = "As in the survey's file; not a standard field"


def for_stata(
    table: Columns, columns: Mapping[str, Column], output: Provenance | None, ppp_year: int
) -> tuple[Columns, dict[str, Variable]]:
    """The table with categories as their standard codes, and the labels of each column.

    `columns` describes those that are no standard fields. Any other keeps its values and its type.
    """

    def converted(name: str, column: Column | None) -> Array:
        if column is None:
            return compact(table[name])
        values = in_kind(table[name], column)
        return _coded(values, column.codes) if column.codes else values

    makers, variables = dict[str, Maker](), {}
    for name in table.column_names:
        column = standard_column(name) or columns.get(name)
        makers[name] = partial(converted, name, column)
        variables[name] = (
            Variable(column.label or column.description, column.codes) if column else Variable(OWN_COLUMN)
        )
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
