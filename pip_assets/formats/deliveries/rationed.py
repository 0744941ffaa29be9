"""A file that gives only so many bytes, for formats whose names may lie anywhere in it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pip_assets.formats.deliveries.delivery import DeliveryError

MAX_HEADER_BYTES = 900_000
# Stated, because a network share may suggest a buffer of megabytes.
BUFFER_BYTES = 4096


class _Rationed(io.FileIO):
    spent = 0

    def readinto(self, buffer: Any) -> int:
        # The end of the file, not an error: a C library may be the one that asks.
        count = super().readinto(memoryview(buffer)[: MAX_HEADER_BYTES - self.spent]) or 0
        self.spent += count
        return count


@contextmanager
def rationed(path: Path) -> Iterator[BinaryIO]:
    with _Rationed(path) as raw:
        try:
            yield io.BufferedReader(raw, BUFFER_BYTES)
        except DeliveryError:
            if raw.spent < MAX_HEADER_BYTES:
                raise
            raise DeliveryError(
                f"The column names of {path.name} cannot be had from under 1 MB of it. "
                "`pip-assets dataset ingest` reads it whole."
            ) from None
