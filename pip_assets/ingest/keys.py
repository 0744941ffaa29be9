"""Tells rows apart by some of their columns. Only counts leave this module's callers."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def row_codes(table: pa.Table, columns: Sequence[str]) -> pa.Array:
    """A number for each row, equal where the columns are. A missing value equals another."""
    codes = pa.array(np.zeros(table.num_rows, np.int64))
    for name in columns:
        own = table[name].combine_chunks().dictionary_encode(null_encoding="encode")
        combined = codes.to_numpy() * len(own.dictionary) + own.indices.to_numpy()
        encoded = pa.array(combined).dictionary_encode()
        codes = encoded.indices.cast(pa.int64())
        if len(encoded.dictionary) == table.num_rows:
            break
    return codes


def as_comparable_text(ours: pa.Array, theirs: pa.Array) -> list[pa.Array]:
    """One key column of two files. In one of them, a program may have made 7 or 7.0 of 007."""
    texts = [each.cast(pa.string()) for each in (ours, theirs)]
    whole = [pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1") for text in texts]
    if ours.type == theirs.type and whole == texts:
        return texts
    return [pc.replace_substring_regex(text, r"^0+(\d+)$", r"\1") for text in whole]


def repeated_rows(table: pa.Table, columns: Sequence[str]) -> int:
    """How many rows repeat an earlier one in these columns."""
    return int(table.num_rows - len(row_codes(table, columns).unique()))
