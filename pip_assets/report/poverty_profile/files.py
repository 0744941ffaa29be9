"""Where a profile's two files go, and writing them."""

import os
import zipfile
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pip_assets.analysis.poverty_profile.contents import PovertyProfile
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import UsageError
from pip_assets.report.poverty_profile.page import profile_page
from pip_assets.report.poverty_profile.workbook import profile_workbook
from pip_assets.surveys.project import Project

_CREATOR = "pip-assets profile"  # Both files name it, and so can be told from a user's own.


def profile_paths(root: Path, out: str | os.PathLike[str] | None, pip_id: str) -> tuple[Path, Path]:
    """The workbook's and the page's. `out` is a folder or one of the two, and the other goes beside it."""
    path = Path(out or root).expanduser().absolute()
    if path.is_dir() or os.fspath(out or "").endswith(("/", os.sep)):
        return path / f"profile-{pip_id}.xlsx", path / f"profile-{pip_id}.html"
    if path.suffix.lower() not in (".xlsx", ".html"):
        raise UsageError(f"--out: {path.name} should end in .xlsx or .html, or be a folder.")
    is_page = path.suffix.lower() == ".html"
    other = path.with_suffix(".xlsx" if is_page else ".html")
    if other.is_file() and not _is_profile(other):
        raise UsageError(
            f"A profile is two files, and the second would replace {other}, which is not a profile. "
            "Give --out another name.",
            "protected_path",
        )
    return (other, path) if is_page else (path, other)


def write_profile(project: Project, profile: PovertyProfile, workbook: Path, page: Path) -> PovertyProfile:
    """Returns the profile with its paths."""
    text = profile_page(project, profile, _CREATOR)
    write_atomically(workbook, profile_workbook(profile, _CREATOR))  # First, since Excel may hold it open.
    write_atomically(page, text.encode())
    return replace(profile, workbook=workbook, page=page)


def _is_profile(path: Path) -> bool:
    with suppress(OSError, KeyError, zipfile.BadZipFile):
        if path.suffix == ".html":
            return f'<meta name="generator" content="{_CREATOR}">'.encode() in path.read_bytes()
        with zipfile.ZipFile(path) as book:
            return _CREATOR.encode() in book.read("docProps/core.xml")
    return False
