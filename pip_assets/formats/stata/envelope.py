"""Whether a file is a whole Stata file, judged without reading its records."""

import os
from pathlib import Path

from pip_assets.formats.stata.cursor import Cursor, corrupt
from pip_assets.formats.stata.layout import Layout
from pip_assets.formats.stata.legacy import is_legacy, read_legacy_layout
from pip_assets.formats.stata.tagged import OPENING, read_tagged_layout

_SAVE_AS_STATA = "Save the survey from Stata as a .dta file."
_UNPACK = "Unpack it and use the .dta file inside."
_OTHER_FORMATS = (
    (b"PK\x03\x04", "a zip archive or an Excel workbook", "Unpack it, or save the survey from Stata."),
    (b"\x1f\x8b", "a gzip archive", _UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (b"Rar!", "a RAR archive", _UNPACK),
    (b"PAR1", "a Parquet file", _SAVE_AS_STATA),
    (b"$FL", "an SPSS file", _SAVE_AS_STATA),
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the file with `git lfs pull`."),
    (b"<", "an HTML or XML page", "Check that you are signed in, then download the file again."),
    (b"{", "JSON text", "It may be a server's error reply; download the file again."),
)


def check_envelope(path: Path, name: str) -> None:
    """Raise CorruptFileError unless `path` is a Stata file with all of its sections."""
    with path.open("rb") as file:

        def fetch(start: int, stop: int) -> bytes:
            file.seek(start)
            content = file.read(stop - start)
            if len(content) < stop - start:
                raise corrupt(name, "the file was cut off while it was being read")
            return content

        read_layout(Cursor(fetch, os.fstat(file.fileno()).st_size, name))


def read_layout(cursor: Cursor) -> Layout:
    if not cursor.size:
        raise corrupt(cursor.name, "the file is empty")
    head = cursor.fetch(0, min(cursor.size, 64))
    if OPENING.startswith(head[: len(OPENING)]):
        return read_tagged_layout(cursor)
    if is_legacy(head):
        return read_legacy_layout(cursor)
    content = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    for signature, description, next_step in _OTHER_FORMATS:
        if content.startswith(signature):
            raise corrupt(cursor.name, f"this is {description}, not a Stata file", next_step)
    raise corrupt(cursor.name, "this is not a Stata file of format 104 to 119", _SAVE_AS_STATA)
