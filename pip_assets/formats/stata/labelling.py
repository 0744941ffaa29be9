"""Puts date formats and value labels into a Stata file of format 118 or 119.

pandas writes no format for numbers, and no more than 32,000 bytes of labels for a column.
"""

import io
import struct
from collections.abc import Mapping, Sequence
from itertools import accumulate

from pip_assets.formats.stata.layout import FIRST_MISSING, LONG_TEXT, TEXT, Cursor
from pip_assets.formats.stata.structure import read_layout
from pip_assets.formats.stata.value_labels import descriptors
from pip_assets.formats.stata.variable import Variable

# Stata's limits.
MOST_CODES, _MOST_BYTES = 65_536, 32_000
_CLOSING = b"</stata_dta>"
_END_IN_MAP = 12 * 8  # The last two of its places are the closing tag and the end of the file.


def is_code(value: object) -> bool:
    """Whether Stata can give it a label."""
    return isinstance(value, int) and -(2**31) < value < FIRST_MISSING["i4"]


def label(file: io.BytesIO, variables: Sequence[Variable]) -> None:
    """`variables` are in the order of the columns. The file is little-endian, and has no value labels yet."""
    layout = read_layout(Cursor.in_file(file, "frame"))
    formats, set_names, _ = descriptors(layout)

    def put(descriptor: tuple[int, int], at: int, text: bytes) -> None:
        start, width = descriptor
        file.seek(start + at * width)
        file.write(text[: width - 1].ljust(width, b"\0"))

    tables = []
    for at, (column, variable) in enumerate(zip(layout.columns, variables, strict=True)):
        is_number = column.kind not in (TEXT, LONG_TEXT)
        if variable.format and is_number:
            put(formats, at, variable.format.encode())
        codes = {code: text for code, text in variable.codes.items() if text and is_code(code)}
        if 0 < len(codes) <= MOST_CODES:
            put(set_names, at, column.stored_name if is_number else b"")
            tables.append(_table(column.stored_name.ljust(set_names[1], b"\0"), codes))
    file.seek(layout.labels_start)
    file.write(b"".join([b"<value_labels>", *tables, b"</value_labels>", _CLOSING]))
    end = file.truncate()
    file.seek(0)
    file.seek(file.read(layout.label_names_start).index(b"<map>") + len(b"<map>") + _END_IN_MAP)
    file.write(struct.pack("<2Q", end - len(_CLOSING), end))


def _table(name: bytes, labels: Mapping[int, str]) -> bytes:
    codes = sorted(labels)
    cut = (labels[code].replace("\0", " ").encode()[:_MOST_BYTES] for code in codes)
    texts = [text.decode(errors="ignore").encode() + b"\0" for text in cut]  # No half of a character stays.
    *starts, length = accumulate(map(len, texts), initial=0)
    table = struct.pack(f"<{2 + 2 * len(codes)}i", len(codes), length, *starts, *codes) + b"".join(texts)
    return b"<lbl>" + struct.pack("<i", len(table)) + name + bytes(3) + table + b"</lbl>"
