"""The content hash of a table: its column names, types and values, and nothing about their storage."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pip_assets.formats.buffers import string_parts
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import AnyTable, is_coded, plain_type
from pip_assets.model.errors import UsageError

_VARIABLE_WIDTH = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
# Values are normalized a block at a time, which stays in the processor's cache.
_BLOCK_ROWS = 65_536


class ContentHash:
    """Takes a table's columns one by one, in any order."""

    def __init__(self, table: AnyTable) -> None:
        self._rows, self._columns = table.num_rows, dict[str, object].fromkeys(table.column_names)

    def add(self, name: str, column: ChunkedArray) -> None:
        self._columns[name] = _describe(column)

    def hexdigest(self) -> str:
        description = [self._rows, list(self._columns.items())]
        return hashlib.sha256(json.dumps(description).encode("ascii")).hexdigest()


def content_hash(table: AnyTable) -> str:
    """SHA-256 in hex. The categories of a label column count, in order; schema metadata does not."""
    content = ContentHash(table)
    for name in table.column_names:
        content.add(name, table[name])
    return content.hexdigest()


def _describe(column: ChunkedArray) -> list[object]:
    kind = plain_type(column.type)
    if pa.types.is_dictionary(kind):
        chunks: list[Any] = column.unify_dictionaries().chunks
        categories = pa.chunked_array([chunk.dictionary for chunk in chunks[:1]], kind.value_type)
        indices = pa.chunked_array([chunk.indices for chunk in chunks], kind.index_type)
        return ["dictionary", bool(kind.ordered), _describe(categories), _describe(indices)]
    if column.null_count == len(column) and not pa.types.is_nested(kind):
        return [str(kind), len(column)]
    nulls = _hash_bits(column.is_valid()) if column.null_count else None
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return ["list", _describe(pc.list_value_length(column)), _describe(pc.list_flatten(column))]  # type: ignore[arg-type]
    if pa.types.is_struct(kind):
        return ["struct", nulls, [field.name for field in kind], [_describe(c) for c in column.flatten()]]
    if pa.types.is_boolean(kind):
        return [str(kind), nulls, _hash_bits(column.drop_null())]
    if kind in _VARIABLE_WIDTH:
        return [str(kind), nulls, *_hash_strings(column)]
    if pa.types.is_primitive(kind):
        return [str(kind), nulls, _hash_numbers(column)]
    raise UsageError(f"A column of type {kind} cannot be stored. Convert it to numbers or text.")


def _blocks(column: ChunkedArray) -> Iterator[Array]:
    for chunk in column.chunks:
        for start in range(0, len(chunk), _BLOCK_ROWS):
            block: Any = chunk.slice(start, _BLOCK_ROWS)
            yield block.dictionary_decode() if is_coded(block.type) else block


def _unpack(bitmap: pa.Buffer, array: Array) -> NDArray[np.uint8]:
    first_byte, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(bitmap, np.uint8)[first_byte:]  # type: ignore[call-overload]
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:]


def _hash_bits(column: ChunkedArray) -> str:
    bits = np.concatenate([_unpack(chunk.buffers()[1], chunk) for chunk in column.chunks if len(chunk)])  # type: ignore[arg-type]
    return hashlib.sha256(np.packbits(bits, bitorder="little").data).hexdigest()


def _hash_strings(column: ChunkedArray) -> tuple[str, str]:
    lengths, contents = hashlib.sha256(), hashlib.sha256()
    for block in _blocks(column):
        if block.null_count < len(block):
            offsets, content = string_parts(block.drop_null() if block.null_count else block)
            lengths.update(np.diff(offsets).data)
            contents.update(content.data)
    return lengths.hexdigest(), contents.hexdigest()


def _hash_numbers(column: ChunkedArray) -> str:
    digest = hashlib.sha256()
    kind = plain_type(column.type)
    width = kind.byte_width
    for block in _blocks(column):
        bitmap, buffer = block.buffers()
        values = np.frombuffer(buffer, f"u{width}", len(block), block.offset * width)  # type: ignore[call-overload]
        if block.null_count:
            # Whatever lies under a null counts as zero.
            values = values * _unpack(bitmap, block)  # type: ignore[arg-type]
        if pa.types.is_floating(kind):
            floats = values.view(f"f{width}")
            if (is_nan := np.isnan(floats)).any():
                values = np.where(is_nan, np.nan, floats)  # Processors disagree on the bits of a NaN.
        digest.update(values.data)
    return digest.hexdigest()
