"""A small copy of a workbook that has only each sheet's first rows, so that a header costs little to read."""

import io
import re
import zipfile
from typing import IO, BinaryIO

_STRUCTURE = re.compile(
    r"\[Content_Types\]\.xml|_rels/\.rels|xl/(_rels/)?workbook\.xml(\.rels)?|xl/styles\.xml"
)
_SHARED_STRING = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_CHUNK_BYTES = 32_000
_MAX_PART_BYTES = 20_000_000


def top_of_workbook(file: BinaryIO, rows: int) -> bytes:
    with zipfile.ZipFile(file) as archive:
        parts, strings = {}, 0
        for name in archive.namelist():
            if _STRUCTURE.fullmatch(name):
                with archive.open(name) as part:
                    parts[name] = part.read(_MAX_PART_BYTES)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    parts[name] = _first(part, b"row", rows, b"sheetData", b"worksheet")
                strings = max([strings, *(int(index) + 1 for index in _SHARED_STRING.findall(parts[name]))])
        for name in archive.namelist():
            if name.lower() == "xl/sharedstrings.xml":
                with archive.open(name) as part:
                    parts[name] = _first(part, b"si", max(strings, 1), b"sst")
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name, content in parts.items():
            target.writestr(name, content)
    return copy.getvalue()


def _first(part: IO[bytes], element: bytes, count: int, *enclosing: bytes) -> bytes:
    """The XML up to the end of that many elements, closed again."""
    closing = re.compile(rb"</(\w+:|)%s>" % element)
    xml, searched = bytearray(), 0
    while len(xml) < _MAX_PART_BYTES and (chunk := part.read(_CHUNK_BYTES)):
        xml += chunk
        while match := closing.search(xml, searched):
            searched, count = match.end(), count - 1
            if not count:
                return bytes(xml[:searched]) + b"".join(b"</%s%s>" % (match[1], name) for name in enclosing)
    return bytes(xml)
