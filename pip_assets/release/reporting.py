"""Writes the report on the release being prepared."""

import html
import os
import re
from contextlib import suppress
from pathlib import Path

from pip_assets.formats.atomic import write_atomically
from pip_assets.model.auxiliary import Country
from pip_assets.model.errors import UsageError
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.manifest import PUBLIC, ReleaseError, read_checked
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.review import review_release
from pip_assets.report import Report
from pip_assets.surveys.project import Project

FILE_NAME = "report.html"
_OPTION = re.compile(r'<option value="([A-Z]{3}(?: [A-Z]{3})*)">([^<]*)</option>')


def write_report(project: Project, out: str | os.PathLike[str] | None = None) -> tuple[Path, ReleaseCheck]:

    path, review = _destination(project, out), review_release(project)
    previous = _frozen_namesake(project, review.check.release) or review.previous
    page = Report(project, review.check, review.snapshot, previous, countries_in(previous)).page()
    write_atomically(path, page.encode())
    return path, review.check


def countries_in(release: ReleaseSnapshot | None) -> dict[str, Country]:
    """The names and regions that a release was published with."""
    if release is None:
        return {}
    with suppress(ReleaseError):  # `release test` reports a damaged file.
        named = {
            row.country_code: Country(row.country_code, row.country_name, row.region_code or "")
            for rows in release.published.values()
            for row in rows
            if row.country_name
        }
        return named or _countries_in_report(release)
    return {}


def _countries_in_report(release: ReleaseSnapshot) -> dict[str, Country]:
    """Releases from before the estimates had names hold them only in their report's menu."""
    page = read_checked(release.folder, release.manifest, f"{PUBLIC}/{FILE_NAME}").decode()
    regions, _, countries = page.partition('id="countries"')
    region = {code: html.unescape(name) for codes, name in _OPTION.findall(regions) for code in codes.split()}
    return {
        code: Country(code, html.unescape(name), region.get(code, ""))
        for code, name in _OPTION.findall(countries)
    }


def _frozen_namesake(project: Project, name: str) -> ReleaseSnapshot | None:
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
