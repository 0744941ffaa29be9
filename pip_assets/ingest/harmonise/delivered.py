"""Reads columns of a delivery that the dataset file does not name, to go beside the standard table."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset import Dataset
from pip_assets.config.value_types import Code
from pip_assets.ingest.harmonise.crosswalk import require_decoded
from pip_assets.ingest.harmonise.harmonise import join
from pip_assets.ingest.harmonise.reading import read_deliveries
from pip_assets.model.arrays import Array


def delivered_columns(root: Path, dataset: Dataset, names: Iterable[str]) -> dict[str, Array]:
    """Each column by the name asked for, in the standard table's row order. One not delivered is left out.

    A column whose every value has a label is a dictionary array of the labels, in the order of their codes.
    """
    names = list(names)
    joined = join(dataset, read_deliveries(root, dataset, names), {})
    columns = {}
    for name in names:
        if column := joined.find(name):
            require_decoded(column)
            columns[name] = _decoded(joined.spread(column), column.labels)
    return columns


def _decoded(values: Array, labels: Mapping[Code, str]) -> Array:
    if not labels:
        return values
    present = values.drop_null().unique().sort()
    codes = cast("list[Code]", present.to_pylist())
    if not all(labels.get(code) for code in codes):
        return values
    uses = Counter(labels[code] for code in codes)
    # Two districts may have one name.
    words = [labels[code] if uses[labels[code]] == 1 else f"{labels[code]} ({code})" for code in codes]
    return pa.DictionaryArray.from_arrays(pc.index_in(values, present), pa.array(words, pa.string()))
