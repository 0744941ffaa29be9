"""The releases in a folder, under PIP's names for versions."""

import logging
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pip_assets.api.parameters import Parameters, Refusal
from pip_assets.api.release import Release
from pip_assets.api.tables import PublicFiles
from pip_assets.formats.atomic import read_bytes
from pip_assets.model.errors import PipAssetsError, UsageError
from pip_assets.release.frozen.folder import LATEST, looks_like_release, named_in
from pip_assets.release.frozen.manifest import MANIFEST, PUBLIC, SEAL, ReleaseError, read_manifest, sha256_of
from pip_assets.release.publishing import why_unsafe

IDENTITIES = ("PROD", "INT", "TEST")
OPEN_RELEASES = 2  # Each takes memory in proportion to its bins.
_log = logging.getLogger("pip_assets.api")


class Version(NamedTuple):
    version: str
    release_version: str
    ppp_version: str
    identity: str
    name: str  # The release's own.
    folder: Path
    checksum: str


class Listing(NamedTuple):
    versions: list[Version]  # PROD, INT, then TEST, each newest first.
    refused: list[str]  # Why each other release is not served.
    latest: str | None

    def chosen(self, asked: Parameters) -> Version:
        """Of those that match, the one that latest.txt names, or else the first."""
        if not (found := self.versions):
            raise Refusal("version", " ".join(["There is no release to serve.", *self.refused]), status=503)
        if asked.has("version"):
            names = {each.version: each for each in found} | {each.name: each for each in found}
            return names[asked.choice("version", names)]
        for name in ("release_version", "ppp_version", "identity"):
            if value := asked.choice(name, dict.fromkeys(getattr(each, name) for each in found)):
                found = [each for each in found if getattr(each, name) == value]
        return next((each for each in found if each.name == self.latest), found[0])


class Catalog:
    """Looks at the folder for each request, so a release is served from the moment that it is whole.

    `root` holds releases, or is one. Those frozen with fewer than `min_households` are refused. It is for
    one thread at a time.
    """

    def __init__(self, root: Path, min_households: int = 1) -> None:
        self.root = root.parent if root.name == PUBLIC and (root.parent / MANIFEST).is_file() else root
        self._min_households = min_households
        self._known: dict[tuple[object, ...], Version | str] = {}
        self.open = lru_cache(OPEN_RELEASES)(_opened)

    def listing(self) -> Listing:
        stamps = {(folder, *_stamp(folder)): folder for folder in self._folders()}
        self._known = {key: self._known.get(key) or self._read(folder) for key, folder in stamps.items()}
        found = list(self._known.values())
        versions = sorted((each for each in found if isinstance(each, Version)), reverse=True)
        versions.sort(key=lambda each: IDENTITIES.index(each.identity))
        latest = named_in(read_bytes(self.root / LATEST)) if (self.root / LATEST).is_file() else None
        return Listing(versions, [each for each in found if isinstance(each, str)], latest)

    def require_any(self) -> Listing:
        if not (self.root.is_dir() and self._folders()):
            raise UsageError(
                f"{self.root} holds no release. Freeze one with `pip-assets release freeze`, or name a "
                f"folder that has {MANIFEST} or NAME/{MANIFEST}.",
                "unknown_release",
            )
        if not (listing := self.listing()).versions:
            raise ReleaseError(f"No release in {self.root} can be served.", "not_served")
        return listing

    def _folders(self) -> list[Path]:
        if (self.root / MANIFEST).is_file():
            return [self.root]
        return sorted(each for each in self.root.iterdir() if looks_like_release(each.name) and each.is_dir())

    def _read(self, folder: Path) -> Version | str:
        try:
            return self._version_in(folder)
        except PipAssetsError as error:
            _log.warning("%s", error)
            return str(error)

    def _version_in(self, folder: Path) -> Version:
        if not _stamp(folder)[1]:  # Publishing copies it last.
            raise ReleaseError(
                f"Release {folder.name} is not served: {MANIFEST} is not there yet, or is unreadable."
            )
        manifest = read_manifest(folder)
        if why := why_unsafe(manifest, self._min_households):
            raise ReleaseError(
                f"Release {manifest.name} is not served: {why}. Freeze it again, under a new date."
            )
        if folder != self.root and folder.name != manifest.name:
            raise ReleaseError(f"Release {folder.name} is not served: it holds {manifest.name}. Rename it.")
        # Such as ppp_2017_01_02. Stata splits a version by position, so it needs the last two parts.
        prices = PublicFiles(folder, manifest).frame("surveys", ["ppp_version"]).ppp_version.dropna()
        day, year, identity = manifest.name.split("_")
        version = f"{day}_{year}_{max(prices, default='00_00')[-5:]}_{identity}"
        return Version(version, day, year, identity, manifest.name, folder, sha256_of(folder / MANIFEST))


def _opened(version: Version) -> Release:
    return Release(PublicFiles(version.folder, read_manifest(version.folder)))


def _stamp(folder: Path) -> list[tuple[int, ...] | None]:
    """It changes when a release is completed, replaced or restored."""

    def of(path: str) -> tuple[int, ...] | None:
        with suppress(OSError):
            return (status := (folder / path).stat()).st_ctime_ns, status.st_mtime_ns, status.st_size
        return None

    return list(map(of, (SEAL, MANIFEST, f"{PUBLIC}/surveys.parquet")))
