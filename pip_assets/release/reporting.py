"""Writes the report on the release being prepared."""

import os
from contextlib import suppress
from pathlib import Path

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.engine.project import Project
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import UsageError
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.review import review_release
from pip_assets.report import render_report

FILE_NAME = "report.html"


def write_report(project: Project, out: str | os.PathLike[str] | None = None) -> tuple[Path, ReleaseCheck]:

    path, review = _destination(project, out), review_release(project)
    previous = _frozen_namesake(project, review.check.release) or review.previous
    write_atomically(path, render_report(project, review.check, review.snapshot, previous).encode())
    return path, review.check


def _frozen_namesake(project: Project, name: str) -> Snapshot | None:
    """Once the configured release is frozen, it is the last one, and what moved since then is the news."""

    releases = ReleaseFolder(project)
    with suppress(ReleaseError):  # `release list` and `release test` report a damaged one.
        return ReleaseSnapshot(releases.folder(name)) if name in releases.present() else None
    return None


def _destination(project: Project, out: str | os.PathLike[str] | None) -> Path:

    path, releases = Path(out or project.root).expanduser().resolve(), ReleaseFolder(project)
    if path.is_dir() or os.fspath(out or "").endswith(("/", os.sep)):
        path /= FILE_NAME
    if any(path.is_relative_to(releases.root.resolve() / name) for name in releases.present()):
        raise UsageError(f"{path} is in a frozen release, which must not change. Choose another place.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(
            f"The report is an HTML file, so {path.name} cannot be its name. End the name in .html; "
            "a browser can print the page to PDF."
        )
    return path
