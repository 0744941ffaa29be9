"""Shows pyreadstat a Stata file with a later date, since on Windows it fails on one from before 1970."""

import io
import re
from typing import BinaryIO

_HEADER_BYTES = 1024
# From format 117 the date has a tag. Before that it follows ten bytes of counts and the file's label.
_OLD_YEAR = re.compile(rb"(?:<stata_dta>.*?<timestamp>.|[^<].{90})[ \d]\d \w{3} (19[0-7]\d) ", re.DOTALL)


def redated(file: BinaryIO) -> BinaryIO:
    """The file itself, unless its date is too early. Nothing is written to it."""
    file.seek(0)
    found = _OLD_YEAR.match(file.read(_HEADER_BYTES))
    return io.BufferedReader(_WithYear(file, found.start(1))) if found else file


class _WithYear(io.RawIOBase):
    def __init__(self, file: BinaryIO, offset: int) -> None:
        self._file, self._year = file, dict(enumerate(b"2000", offset))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        start, data = self._file.tell(), self._file.read(len(buffer))
        buffer[: len(data)] = data
        for place, digit in self._year.items():
            if start <= place < start + len(data):
                buffer[place - start] = digit
        return len(data)
