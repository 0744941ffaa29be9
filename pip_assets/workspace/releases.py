"""Gated releases. Each method acts on the configured release unless one is named."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.versions import CURRENT
from pip_assets.config.loading import FILE_NAME
from pip_assets.model.errors import UsageError
from pip_assets.surveys.request import Names
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.figures import snapshot_named

if TYPE_CHECKING:
    from pip_assets.model.release_check import GateFinding, ReleaseCheck
    from pip_assets.release.freeze import Frozen
    from pip_assets.release.frozen.contract import Contract
    from pip_assets.release.frozen.folder import Listed, Promotion
    from pip_assets.release.notes.contents import Notes
    from pip_assets.release.publishing import Exported, Published


class Releases(WorkspaceBase):
    def check_release(self) -> "ReleaseCheck":
        """Runs the gates: whether the release can go, and every finding."""
        from pip_assets.release.review import review_release

        return review_release(self.project()).check

    def report(self, out: str | os.PathLike[str] | None = None) -> Path:
        """Write one offline HTML page on whether the release can go; by default ROOT/report.html."""
        return self.check_and_report(out)[0]

    def check_and_report(self, out: str | os.PathLike[str] | None = None) -> "tuple[Path, ReleaseCheck]":
        """The report's path, and the check that it shows."""
        from pip_assets.release.reporting import write_report

        return write_report(self.project(), out)

    def waive(
        self,
        gate: str,
        *,
        reason: str,
        who: str,
        subjects: Names = None,
        code: str | None = None,
        expires: date | str | None = None,
        public_note: str = "",
        confirm: "Callable[[list[GateFinding]], bool] | None" = None,
    ) -> "list[GateFinding]":
        """Writes a waiver for each finding by which a gate blocks now. `subjects` may have wildcards.

        The reason and name stay inside the team; a release's public part shows only `public_note`.
        `confirm` is given the findings first, and nothing is written unless it returns true.
        """
        from pip_assets.release.waiving import waive

        return waive(self.project(), gate, reason, who, subjects, code, expires, public_note, confirm)

    def freeze_release(self, *, stata: bool | None = None, progress: Progress | None = None) -> "Frozen":
        """Passes the gates, then writes the release whole or not at all. Raises if they block it."""
        from pip_assets.release.freeze import freeze

        return freeze(self.project(), stata=stata, progress=progress)

    def test_release(
        self,
        name: str | os.PathLike[str] | None = None,
        *,
        public_only: bool = False,
        progress: Progress | None = None,
    ) -> "Contract":
        """The consumer contract. `name` may be the path of a release's folder, which needs no workspace."""
        from pip_assets.release.frozen.contract import run_contract
        from pip_assets.release.frozen.folder import looks_like_release

        is_ours = isinstance(name, str) and looks_like_release(name) and (self.root / FILE_NAME).exists()
        if name and not is_ours and Path(name).expanduser().is_dir():
            folder = Path(name).expanduser().resolve()
            folder = folder.parent if (folder / "manifest.json").is_file() else folder
        else:
            folder = self._release_folder(name)
        settings = self.project().settings if (self.root / FILE_NAME).exists() else None
        return run_contract(folder, public_only=public_only, progress=progress, settings=settings)

    def promote_release(self, name: str | None = None, *, progress: Progress | None = None) -> "Promotion":
        """Runs the contract, and only then moves latest.txt. Naming an earlier release rolls back."""
        from pip_assets.release.publishing import promote

        return promote(self.project(), self._release_folder(name), progress)

    def releases(self) -> "list[Listed]":
        """Every name that has been used, oldest first."""
        from pip_assets.release.frozen.folder import ReleaseFolder

        return ReleaseFolder(self.project()).listing()

    def export_release(
        self, destination: str | os.PathLike[str], name: str | None = None, *, microdata: bool = False
    ) -> "Exported":
        """Copies a release's public folder into `destination`; the confidential records only if asked."""
        from pip_assets.release.publishing import export

        return export(
            self.project(),
            self._release_folder(name),
            Path(destination).expanduser().resolve(),
            microdata=microdata,
        )

    def publish_release(
        self,
        url: str | os.PathLike[str],
        name: str | None = None,
        *,
        microdata: bool = False,
        latest: bool = True,
        progress: Progress | None = None,
    ) -> "Published":
        """Runs the contract, copies public/ to URL/NAME in a folder or a bucket, and checks it there.

        URL/latest.txt then names it, if it is the promoted release. It can be repeated after a failure. The
        confidential records go only if asked. Credentials come from the environment.
        """
        from pip_assets.release.frozen.folder import looks_like_release
        from pip_assets.release.publishing import publish
        from pip_assets.release.remote import Remote

        if looks_like_release(os.fspath(url)) or ":" in (name or ""):  # The name may be a URL with a key.
            raise UsageError("Give the URL first, and then the name of the release.")
        remote = Remote(os.fspath(url))
        folder = self._release_folder(name)
        return publish(self.project(), folder, remote, microdata=microdata, latest=latest, progress=progress)

    def release_notes(
        self,
        old: str | int,
        new: str | int = CURRENT,
        *,
        out: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> "Notes":
        """The tables of a "What's New" note: totals, country-years and figures, old against new.

        The names are those of `diff`. `out` is a workbook (.xlsx) or a page (.html) to write. All of it
        follows the disclosure policy.
        """
        from pip_assets.release.notes.build import notes_between
        from pip_assets.release.notes.files import checked_path, write_notes

        project = self.project()
        path = None if out is None else checked_path(project, out)
        notes = notes_between(project, snapshot_named(project, old), snapshot_named(project, new), progress)
        if path:
            write_notes(project, notes, path)
        return notes

    def _release_folder(self, name: str | os.PathLike[str] | None) -> Path:
        from pip_assets.release.frozen.folder import ReleaseFolder
        from pip_assets.release.gates.candidate import release_name

        project = self.project()
        return ReleaseFolder(project).folder(release_name(project) if name is None else str(name))
