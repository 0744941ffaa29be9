"""Reads columns of a delivery that the dataset file does not name, to go beside the standard table."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pip_assets.config.dataset import Dataset
from pip_assets.config.value_types import Code
from pip_assets.ingest.harmonise.crosswalk import date_format, require_decoded
from pip_assets.ingest.harmonise.reading import read_deliveries
from pip_assets.ingest.harmonise.row_filter import join
from pip_assets.model.arrays import Array


class Delivered(NamedTuple):
    values: Array  # In the standard table's row order.
    label: str
    labels: Mapping[Code, str]
    format: str  # Of months, quarters or the like.


def delivered_columns(root: Path, dataset: Dataset, names: Iterable[str]) -> dict[str, Delivered]:
    """Each column by the name asked for. One that was not delivered is left out."""
    names = list(names)
    joined = join(dataset, read_deliveries(root, dataset, names), {})
    columns = {}
    for name in names:
        if column := joined.find(name):
            require_decoded(column)
            label = column.delivery.column_labels.get(column.name, "")
            columns[name] = Delivered(joined.spread(column), label, column.labels, date_format(column))
    return columns
