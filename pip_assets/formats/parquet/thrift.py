"""Thrift's compact protocol, as far as Parquet's footers and page headers use it."""

import io
from typing import Any, BinaryIO

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 9, 12

# By field number, the type and the value. A list is its items' type and its items.
Struct = dict[int, tuple[int, Any]]


def encode(struct: Struct) -> bytes:
    parts, last = [], 0
    for number, (kind, value) in sorted(struct.items()):
        is_near = 0 < number - last < 16
        parts.append(
            bytes([(number - last) << 4 | kind]) if is_near else bytes([kind]) + _encoded(I16, number)
        )
        parts.append(b"" if kind in (TRUE, FALSE) else _encoded(kind, value))
        last = number
    return b"".join(parts) + b"\0"


def decode(data: bytes | memoryview) -> Struct:
    struct: Struct = _decoded(STRUCT, io.BytesIO(data))
    return struct


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _encoded(kind: int, value: Any) -> bytes:
    if kind == STRUCT:
        return encode(value)
    if kind == LIST:
        of, items = value
        head = bytes([len(items) << 4 | of]) if len(items) < 15 else bytes([0xF0 | of]) + varint(len(items))
        return head + b"".join(_encoded(of, item) for item in items)
    if kind in (I16, I32, I64):
        return varint(value << 1 ^ value >> 63)
    return varint(len(value)) + bytes(value) if kind == BINARY else bytes(value)


def _decoded(kind: int, file: BinaryIO) -> Any:
    if kind == STRUCT:
        struct, number = {}, 0
        while head := file.read(1)[0]:
            number, of = number + (head >> 4) if head >> 4 else _decoded(I16, file), head & 15
            struct[number] = of, None if of in (TRUE, FALSE) else _decoded(of, file)
        return struct
    if kind == LIST:
        count, of = divmod(file.read(1)[0], 16)
        return of, [_decoded(of, file) for _ in range(_varint(file) if count == 15 else count)]
    if kind in (I16, I32, I64):
        number = _varint(file)
        return number >> 1 ^ -(number & 1)
    return file.read(_varint(file) if kind == BINARY else 8 if kind == DOUBLE else 1)


def _varint(file: BinaryIO) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift
