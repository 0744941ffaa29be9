"""The file format of the manifest: a line with the version and a checksum, then a line of JSON."""

import hashlib
from collections.abc import Callable
from typing import TypeVar

import msgspec

from pip_assets.model.errors import NewerFormatError

FORMAT_VERSION = 3
T = TypeVar("T")


class Header(msgspec.Struct):
    format_version: int
    sha256: str = ""


def read_header(data: bytes, name: str) -> Header | None:
    """Reads a file's header. None when it is damaged."""
    try:
        header = msgspec.json.decode(data, type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    if header.format_version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{name} has format version {header.format_version}, from a newer pip-assets; this one reads up "
            f"to {FORMAT_VERSION}. Upgrade pip-assets. Nothing was changed."
        )
    return header


def seal(value: object) -> bytearray:
    """Encodes a value with its header. It is built in place, as a snapshot can be hundreds of megabytes."""
    data, start = bytearray(), len(_header(b""))
    msgspec.json.Encoder().encode_into(value, data, start)
    data += b"\n"
    data[:start] = _header(memoryview(data)[start:])
    return data


def unseal(
    data: bytes | None, kind: type[T], name: str, upgrade: Callable[[memoryview], bytes] = bytes
) -> T | None:
    """Checks and decodes a file. None when it is absent or damaged. `upgrade` converts an earlier format."""
    if not data:
        return None
    start = data.find(b"\n") + 1 or len(data)
    header, body = read_header(data[:start], name), memoryview(data)[start:]
    if header is None or header.sha256 != hashlib.sha256(body).hexdigest():
        return None
    return msgspec.json.decode(body if header.format_version == FORMAT_VERSION else upgrade(body), type=kind)


def _header(body: bytes | memoryview) -> bytes:
    return msgspec.json.encode(Header(FORMAT_VERSION, hashlib.sha256(body).hexdigest())) + b"\n"
