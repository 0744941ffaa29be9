"""Writes the report on the release being prepared."""

import os
from contextlib import suppress
from pathlib import Path

from pip_assets.engine.project import Project
from pip_assets.engine.sides import Side
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import UsageError
from pip_assets.release.manifest import ReleaseError
from pip_assets.release.review import review_release
from pip_assets.release.shelf import Shelf
from pip_assets.release.side import ReleaseSide
from pip_assets.report import render_report
from pip_assets.review.gates import ReleaseCheck

FILE_NAME = "report.html"


def write_report(project: Project, out: str | os.PathLike[str] | None = None) -> tuple[Path, ReleaseCheck]:

    path, review = _destination(project, out), review_release(project)
    previous = _frozen_namesake(project, review.check.release) or review.previous
    write_atomically(path, render_report(project, review.check, review.side, previous).encode())
    return path, review.check


def _frozen_namesake(project: Project, name: str) -> Side | None:
    """Once the configured release is frozen, it is the last one, and what moved since then is the news."""

    shelf = Shelf(project)
    with suppress(ReleaseError):  # `release list` and `release test` report a damaged one.
        return ReleaseSide(shelf.folder(name)) if name in shelf.present() else None
    return None


def _destination(project: Project, out: str | os.PathLike[str] | None) -> Path:

    path, shelf = Path(out or project.root).expanduser().resolve(), Shelf(project)
    if path.is_dir() or os.fspath(out or "").endswith(("/", os.sep)):
        path /= FILE_NAME
    if any(path.is_relative_to(shelf.root.resolve() / name) for name in shelf.present()):
        raise UsageError(f"{path} is in a frozen release, which must not change. Choose another place.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(
            f"The report is an HTML file, so {path.name} cannot be its name. End the name in .html; "
            "a browser can print the page to PDF."
        )
    return path
