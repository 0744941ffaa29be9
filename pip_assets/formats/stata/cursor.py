"""Reads through a Stata file, checking every length against the size of the file."""

import io
from collections.abc import Callable
from typing import BinaryIO, Literal

from pip_assets.model.errors import CorruptFileError

FETCH_AGAIN = "Copy or download the file again, or save it again from Stata."


def corrupt(name: str, cause: str, next_step: str = FETCH_AGAIN) -> CorruptFileError:
    return CorruptFileError(f"{name}: {cause}. {next_step}")


class Cursor:
    """A position in a file of `size` bytes, of which `fetch(start, stop)` gives a part."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: int, name: str) -> None:
        self.fetch = fetch
        self.size = size
        self.name = name
        self.position = 0
        self.byte_order: Literal["<", ">"] = "<"
        self.section = "header"

    @classmethod
    def over(cls, data: memoryview, name: str) -> "Cursor":
        return cls(lambda start, stop: bytes(data[start:stop]), len(data), name)

    @classmethod
    def in_file(cls, file: BinaryIO, name: str) -> "Cursor":
        def fetch(start: int, stop: int) -> bytes:
            file.seek(start)
            if len(content := file.read(stop - start)) < stop - start:
                raise corrupt(name, "the file was cut off while it was being read")
            return content

        return cls(fetch, file.seek(0, io.SEEK_END), name)

    @property
    def remaining(self) -> int:
        return self.size - self.position

    def skip(self, length: int) -> None:
        if length > self.remaining:
            raise corrupt(self.name, f"the file is cut off inside its {self.section}")
        self.position += length

    def take(self, length: int) -> bytes:
        self.skip(length)
        return self.fetch(self.position - length, self.position)

    def number(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little" if self.byte_order == "<" else "big")

    def accept(self, tag: bytes) -> bool:
        """Step over `tag` if it comes next."""
        stop = self.position + len(tag)
        found = stop <= self.size and self.fetch(self.position, stop) == tag
        if found:
            self.position = stop
        return found

    def expect(self, tag: bytes) -> None:
        if not self.accept(tag):
            raise self.damaged()

    def damaged(self) -> CorruptFileError:
        return corrupt(self.name, f"the file is damaged in its {self.section}")
