"""Encodes a column of up to 256 values as Parquet's dictionary pages.

Most of a clean table's columns are such, and Arrow would widen and hash each of their values again.
This saves about a sixth of a whole run on large surveys, which `python -m benchmarks encoder` measures.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.formats.parquet import thrift
from pip_assets.formats.parquet.thrift import BINARY, I32, I64, LIST, STRUCT, Struct
from pip_assets.model.arrays import Array

PAGE_ROWS = 1 << 18
_MOST_VALUES = 256
# From parquet.thrift: physical types, encodings, kinds of page, and a codec.
_INT32, _DOUBLE, _BYTE_ARRAY = 1, 5, 6
_PLAIN, _RLE, _RLE_DICTIONARY = 0, 3, 8
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_ZSTD = 6


class Chunk(NamedTuple):
    """A column's pages, and the ColumnMetaData of each of its leaves, with offsets from the first page."""

    pages: bytes | memoryview
    leaves: list[Struct]


def chunk_of_codes(name: str, column: Array) -> Chunk | None:
    """None unless the column holds labels, a few coded values, or small whole numbers that are close."""
    if column.null_count == len(column) or (found := _dictionary(column)) is None:
        return None
    physical, count, values, codes = found
    width, pages = max((count - 1).bit_length(), 1), [_page(_DICTIONARY_PAGE, count, values)]
    valid = (
        np.unpackbits(_validity(column), count=len(column), bitorder="little") if column.null_count else None
    )
    for start in range(0, len(codes), PAGE_ROWS):
        own = codes[start : start + PAGE_ROWS]
        rows = len(own)
        if valid is None:
            levels = thrift.varint(rows << 1) + b"\1"
        else:
            present = valid[start : start + PAGE_ROWS]
            levels, own = (
                _run(np.packbits(present, bitorder="little"), rows),
                own.take(np.flatnonzero(present.view(bool))),
            )
        indices = _run(_packed(own, width), len(own)) if len(own) else b""
        pages.append(
            _page(_DATA_PAGE, rows, struct.pack("<I", len(levels)) + levels + bytes([width]) + indices)
        )
    data = b"".join(page for page, _ in pages)
    metadata: Struct = {
        1: (I32, physical),
        2: (LIST, (I32, [_PLAIN, _RLE, _RLE_DICTIONARY])),
        3: (LIST, (BINARY, [name.encode()])),
        4: (I32, _ZSTD),
        5: (I64, len(column)),
        6: (I64, sum(size for _, size in pages)),
        7: (I64, len(data)),
        9: (I64, len(pages[0][0])),
        11: (I64, 0),
    }
    return Chunk(data, [metadata])


def _dictionary(column: Any) -> tuple[int, int, bytes, NDArray[np.uint8]] | None:
    """The physical type, the number of values, their plain encoding, and each row's code."""
    if column.type in (pa.int8(), pa.int16()):
        numbers = _stored(column.fill_null(column.drop_null()[0]) if column.null_count else column)
        low, high = int(numbers.min()), int(numbers.max())
        if high - low >= _MOST_VALUES:
            return None
        codes = numbers.astype(np.uint8) - np.uint8(low % 256)
        return _INT32, high - low + 1, np.arange(low, high + 1, dtype="<i4").tobytes(), codes
    if not pa.types.is_dictionary(column.type) or len(known := column.dictionary) > _MOST_VALUES:
        return None
    if known.null_count or known.type not in (pa.string(), pa.float64()):
        return None
    codes = _stored(column.indices).astype(np.uint8)
    if known.type == pa.float64():
        return _DOUBLE, len(known), _stored(known).astype("<f8").tobytes(), codes
    texts = (text.encode() for text in known.to_pylist())
    return _BYTE_ARRAY, len(known), b"".join(struct.pack("<I", len(text)) + text for text in texts), codes


def _stored(array: Array) -> NDArray[Any]:
    kind = np.dtype(f"{'f' if pa.types.is_floating(array.type) else 'i'}{array.type.byte_width}")
    return np.frombuffer(array.buffers()[1], kind, len(array), array.offset * kind.itemsize)  # type: ignore[call-overload]


def _validity(column: Array) -> NDArray[np.uint8]:
    return np.frombuffer((column if not column.offset else pa.concat_arrays([column])).buffers()[0], np.uint8)  # type: ignore[call-overload]


def _packed(codes: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """`width` bits to a code, lowest first. Each group of eight is closed up within one 64-bit word."""
    padded = np.zeros(-(-len(codes) // 8) * 8, np.uint8)
    padded[: len(codes)] = codes
    if width == 1:
        return np.packbits(padded, bitorder="little")
    words = padded.view("<u8")
    for bits, lower in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0x00000000FFFFFFFF)):
        upper = words & np.uint64(lower << bits)
        words &= np.uint64(lower)
        words |= upper >> np.uint64(bits - bits // 8 * width)
    return np.ndarray(len(words), f"V{width}", padded, 0, (8,)).copy().view(np.uint8)


def _run(packed: NDArray[np.uint8], count: int) -> bytes:
    """One bit-packed run of Parquet's hybrid encoding."""
    return thrift.varint(-(-count // 8) << 1 | 1) + packed.tobytes()


def _page(kind: int, count: int, body: bytes) -> tuple[bytes, int]:
    """The page, and the size that it would have uncompressed."""
    compressed = pa.Codec("zstd", 1).compress(body, asbytes=True)
    own: Struct = {7: (STRUCT, {1: (I32, count), 2: (I32, _PLAIN)})}
    if kind == _DATA_PAGE:
        own = {5: (STRUCT, {1: (I32, count), 2: (I32, _RLE_DICTIONARY), 3: (I32, _RLE), 4: (I32, _RLE)})}
    header = thrift.encode({1: (I32, kind), 2: (I32, len(body)), 3: (I32, len(compressed)), **own})
    return header + compressed, len(header) + len(body)
