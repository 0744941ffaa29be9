"""A folder of Stata files as a source. A file's checksum is its SHA-256."""

import hashlib
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from pip_assets.formats.atomic import retried
from pip_assets.formats.file_errors import is_in_use, why
from pip_assets.model.catalog import Catalog, CatalogEntry, Sink
from pip_assets.model.errors import CatalogError, StillCopyingError, SurveyError
from pip_assets.model.ids import ID_EXAMPLE
from pip_assets.sources.folder_listing import ListedFile, list_folder
from pip_assets.sources.settling import is_settled, stamp_of, stays_as_it_is

_CHUNK_BYTES = 1 << 20


class FolderSource:
    """The `.dta` files in `root` and its subfolders, except those `excluded`.

    With `may_be_empty`, an empty or absent folder is no fault as long as it has never held a survey.
    """

    def __init__(self, root: Path, excluded: Sequence[Path] = (), *, may_be_empty: bool = False) -> None:
        self.root = Path(root)
        self._apart, self._may_be_empty = excluded, may_be_empty
        self._stopped = threading.Event()
        # By location, the stamp of each file that was fresh when it was listed, and that moment.
        self._fresh: dict[str, tuple[str, float]] = {}

    def __reduce__(self) -> tuple[type["FolderSource"], tuple[Path], dict[str, object]]:
        """A worker's copy only fetches."""
        return FolderSource, (self.root,), {"_fresh": self._fresh}

    def discover(self, known: Mapping[str, CatalogEntry], *, rehash: bool = False) -> Catalog:
        self._stopped.clear()
        is_unused = self._may_be_empty and not known
        if is_unused and not self.root.exists():
            return Catalog({})
        files, findings = list_folder(self.root, [entry.location for entry in known.values()], self._apart)
        if not files and not is_unused:
            others = f" ({len(findings)} named otherwise, such as {findings[0].file})" if findings else ""
            raise CatalogError(
                f"The survey folder {self.root} holds no file named like {ID_EXAMPLE}.dta{others}. "
                "Add surveys or correct source.path, then run again; no survey was retired."
            )
        listed_at = time.time()
        self._fresh = {file.location: (file.stamp, listed_at) for file in files if file.is_fresh}
        copies_by_id: defaultdict[str, list[ListedFile]] = defaultdict(list)
        for file in files:
            copies_by_id[file.survey_id.upper()].append(file)
        known_by_id = {survey_id.upper(): entry for survey_id, entry in known.items()}

        entries, waiting, sizes = {}, set(), {}
        for folded_id, copies in sorted(copies_by_id.items()):
            before = known_by_id.get(folded_id)
            if before and len(copies) > 1:
                # A new copy in another spelling must not rename the survey.
                spelling = before.survey_id
                copies.sort(key=lambda copy: copy.survey_id != spelling)
            try:
                entry = self._current_entry(copies, before, rehash)
            except StillCopyingError:
                entry = replace(before, stamp="") if before else _entry(copies[0])
                waiting.add(entry.survey_id)
            entries[entry.survey_id] = entry
            sizes[entry.survey_id] = int(copies[0].stamp.partition("-")[0] or 0)
        return Catalog(entries, frozenset(waiting), tuple(findings), sizes=sizes)

    def delivers(self, module: str) -> bool:
        return True

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        stamp, settled = self._read(entry.location, sink.write)
        checksum = sink.sha256()
        if checksum == entry.checksum and entry.stamp:
            return entry  # Its stamp may cover further copies.
        return replace(entry, checksum=checksum, stamp=stamp if settled else "")

    def stop(self) -> None:
        self._stopped.set()

    def _current_entry(
        self, copies: list[ListedFile], before: CatalogEntry | None, rehash: bool
    ) -> CatalogEntry:
        first = copies[0]
        if before and before.checksum:
            stamp = _joint_stamp(copies)
            if not rehash and stamp and (before.stamp, before.location) == (stamp, first.location):
                return before
        elif len(copies) == 1:
            return _entry(first)

        hashed, checksums = [], []
        for copy in copies:
            digest = hashlib.sha256()
            try:
                stamp, settled = self._read(copy.location, digest.update)
            except StillCopyingError:
                raise
            except SurveyError:
                # Without a checksum it is fetched, and that reports the cause for this survey alone.
                return _entry(copy)
            hashed.append(copy._replace(stamp=stamp if settled else ""))
            checksums.append(digest.hexdigest())
        for copy, checksum in zip(hashed, checksums, strict=True):
            if checksum != checksums[0]:
                raise CatalogError(
                    f"{first.survey_id} is in {self.root} twice with different contents: "
                    f"{first.location} and {copy.location}. Remove one or give it a new version, "
                    "then run again; no survey was retired."
                )
        return _entry(first, checksums[0], _joint_stamp(hashed))

    def _read(self, location: str, consume: Callable[[bytes], object]) -> tuple[str, bool]:
        """Passes a file's bytes to `consume`. Returns its stamp, and whether that is old enough to trust."""
        path = self.root / location
        try:
            stamp, (listed, listed_at) = stamp_of(path.stat()), self._fresh.get(location, ("", None))
            if not stays_as_it_is(path, listed_at if stamp == listed else None, self._stopped):
                raise _still_copying(location, "is still being written")
            with retried(lambda: path.open("rb", buffering=0)) as file:
                status = os.fstat(file.fileno())
                left, settled = status.st_size, is_settled(status)
                while left > 0 and (chunk := file.read(min(left, _CHUNK_BYTES))):
                    if self._stopped.is_set():
                        message = f"{location} was not read to its end: the run was stopped. Run again."
                        raise SurveyError(message, "stopped")
                    consume(chunk)
                    left -= len(chunk)
                changed = left != 0 or {stamp_of(status), stamp_of(os.fstat(file.fileno()))} != {stamp}
        except OSError as error:
            if is_in_use(error):
                raise _still_copying(location, "is held open by another program") from error
            raise SurveyError(
                f"{location} in {self.root} cannot be read: {why(error)}. "
                "Check the file and your access to it, then run again.",
                "unreadable_file",
            ) from error
        if changed:
            raise _still_copying(location, "changed while it was read")
        return stamp, settled


def _entry(file: ListedFile, checksum: str = "", stamp: str = "") -> CatalogEntry:
    return CatalogEntry(file.survey_id, file.file_name, checksum, file.location, stamp)


def _joint_stamp(copies: list[ListedFile]) -> str:
    """One stamp for all copies of a survey, so that unchanged copies are not compared again."""
    if len(copies) == 1:
        return copies[0].stamp
    if not all(copy.stamp for copy in copies):
        return ""
    return hashlib.sha256(ascii([(copy.location, copy.stamp) for copy in copies]).encode()).hexdigest()[:32]


def _still_copying(location: str, cause: str) -> StillCopyingError:
    return StillCopyingError(f"{location} {cause}. The first run after the copy has ended will take it.")
