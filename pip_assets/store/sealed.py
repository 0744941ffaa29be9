"""The file format of the manifest: a line with the version and a checksum, then a line of JSON."""

import hashlib
from typing import TypeVar

import msgspec

from pip_assets.model.errors import NewerFormatError

FORMAT_VERSION = 1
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


def seal(value: object) -> bytes:
    body = msgspec.json.encode(value) + b"\n"
    return msgspec.json.encode(Header(FORMAT_VERSION, hashlib.sha256(body).hexdigest())) + b"\n" + body


def unseal(data: bytes | None, kind: type[T], name: str) -> T | None:
    """None when the file is absent or damaged."""
    first_line, _, body = (data or b"").partition(b"\n")
    header = read_header(first_line, name)
    if header is None or header.sha256 != hashlib.sha256(body).hexdigest():
        return None
    return msgspec.json.decode(body, type=kind)
