"""Numbers the rows of tables by their keys, to find repeats and to join files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.model.arrays import Array, ChunkedArray

NONE = -1  # In place of a row's index, or of a key with a part missing.
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]


def key_codes(parts: Sequence[Array | ChunkedArray]) -> Indices:
    """A number for each row, equal where all the parts are."""
    text = pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), "\x1f")  # type: ignore[call-overload]
    return np.asarray(pc.index_in(text, text.drop_null().unique()).fill_null(NONE), np.int64)


def combined(parts: Sequence[Array]) -> Array:
    """One identifier from several, as text such as `3|12`. A single part stays as it is."""
    if len(parts) == 1:
        return parts[0]
    texts = (pc.replace_substring_regex(part.cast(pa.string()), r"[|\\]", r"\\\0") for part in parts)
    return pc.binary_join_element_wise(*texts, "|")  # type: ignore[call-overload]


def join_codes(ours: Sequence[ChunkedArray], theirs: Sequence[ChunkedArray]) -> list[Indices]:
    """The key codes of two files. In one of them, a program may have made 7 or 7.0 of 007."""
    parts = []
    for one, other in zip(ours, theirs, strict=True):
        text = pa.chunked_array([*one.cast(pa.string()).chunks, *other.cast(pa.string()).chunks], pa.string())
        whole = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
        is_alike = one.type == other.type and whole == text
        parts.append(text if is_alike else pc.replace_substring_regex(whole, r"^0+(\d+)$", r"\1"))
    return np.split(key_codes(parts), [len(ours[0])])


def count_orphans(ours: Indices, theirs: Indices) -> int:
    """How many of their rows match none of ours."""
    return int(np.count_nonzero((theirs == NONE) | ~np.isin(theirs, ours)))


def repeated_rows(table: pa.Table, columns: Sequence[str]) -> int:
    """How many rows repeat an earlier one in these columns. A missing value equals another."""
    codes, distinct = np.zeros(table.num_rows, np.int64), min(table.num_rows, 1)
    for name in columns:
        own = table[name].combine_chunks().dictionary_encode(null_encoding="encode")
        encoded = pa.array(codes * len(own.dictionary) + own.indices.to_numpy()).dictionary_encode()
        codes, distinct = encoded.indices.to_numpy().astype(np.int64), len(encoded.dictionary)
        if distinct == table.num_rows:
            break
    return int(table.num_rows - distinct)
