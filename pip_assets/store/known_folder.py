"""Remembers that a folder held a store or releases, so that an unmounted drive is not taken for empty."""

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
    def _note(self) -> Path:
        place = hashlib.sha256(os.fsencode(os.path.normcase(self.path))).hexdigest()[:16]
        return self.workspace / _NOTES / f"{self.holds}-{place}.txt"
