"""The labels and date formats that a standard table takes over from its delivery."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset import Dataset
from pip_assets.formats.deliveries.column_types import nullify
from pip_assets.formats.labels import encoded, value_names
from pip_assets.formats.stata.labelling import is_code
from pip_assets.formats.stata.variable import Variable
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.harmonise.crosswalk import date_format
from pip_assets.ingest.harmonise.harmonise import Harmonised
from pip_assets.ingest.harmonise.joins import Column, Joined
from pip_assets.ingest.harmonise.row_filter import join
from pip_assets.model.arrays import Array
from pip_assets.quality.validation.labels import labelled_columns


def with_labels(
    dataset: Dataset, dictionary: Dictionary, result: Harmonised
) -> tuple[pa.Table, dict[str, Variable]]:
    """The table and variables of its Stata file.

    Cleaning reads no label or format, so dates and the categories of text fields are there as text.
    """
    table, joined, variables = result.table, join(dataset, result.deliveries, {}), dict[str, Variable]()
    # These have their standard meanings by now, whatever the delivery called their codes.
    standard = labelled_columns(table.column_names)
    for name, source in _sources(dataset, joined, table.column_names):
        step, values = dataset.columns.get(name), table[name].combine_chunks()
        own = {code: word for code, word in dictionary[name].codes.items() if word} if step else {}
        if name in standard:
            continue
        if source is None or (step and step.values is not None):
            variable = Variable()  # Recoded, so that even the column's label may be untrue.
        else:
            variable = _taken_over(source, joined, values, step.missing_values if step else [])
        codes = {int(code): word for code, word in own.items() if is_code(code)}
        variables[name] = variable._replace(codes={**variable.codes, **codes})
    columns = [own.cast(pa.string()) if pa.types.is_temporal(own.type) else own for own in table.columns]
    return pa.table(columns, table.column_names), variables


def _sources(dataset: Dataset, joined: Joined, names: list[str]) -> Iterator[tuple[str, Column | None]]:
    """Each column that comes from the delivery, with its source if that is one column."""
    parts = {name: step.sources for name, step in dataset.columns.items()}
    parts = {**{name: list(own) for name, own in dataset.design.columns.items()}, **parts}
    for identifier in filter(None, map(joined.find, dataset.all_identifiers)):
        name = identifier.name.lower()
        place = f"provider_{name}" if f"provider_{name}" in names else name
        if place in names and place not in parts:
            yield place, identifier
    yield from ((n, joined.find(own[0]) if len(own) == 1 else None) for n, own in parts.items() if n in names)


def _taken_over(source: Column, joined: Joined, values: Array, missing: list[str]) -> Variable:
    """Value labels and formats go only with values that are still the delivered ones."""
    label, format = source.delivery.column_labels.get(source.name, ""), date_format(source)
    if not (source.labels or format):
        return Variable(label)
    if pa.types.is_string(values.type):
        names = value_names(nullify(source.values, missing), source.labels, format)
        codes = names if all(map(is_code, names)) else dict(enumerate(names.values(), 1))
        return Variable(label, {} if encoded(values, codes) is None else codes)
    delivered = joined.spread(source)
    if delivered.type != values.type or not pc.all(pc.equal(delivered, values), min_count=0).as_py():
        return Variable(label)
    return Variable(label, {int(c): text for c, text in source.labels.items() if is_code(c)}, format)
