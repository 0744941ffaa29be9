"""Groups an output's records by the values of a column."""

from typing import Any

import numpy as np
import pyarrow as pa

from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.sample import Classes
from pip_assets.model.columns import AnyTable, is_coded, whole
from pip_assets.model.errors import UsageError

MAX_GROUPS = 1000


def indices(encoded: "pa.DictionaryArray[Any, Any]") -> np.ndarray:
    """With -1 for null."""
    indices = encoded.indices.view(pa.int32()) if is_coded(encoded.type) else encoded.indices
    return (indices.fill_null(-1) if indices.null_count else indices).to_numpy()


def classes_of(table: AnyTable, name: str, output: Provenance, limit: int = MAX_GROUPS) -> Classes:
    """Groups the rows by a column's values. Labels keep the order of their codes; others are sorted."""
    column = whole(table[name])
    is_labelled, encoded = (
        pa.types.is_dictionary(column.type) and not is_coded(column.type),
        column.dictionary_encode(),
    )
    if len(encoded.dictionary) > limit:
        raise UsageError(
            f"{output.pip_id}: {name} has {len(encoded.dictionary):,} values, and a breakdown takes "
            f"up to {limit:,}. Choose a column of categories."
        )
    values = encoded.dictionary.to_pylist()
    present = [value for value in values if value == value and value not in ("", None)]
    ordered = present if is_labelled and name != "area" else sorted(present)
    places = {value: place for place, value in enumerate(ordered)}
    of_code = np.array([*(places.get(value, len(places)) for value in values), len(places)])
    return Classes(
        [*map(_label, ordered), None], of_code.astype(np.min_scalar_type(len(places)))[indices(encoded)]
    )


def _label(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
