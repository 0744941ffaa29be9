"""The file format of the manifest: a line with the version and a checksum, then a line of JSON."""

import hashlib
from typing import TypeVar

import msgspec

from pip_assets.model.errors import NewerFormatError

# Version 2 added the tables `receipts` and `decisions`. Files of version 1 are read as they are.
FORMAT_VERSION = 2
T = TypeVar("T")


class Header(msgspec.Struct):
    format_version: int
    sha256: str = ""


def read_header(data: bytes, name: str) -> Header | None:
    """None when it is damaged."""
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
    """Built in place, since a snapshot can be hundreds of megabytes."""
    data, start = bytearray(), len(_header(b""))
    msgspec.json.Encoder().encode_into(value, data, start)
    data += b"\n"
    data[:start] = _header(memoryview(data)[start:])
    return data


def unseal(data: bytes | None, kind: type[T], name: str) -> T | None:
    """None when the file is absent or damaged."""
    if not data:
        return None
    start = data.find(b"\n") + 1 or len(data)
    header, body = read_header(data[:start], name), memoryview(data)[start:]
    if header is None or header.sha256 != hashlib.sha256(body).hexdigest():
        return None
    return msgspec.json.decode(body, type=kind)


def _header(body: bytes | memoryview) -> bytes:
    return msgspec.json.encode(Header(FORMAT_VERSION, hashlib.sha256(body).hexdigest())) + b"\n"
