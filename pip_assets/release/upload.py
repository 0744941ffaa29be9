"""Copies a frozen release to a remote place, so that the copy can be repeated after any failure."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.formats.atomic import read_bytes
from pip_assets.model.wording import some_of
from pip_assets.release.frozen.desktop_files import is_desktop_file
from pip_assets.release.frozen.manifest import (
    MANIFEST,
    SEAL,
    Manifest,
    ReleaseError,
    is_public,
    read_checked,
)
from pip_assets.release.remote import Remote


class Upload:
    """The manifest's checksum goes first, and takes the name. The manifest goes last: all else is there."""

    def __init__(self, folder: Path, manifest: Manifest, remote: Remote) -> None:
        self._folder, self._manifest, self._remote = folder, manifest, remote
        self._own = {path: read_bytes(folder / path) for path in (SEAL, MANIFEST)}
        remote.remove_abandoned(manifest.name)
        self._there = {
            path for path in remote.names(manifest.name) if not is_desktop_file(path.rpartition("/")[2])
        }

    def send(
        self, paths: Sequence[str], originals: Callable[[Path], Sequence[Path]], progress: Progress | None
    ) -> int:
        """Returns how many files it had to copy. Each one there has been read back and checked."""

        def send(path: str) -> bool:
            if path in self._there and self._is_there(path):
                return False
            data = self._own.get(path) or read_checked(self._folder, self._manifest, path)
            if path != SEAL or SEAL in self._there:
                limits = () if is_public(path) else originals(self._folder / path)
                self._remote.write(self._name(path), data, limits)
            elif not self._remote.create(self._name(path), data):
                raise self._name_taken({SEAL})
            if not self._is_there(path):
                raise ReleaseError(
                    f"{self._remote.url}/{self._name(path)} does not match its checksum after the copy. "
                    "Publish again.",
                    "copy_differs",
                )
            return True

        self._require_no_other_release()
        return sum([send(SEAL), *in_parallel(send, paths, progress), send(MANIFEST)])

    def _require_no_other_release(self) -> None:
        strangers = self._there - self._manifest.files.keys() - self._own.keys()
        foreign, found = (
            set(strangers),
            {path: self._read(path) or b"" for path in self._there & {*self._own}},
        )
        # A write that was broken off may have left the start of either.
        foreign |= {path for path, data in found.items() if not self._own[path].startswith(data)}
        if not any(data == self._own[path] for path, data in found.items()):
            foreign |= {path for path in self._there - foreign - found.keys() if not self._is_there(path)}
        if foreign:
            raise self._name_taken(foreign)

    def _name_taken(self, foreign: set[str]) -> ReleaseError:
        return ReleaseError(
            f"{self._remote.url}/{self._manifest.name} holds another release of this name, or files "
            f"that are not of this one: {some_of(sorted(foreign), 3)}. Nothing was changed. Publish to "
            "another place, or freeze under another name.",
            "name_taken",
        )

    def _is_there(self, path: str) -> bool:
        if (data := self._read(path)) is None:
            return False
        if path in self._own:
            return data == self._own[path]
        return hashlib.sha256(data).hexdigest() == self._manifest.files[path].sha256

    def _read(self, path: str) -> bytes | None:
        return self._remote.read(self._name(path))

    def _name(self, path: str) -> str:
        return f"{self._manifest.name}/{path}"
