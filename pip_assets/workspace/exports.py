"""Writing outputs' records to files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import Struct

from pip_assets.analysis.filters import Years, choose, country_codes, no_such_year
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import CURRENT, store_snapshot
from pip_assets.auxiliary.files import has_table
from pip_assets.formats.atomic import as_store_error, make_folder
from pip_assets.formats.leftovers import remove_abandoned
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.release.frozen.folder import ReleaseFolder
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.surveys.outputs import Output, deflated_output
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Names
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    from pip_assets.release.record_files import RecordFiles

ExportFormat = Literal["dta", "parquet", "csv"]
_FORMATS = get_args(ExportFormat)


class ExportedRecords(Struct, frozen=True):
    path: Path  # The folder.
    files: list[Path]
    withheld: list[str]  # The pip_ids among them that a release would leave out.
    left_out: list[str]  # The survey_ids in these countries whose last build failed.


class Exports(WorkspaceBase):
    def export(
        self,
        pip_id: str,
        *,
        format: ExportFormat | None = None,
        out: str | os.PathLike[str] | None = None,
        release: str | None = None,
    ) -> Path:
        """Write one output's records to a file, by default PIP_ID.FORMAT in the current folder.

        Without `format`, the ending of `out` decides; without either it is Parquet.
        """
        from pip_assets.release.destinations import require_safe_destination
        from pip_assets.release.record_files import ReleaseFiles, StoreFiles

        project, path = self.project(), Path(out or ".").expanduser()
        ending = "" if path.is_dir() else path.suffix.lower().removeprefix(".")
        if format and ending in _FORMATS and ending != format:
            raise UsageError(
                f"{path.name} ends in .{ending}, but the format is {format}. Change one of them."
            )
        chosen = _format(format or ending)
        files: RecordFiles
        if release is None:
            output = _unpriced(project, pip_id) or deflated_output(project.store.read(), pip_id)
            name, files = output.pip_id, StoreFiles(project, chosen, [output])
        else:
            frozen = ReleaseSnapshot(ReleaseFolder(project).folder(release))
            name, *others = (each.pip_id for each in choose(frozen, [pip_id]))
            if others:
                raise NotBuiltError(f"{pip_id} has two outputs. Name one: {name} or {others[0]}.")
            files = ReleaseFiles(project, chosen, frozen)
        path = path / f"{name}.{chosen}" if path.is_dir() else path
        require_safe_destination(project, path)
        remove_abandoned(path.resolve().parent)
        return files.write(name, path.resolve(), is_alone=True)

    def export_many(
        self,
        surveys: Names = None,
        *,
        countries: Names = None,
        years: Years = None,
        release: str | None = None,
        format: ExportFormat | None = None,
        out: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> ExportedRecords:
        """Write PIP_ID.FORMAT for each chosen output, or for all, in the folder `out`, which it makes."""
        from pip_assets.release.destinations import require_safe_destination
        from pip_assets.release.record_files import ReleaseFiles, StoreFiles

        project, folder, chosen = self.project(), Path(out or ".").expanduser(), _format(format)
        if not folder.is_dir() and (folder.exists() or folder.suffix.lower()[1:] in _FORMATS):
            raise UsageError(f"{folder} names a file, and each output gets its own. Give a folder as --out.")
        snapshot = (
            store_snapshot(project, CURRENT)
            if release is None
            else ReleaseSnapshot(ReleaseFolder(project).folder(release))
        )
        unpriced = {} if _has_prices(project) else snapshot.undeflated
        names = sorted(output.pip_id for output in choose(snapshot, surveys, countries, years, unpriced))
        if not names and (others := choose(snapshot, surveys, countries, None, unpriced)):
            raise UsageError(no_such_year(others), "unknown_selector")
        if not names:
            raise NotBuiltError("There is no such output to export. `pip-assets inventory pip` lists them.")
        paths = {name: folder.resolve() / f"{name}.{chosen}" for name in names}
        # The others differ from the first only if they are there already, perhaps as links.
        for path in (paths[names[0]], *filter(os.path.lexists, paths.values())):
            require_safe_destination(project, path)
        files: RecordFiles
        failed = set[str]()
        if isinstance(snapshot, StoreSnapshot):
            files = StoreFiles(project, chosen, [snapshot.stored[name] for name in names])
            failed = {failure.survey_id for failure in snapshot.state.survey_failures().values()}
        else:
            files = ReleaseFiles(project, chosen, snapshot)
        with as_store_error(folder):
            make_folder(folder)
        remove_abandoned(folder)
        written = list(
            in_parallel(lambda name: files.write(name, paths[name]), names, progress, snapshot.at_once)
        )
        codes = country_codes(countries, [snapshot])
        left_out = [each for each in failed if not surveys and (not codes or each[:3].upper() in codes)]
        withheld = [name for name in names if name in snapshot.withheld]
        return ExportedRecords(folder.resolve(), written, withheld, sorted(left_out))


def _has_prices(project: Project) -> bool:
    return has_table(project.path(project.settings.auxiliary), "ppp")


def _unpriced(project: Project, name: str) -> Output | None:
    """In a workspace without prices, the output of this name. It has only its clean table."""
    if _has_prices(project):
        return None
    snapshot = store_snapshot(project, CURRENT)
    found = choose(snapshot, [name], undeflated=snapshot.undeflated)
    return snapshot.stored[found[0].pip_id] if len(found) == 1 else None


def _format(name: str | None) -> ExportFormat:
    for format in _FORMATS:
        if format == (name or "parquet"):
            return format
    raise UsageError(f"There is no format named {name!r}. Choose dta, parquet or csv.")
