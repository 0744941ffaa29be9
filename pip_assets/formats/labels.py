"""Names the values of a column by its labels or its date format."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.stata.dates import date_name
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import decoded, plain_type, whole


def holds_numbers(column: Array | ChunkedArray) -> bool:
    kind = plain_type(column.type)
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def value_names(values: Array, labels: Mapping[Any, str], format: str = "") -> dict[Any, str]:
    """A different name for each value that occurs, in the values' order. One without a label is its own."""
    present: list[Any] = [value for value in values.drop_null().unique().sort().to_pylist() if value == value]
    own = {v: str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in present}
    names = {v: labels.get(v, "").strip() or (format and date_name(v, format)) or own[v] for v in present}
    while len(uses := Counter(names.values())) < len(names):  # Two districts may have one name.
        names = {
            value: name if uses[name] == 1 else f"{name} ({own[value]})" for value, name in names.items()
        }
    return names


def named(column: Array | ChunkedArray, labels: Mapping[Any, str], format: str = "") -> Array:
    """The column as categories: its `value_names`, in their order."""
    values = _plain(column)
    names = value_names(values, labels, format)
    places = pc.index_in(values, pa.array(list(names), values.type))
    return pa.DictionaryArray.from_arrays(places, pa.array(list(names.values()), pa.string()))


def encoded(column: Array | ChunkedArray, codes: Mapping[int, str]) -> Array | None:
    """The code of each text, as Stata's `encode` gives it. None if some text has no code."""
    texts = _plain(column).cast(pa.string())
    places = pc.index_in(texts, pa.array(list(codes.values()), pa.string()))
    is_blank = pc.equal(texts.fill_null(""), pa.scalar(""))
    if pc.any(pc.and_not(places.is_null(), is_blank)).as_py():
        return None
    return pa.array(list(codes), pa.int64()).take(places)


def _plain(column: Array | ChunkedArray) -> Any:
    return whole(decoded(pa.chunked_array([whole(column)])))
