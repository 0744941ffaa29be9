"""Leaves out the rows that fail `keep_rows`, and the values that `drop_out_of_bounds` deletes."""

from dataclasses import replace
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Coded, KeptValues
from pip_assets.config.value_types import Code
from pip_assets.formats.deliveries.column_types import number_in
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.crosswalk import out_of_bounds, ruled_values
from pip_assets.ingest.harmonise.joins import Column, Joined, find_delivered
from pip_assets.ingest.harmonise.keys import NONE
from pip_assets.ingest.harmonise.stacking import only_rows
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding


def join(dataset: Dataset, deliveries: dict[str, Delivery], dropped: dict[str, int]) -> Joined:
    """The files joined, in the standard table's row order. Values that rules delete count in `dropped`."""
    return Joined(dataset, within_rules(dataset, kept_rows(dataset, deliveries, []), dropped))


def ruled_column(dataset: Dataset, deliveries: dict[str, Delivery], name: str) -> Column | None:
    """The delivered column that one of `column_rules` is about, unless it is about a standard field."""
    return None if name in dataset.columns else find_delivered(deliveries, name)


def within_rules(
    dataset: Dataset, deliveries: dict[str, Delivery], dropped: dict[str, int]
) -> dict[str, Delivery]:
    result = dict(deliveries)
    for name, rule in dataset.column_rules.items() if dataset.rules.drop_out_of_bounds else ():
        if column := ruled_column(dataset, result, name):
            values, table = ruled_values(column, rule), column.delivery.table
            values = dropping(values, out_of_bounds(values, None, rule), name, dropped)
            table = table.set_column(table.column_names.index(column.name), column.name, values)
            result[column.file] = replace(column.delivery, table=table)
    return result


def dropping(values: Array, outside: Array, name: str, dropped: dict[str, int]) -> Array:
    if count := pc.sum(outside).as_py():
        dropped[name] = dropped.get(name, 0) + count
    return pc.if_else(outside, None, values)


def kept_rows(
    dataset: Dataset, deliveries: dict[str, Delivery], findings: list[Finding]
) -> dict[str, Delivery]:
    """The files without the rows that fail the filter. A household takes its members along."""
    if not dataset.keep_rows:
        return deliveries
    joined = Joined(dataset, deliveries)
    kept = np.ones(len(joined), bool)
    for name, wanted in dataset.keep_rows.items():
        passes = _passes(joined, joined.column(name, "keep_rows"), wanted, findings)
        count = int(np.count_nonzero(kept & ~passes))
        kept &= passes
        if not kept.any():
            raise DeliveryError(
                f"keep_rows.{name} leaves no row. List the codes or labels of the rows to keep.", "no_rows"
            )
        message = f"keep_rows.{name} leaves out {count:,} of {len(joined):,} rows."
        findings.append(Finding("note", "rows_filtered", message, count=count, key=name))
    result = {}
    for file, rows in joined.rows.items():
        stays = np.ones(deliveries[file].table.num_rows, bool)  # Orphans stay, to be counted as such.
        stays[rows[rows != NONE]] = False
        stays[rows[kept & (rows != NONE)]] = True
        result[file] = only_rows(deliveries[file], stays)
    return result


def _passes(joined: Joined, column: Column, wanted: KeptValues, findings: list[Finding]) -> NDArray[np.bool_]:
    """A row whose value is missing never passes."""
    passes = np.ones(len(joined), bool)
    if wanted.min is not None or wanted.max is not None:
        numbers = joined.numbers(column, Coded())
        passes = numbers >= (-np.inf if wanted.min is None else wanted.min)
        passes &= numbers <= (np.inf if wanted.max is None else wanted.max)
    if wanted.allowed is None:
        return passes
    encoded = joined.spread(column).dictionary_encode()
    values = cast("list[Code]", encoded.dictionary.to_pylist())
    spellings = [{_plain(value), _plain(column.labels.get(value, value))} for value in values]
    listed = {_plain(code): code for code in wanted.allowed}
    if absent := [str(listed[code]) for code in listed if not any(code in each for each in spellings)]:
        message = f"keep_rows lists {', '.join(absent)}, which no row has in {column}. Check the spelling."
        findings.append(Finding("warning", "filter_value_absent", message, key=column.name))
    matches = pa.array([not each.isdisjoint(listed) for each in spellings], pa.bool_())
    return passes & matches.take(encoded.indices).fill_null(False).to_numpy(zero_copy_only=False)


def _plain(code: object) -> object:
    """Equal for 1, 1.0, "01" and true, in any letter case, and with or without a full stop."""
    number = float(code) if isinstance(code, bool) else number_in(str(code))
    return name_key(str(code)).rstrip(".") if number is None else number
