"""Converts between Arrow and NumPy arrays without `pa.array` or `to_numpy`, which import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.model.arrays import Array


def number_array(values: np.ndarray, valid: NDArray[np.bool_] | None = None) -> Array:
    bitmap = None if valid is None or valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))  # type: ignore[arg-type]
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [bitmap, pa.py_buffer(values)])  # type: ignore[arg-type]


def string_array(texts: Sequence[str]) -> Array:
    encoded = [text.encode("utf-8") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)]).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]  # type: ignore[arg-type]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def string_parts(array: Array) -> tuple[np.ndarray, NDArray[np.uint8]]:
    """The offsets of a non-empty string or binary array, and the bytes that they span."""
    _, offset_buffer, content = array.buffers()
    large = array.type in (pa.large_string(), pa.large_binary())
    count = array.offset + len(array) + 1
    offsets = np.frombuffer(offset_buffer, np.int64 if large else np.int32, count)[array.offset :]  # type: ignore[call-overload]
    return offsets, np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]  # type: ignore[arg-type]
