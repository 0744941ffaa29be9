"""The folder of releases: their names, the register that keeps each name taken, and latest.txt."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import StoreError, UsageError
from pip_assets.model.wording import did_you_mean
from pip_assets.release.frozen.desktop_files import is_desktop_file
from pip_assets.release.frozen.manifest import MANIFEST, ReleaseError, read_manifest, sha256_of
from pip_assets.store.lease import user_name
from pip_assets.store.receipts import new_id, now
from pip_assets.store.sealed import seal, unseal
from pip_assets.store.storage import DRAFTS, Storage
from pip_assets.surveys.project import Project

LATEST, REGISTER = "latest.txt", ".register"
_NAME = re.compile(r"[0-9]{8}_[0-9]{4}_(PROD|INT|TEST)")
_SHORT_NAME = re.compile(r"[0-9]{8}(_[0-9]{4})?(_(PROD|INT|TEST))?")


class Registered(Struct, frozen=True):
    name: str
    manifest_sha256: str


class Promotion(Struct, frozen=True):
    name: str
    replaced: str | None  # What latest.txt named before.
    promoted_at: datetime
    promoted_by: str


class Listed(Struct, frozen=True):
    """`status` comes from the manifest alone; the contract is what checks the other files."""

    name: str
    status: Literal["frozen", "damaged", "deleted"]
    latest: bool
    frozen_at: datetime | None = None
    promoted_at: datetime | None = None  # The last time.
    outputs: int | None = None
    withheld: int | None = None
    waivers: int | None = None


def named_in(latest: bytes | None) -> str | None:
    """The name in a latest.txt, which an editor may have saved."""
    return (latest or b"").decode("utf-8-sig", "replace").strip() or None


def looks_like_release(text: str) -> bool:
    name = text.strip().upper()
    return name == "LATEST" or _SHORT_NAME.fullmatch(name) is not None


class ReleaseFolder:
    """Raises `StoreError` if the workspace had releases here, and there is no trace of them."""

    def __init__(self, project: Project) -> None:
        self._known = project.known_releases
        self.root = self._known.path
        self._storage, self._register = Storage(self.root), Storage(self.root / REGISTER)
        if not self.taken():
            self._known.require_new()

    def present(self) -> list[str]:
        return sorted(filter(_NAME.fullmatch, self._storage.names("")))

    def taken(self) -> list[str]:
        """Every name ever used, also those whose folders have been deleted."""
        names = [*self.present(), *self._register.names("names"), self.latest() or ""]
        return sorted(set(filter(_NAME.fullmatch, names)))

    def latest(self) -> str | None:
        return named_in(self._storage.read(LATEST))

    def folder(self, typed: str) -> Path:
        """Of a whole name, `latest`, or as much of a name as tells it from the others."""
        name, present = typed.strip().upper(), self.present()
        if name == "LATEST" and not (name := self.latest() or ""):
            raise UsageError("No release has been promoted, so none is the latest.", "unknown_release")
        matches = [each for each in present if is_short_for(name, each)]
        if len(matches) == 1:
            return self.root / matches[0]
        if matches:
            raise UsageError(f"{typed} could be {' or '.join(matches)}. Name one.", "unknown_release")
        if name in self.taken():
            raise ReleaseError(f"The folder of release {name} is gone. Restore it from a backup.", "deleted")
        hint = did_you_mean(name, present) or " `pip-assets release list` shows those that are frozen."
        raise UsageError(f"There is no release named {typed}.{hint}", "unknown_release")

    def register(self, name: str) -> None:
        """Takes the name for good. A name on record keeps the checksum that it was first given."""
        self._known.remember()
        if self._register.read(f"names/{name}") is None:
            manifest = self.root / name / MANIFEST
            record = Registered(name, sha256_of(manifest) if manifest.is_file() else "")
            self._record("names", name, record)

    def registered_checksum(self, name: str) -> str | None:
        record = unseal(self._register.read(f"names/{name}"), Registered, f"{REGISTER}/names/{name}")
        return record.manifest_sha256 if record else None

    def point_to(self, name: str) -> Promotion:
        """Moves latest.txt last, so that an error means that it is as it was."""
        self.register(name)
        promotion = Promotion(name, self.latest(), now(), user_name())
        # Numbered, as clocks differ. The letter sorts it after those that were named by their time.
        record = f"n{len(self._promotion_files()) + 1:06d}-{new_id()}"
        try:
            self._record("promotions", record, promotion)
            write_atomically(self.root / LATEST, f"{name}\n".encode())
            self._storage.sync_folder("")
        except StoreError:
            # A share can report an error after the rename, and consumers have then seen the new name.
            if promotion.replaced == name or self.latest() != name:
                with suppress(StoreError):
                    self._register.delete(f"promotions/{record}")
                raise
        return promotion

    def promotions(self) -> list[Promotion]:
        """Oldest first."""
        paths = [f"promotions/{name}" for name in self._promotion_files()]
        return [each for path in paths if (each := unseal(self._register.read(path), Promotion, path))]

    def listing(self) -> list[Listed]:
        latest, present, listed = self.latest(), self.present(), []
        promoted = {each.name: each.promoted_at for each in self.promotions()}
        for name in self.taken():
            try:
                manifest = read_manifest(self.root / name)
            except (ReleaseError, UsageError):
                status: Literal["damaged", "deleted"] = "damaged" if name in present else "deleted"
                listed.append(Listed(name, status, name == latest, None, promoted.get(name)))
                continue
            counts = (manifest.counts[count] for count in ("outputs", "withheld", "waivers"))
            listed.append(
                Listed(name, "frozen", name == latest, manifest.frozen_at, promoted.get(name), *counts)
            )
        return listed

    def _promotion_files(self) -> list[str]:
        return sorted(name for name in self._register.names("promotions") if not is_desktop_file(name))

    def _record(self, folder: str, name: str, record: Struct) -> None:
        for needed in (DRAFTS, folder):
            self._register.make_folder(needed)
        self._register.create(f"{folder}/{name}", seal(record))
        self._register.sync_folder(folder)


def remember_releases(project: Project) -> None:
    """Notes that the folder holds releases, if it does. They may have been frozen from another workspace."""
    with suppress(StoreError):  # The commands that need the folder report this.
        if ReleaseFolder(project).taken():
            project.known_releases.remember()


def is_short_for(typed: str, name: str) -> bool:
    date, year, identity = name.split("_")
    return typed in (name, date, f"{date}_{year}", f"{date}_{identity}")
