"""The parts that every Stata format shares: a bounds-checked cursor, columns, storage types and text."""

import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO, Literal, NamedTuple

from pip_assets.formats.local_file import LocalFile
from pip_assets.model.errors import CorruptFileError

Data = memoryview | LocalFile  # A file's bytes, of which only slices are taken.

FETCH_AGAIN = "Copy or download the file again, or save it again from Stata."
TEXT = "text"
LONG_TEXT = "strL"
# Stata's byte, int, long, float and double, as a NumPy type and a width.
NUMBER_TYPES = (("i1", 1), ("i2", 2), ("i4", 4), ("f4", 4), ("f8", 8))
FIRST_UNICODE_RELEASE = 118

# Windows-1252 is Latin-1 with printable characters at 0x80-0x9F, bar five that keep their Latin-1 value.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}
# Stata writes `.` as this value of each type, and `.a` to `.z` above it.
FIRST_MISSING = {"i1": 101, "i2": 32_741, "i4": 2_147_483_621, "f4": 2.0**127, "f8": 2.0**1023}


def corrupt(name: str, cause: str, next_step: str = FETCH_AGAIN) -> CorruptFileError:
    return CorruptFileError(f"{name}: {cause}. {next_step}")


def borrowed(data: bytes | Data) -> AbstractContextManager[Data]:
    """A view that is released on leaving, so that it cannot keep an mmap open."""
    return nullcontext(data) if isinstance(data, LocalFile) else memoryview(data)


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
    def over(cls, data: Data, name: str) -> "Cursor":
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


class Column(NamedTuple):
    name: str
    stored_name: bytes
    kind: str  # A NumPy type, TEXT or LONG_TEXT.
    width: int
    offset: int  # Within a record.


class Layout(NamedTuple):
    release: int
    byte_order: Literal["<", ">"]
    rows: int
    columns: tuple[Column, ...]
    record_width: int
    records_start: int
    labels_start: int
    label_names_start: int = 0  # Where each column names its value labels.


def read_columns(
    cursor: Cursor, release: int, types: Sequence[tuple[str, int] | None], name_width: int
) -> tuple[Column, ...]:
    """Reads the list of names at the cursor, and pairs it with the storage types. None is an unknown type."""
    fields = cursor.take(len(types) * name_width)
    columns = []
    offset = 0
    for index, storage in enumerate(types):
        field = fields[index * name_width : (index + 1) * name_width]
        stored_name = unpadded(field)
        if storage is None or not stored_name or b"\0" not in field:
            raise cursor.damaged()
        columns.append(Column(decode(stored_name, release), stored_name, *storage, offset))
        offset += storage[1]
    if len({column.name for column in columns}) < len(columns):
        raise corrupt(cursor.name, "two columns have the same name", "Rename one and save the file again.")
    return tuple(columns)


def storage_types(number_codes: Iterable[int], text_codes: range) -> dict[int, tuple[str, int]]:
    """The kind and width that each type code stands for. Text codes count up from a width of 1."""
    texts = {code: (TEXT, width) for width, code in enumerate(text_codes, 1)}
    return texts | dict(zip(number_codes, NUMBER_TYPES, strict=True))


def skip_records(cursor: Cursor, release: int, rows: int, columns: tuple[Column, ...]) -> Layout:
    """Steps over the records, which must all be there. The layout takes the labels to follow them."""
    start, width = cursor.position, sum(column.width for column in columns)
    if rows and not columns:
        raise corrupt(cursor.name, "the header claims rows but no columns")
    if rows * width > cursor.remaining:
        raise corrupt(
            cursor.name,
            f"the file is cut off or damaged: its header claims {rows:,} rows, "
            f"but it has room for {cursor.remaining // width:,}",
        )
    cursor.skip(rows * width)
    return Layout(release, cursor.byte_order, rows, columns, width, start, cursor.position)


def unpadded(field: bytes) -> bytes:
    """A field up to its first zero byte, after which Stata leaves old memory."""
    return field.partition(b"\0")[0].rstrip(b" ")


def decode(raw: bytes, release: int) -> str:
    if release >= FIRST_UNICODE_RELEASE:
        try:
            return raw.decode("utf-8")
        except UnicodeDecodeError:
            pass  # Stata 14 and later keep the old bytes of a file that was never translated.
    return raw.decode("latin-1").translate(_WINDOWS_1252)
