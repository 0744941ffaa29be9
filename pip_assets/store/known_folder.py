"""Remembers that a folder held a store or releases, so that an unmounted drive is not taken for empty.

Of a store it also remembers the last version, since a manifest cannot show that its newest files are gone.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pip_assets.formats.atomic import as_store_error, delete, write_atomically
from pip_assets.model.errors import StoreError

_NOTES = ".pip-assets/known-folders"


@dataclass(frozen=True)
class KnownFolder:
    """Its note is named by its full path, so it says nothing of a workspace's copy or of another setting."""

    workspace: Path
    path: Path
    holds: Literal["store", "releases"]

    def remember(self) -> None:
        with suppress(OSError, StoreError):  # The workspace may be read-only, with its store elsewhere.
            if not self._note.exists():
                write_atomically(self._note, os.fsencode(self.path) + b"\n")

    def forget(self) -> None:
        with as_store_error(self._note):
            delete(self._note)
            delete(self._version_note)

    def last_seen(self) -> tuple[str, int]:
        """The store's id and version when this workspace last saw it."""
        with suppress(OSError, ValueError):
            store_id, number = self._version_note.read_text("ascii").split()
            return store_id, int(number)
        return "", 0

    def saw(self, store_id: str, number: int) -> None:
        with suppress(OSError, StoreError):
            write_atomically(self._version_note, f"{store_id} {number}\n".encode())

    def require_new(self) -> None:
        """For a folder that was found missing or empty. Raises `StoreError` if it was not always so."""
        if os.path.exists(self._note):  # noqa: PTH110  pathlib raises for a folder that we may not open.
            option = " --releases" if self.holds == "releases" else ""
            raise StoreError(
                f"{self.path} held this workspace's {self.holds}, and is now missing or empty. Connect its "
                "drive, or restore it from a backup. If you removed it on purpose, "
                f"`pip-assets store forget{option}` lets the workspace start afresh.",
                f"{self.holds}_missing",
            )

    @property
    def _version_note(self) -> Path:
        return self._note.with_suffix(".version")

    @property
    def _note(self) -> Path:
        place = hashlib.sha256(os.fsencode(os.path.normcase(self.path))).hexdigest()[:16]
        return self.workspace / _NOTES / f"{self.holds}-{place}.txt"
