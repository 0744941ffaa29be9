"""Stored numbers and fixed-width strings as Arrow arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.formats.buffers import number_array, string_array, string_parts
from pip_assets.formats.stata.text import FIRST_UNICODE_RELEASE, decode

# Stata writes `.` as this value of each type, and `.a` to `.z` above it.
FIRST_MISSING = {"i1": 101, "i2": 32_741, "i4": 2_147_483_621, "f4": 2.0**127, "f8": 2.0**1023}


def numbers(values: NDArray[Any], kind: str) -> pa.Array:
    limit = FIRST_MISSING[kind]
    valid = values < limit
    if values.dtype.kind == "f":
        valid &= values > -limit  # Other programs write minus infinity, which Stata does not have.
    return number_array(values, valid)


def strings(fields: NDArray[np.void], release: int) -> pa.Array:
    """Decode a non-empty batch of fixed-width fields."""
    matrix = fields.view(np.uint8).reshape(len(fields), fields.itemsize)
    array = _trimmed(matrix)
    _, content = string_parts(array)
    if np.count_nonzero(content) < len(content):
        # A zero inside a value is its end, and what follows is old memory.
        array = _trimmed(matrix * np.logical_and.accumulate(matrix != 0, axis=1))
        _, content = string_parts(array)
    if content.max(initial=0) < 0x80 or (release >= FIRST_UNICODE_RELEASE and _is_utf8(array)):
        return array
    distinct = array.view(pa.binary()).dictionary_encode()
    texts = [decode(raw, release) for raw in distinct.dictionary.to_pylist()]
    return string_array(texts).take(distinct.indices)


def _trimmed(matrix: NDArray[np.uint8]) -> pa.Array:
    """Each row less its padding. The kernel works on bytes, so they need not be UTF-8 yet."""
    rows, width = matrix.shape
    offsets = np.arange(0, (rows + 1) * width, width, dtype=np.int32)
    padded = pa.Array.from_buffers(pa.string(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(matrix)])
    return pc.ascii_rtrim(padded, characters="\0 ")


def _is_utf8(array: pa.Array) -> bool:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
