"""Lists the survey files in a folder and its subfolders, without opening any."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pip_assets.formats.file_errors import why
from pip_assets.model.errors import CatalogError
from pip_assets.model.findings import Finding
from pip_assets.sources.file_names import misnamed, printable, survey_id_of
from pip_assets.sources.settling import is_settled, stamp_of

# Hidden files, Office's lock files, and what file servers keep for themselves.
_IGNORED_PREFIXES = (".", "~$", "~snapshot", "$recycle.bin", "#recycle", "system volume information")


class ListedFile(NamedTuple):
    location: str
    survey_id: str
    file_name: str
    stamp: str  # Empty when the file cannot be examined.
    is_fresh: bool = False


def list_folder(
    root: Path, known_locations: Collection[str], excluded: Collection[Path] = ()
) -> tuple[list[ListedFile], list[Finding]]:
    """The files named as surveys, by location, and a finding for each Stata file that is not."""
    files, findings = [], []
    for location, item in _walk(root, known_locations, excluded):
        if survey_id := survey_id_of(item.name):
            try:
                stamp, is_fresh = stamp_of(status := item.stat()), not is_settled(status)
            except OSError:
                stamp, is_fresh = "", False
            files.append(ListedFile(location, survey_id, item.name, stamp, is_fresh))
        elif ".dta" in item.name.lower():
            findings.append(misnamed(location))
    return sorted(files), sorted(findings, key=lambda finding: finding.message)


def _walk(
    root: Path, known_locations: Collection[str], excluded: Collection[Path]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    # Folders are known by their real paths, so that a link back to one of them ends the descent.
    seen = {os.path.realpath(folder) for folder in excluded} - {os.path.realpath(root)}
    folders = [("", os.path.realpath(root))]
    while folders:
        prefix, real_path = folders.pop()
        if real_path in seen:
            continue
        seen.add(real_path)
        subfolders = []
        try:
            with os.scandir(real_path) as items:
                for item in items:
                    if item.name.lower().startswith(_IGNORED_PREFIXES):
                        continue
                    location = prefix + item.name
                    if _is_link(item) and not Path(item.path).exists():
                        _refuse_lost_folder(root, location, known_locations)
                        yield location, item
                    elif item.is_dir():
                        target = os.path.realpath(item.path) if _is_link(item) else item.path
                        subfolders.append((location + "/", target))
                    elif item.is_file():
                        yield location, item
        except OSError as error:
            raise CatalogError(
                f"The survey folder {printable(str(root / prefix))} cannot be listed: {why(error)}. "
                "Check source.path, the connection to the share and your access, then run again; "
                "no survey was retired."
            ) from error
        folders.extend(sorted(subfolders, reverse=True))


def _is_link(item: os.DirEntry[str]) -> bool:
    # A junction is no symlink to Python. Windows lists its tag with the name, so asking is free.
    if os.name == "nt" and getattr(item.stat(follow_symlinks=False), "st_reparse_tag", False):
        return True
    return item.is_symlink()


def _refuse_lost_folder(root: Path, location: str, known_locations: Collection[str]) -> None:
    """Raises for a broken link that used to hold surveys, which would otherwise all be retired."""
    if any(known.startswith(location + "/") for known in known_locations):
        raise CatalogError(
            f"The survey folder {root / location} is a link whose target is missing. "
            "Restore the target or delete the link, then run again; no survey was retired."
        )
