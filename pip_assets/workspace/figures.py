"""Estimates, and the reasons why they changed."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import HEADLINE_MEASURES, Diff
from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.estimates import Estimates, chosen_estimates, estimates_table
from pip_assets.analysis.explain import Explanation, explain
from pip_assets.analysis.filters import Years, country_codes
from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.versions import CURRENT, Version, store_snapshot, versions, whole_state
from pip_assets.analysis.what_if import Trial
from pip_assets.engine.planning.request import Names, names
from pip_assets.engine.project import Project
from pip_assets.estimates.query import Lines, Query, query_of, suppressed
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.release.frozen.folder import ReleaseFolder, looks_like_release
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.store.artifacts import ReadOnlyArtifacts
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    import pandas as pd


class Figures(WorkspaceBase):
    def estimates(
        self,
        surveys: Names = None,
        *,
        countries: Names = None,
        years: Years = None,
        lines: Lines = None,
        lines_lcu: Lines = None,
        by: str | None = None,
        ppp_year: int | None = None,
        floor: bool | None = None,
        preferred_only: bool = False,
        release: str | None = None,
    ) -> "pd.DataFrame":
        """A row for each output, reporting level and poverty line, as of the last run or of a `release`.

        `lines` are PPP dollars a day, and `lines_lcu` local currency a year. `by` names a clean column.
        Outputs left out and figures left blank are told in one Python warning.
        """
        options = {"ppp_year": ppp_year, "lines": lines, "lines_lcu": lines_lcu, "floor": floor, "by": by}
        result = self.estimate_rows(options, release, surveys, countries, years, preferred_only)[0]
        if result.findings:
            warnings.warn("\n".join(finding.message for finding in result.findings), stacklevel=2)
        return estimates_table(result.rows).to_pandas()

    def estimate_rows(
        self,
        options: Mapping[str, Any],
        release: str | None,
        surveys: Names,
        countries: Names,
        years: Years,
        preferred_only: bool,
        progress: Progress | None = None,
    ) -> tuple[Estimates, Query]:
        """The rows behind `estimates` with their findings, for the command, which does without pandas."""
        project = self.project()
        snapshot = snapshot_named(project, CURRENT if release is None else release)
        query = query_of(project.settings, **options, published=snapshot.query)
        result = chosen_estimates(snapshot, query, surveys, countries, years, preferred_only, progress)
        if snapshot.query:  # A release's figures are shown as they were published.
            result.rows[:] = (
                suppressed(row, project.settings.estimates.min_households) for row in result.rows
            )
        return result, query

    def explain(self, pip_id: str, *, ppp_year: int | None = None) -> Explanation:
        """The way from the raw file to the PPP mean: rows dropped, each factor, and its table row."""
        project = self.project()
        return explain(project, pip_id, project.settings.ppp_year if ppp_year is None else ppp_year)

    def versions(self) -> list[Version]:
        """The manifest versions at which a run had changed an output, newest first."""
        return list(versions(self.project().store))

    def diff(
        self,
        old: str | int = "previous",
        new: str | int = CURRENT,
        *,
        countries: Names = None,
        lines: Lines = None,
        measures: Names = None,
        threshold: float | None = None,
        ppp_year: int | None = None,
        progress: Progress | None = None,
    ) -> Diff:
        """The figures added, removed and changed, each change split among its causes.

        A name is `current`, `previous`, a manifest version, a frozen release, or `latest`.
        """
        project = self.project()
        snapshots = snapshot_named(project, old), snapshot_named(project, new)
        query = query_of(project.settings, ppp_year, lines, published=snapshots[1].query)
        as_published = ppp_year is None and lines is None
        return _compare(project, snapshots, query, countries, measures, threshold, progress, as_published)

    def what_if(
        self,
        auxiliary: str | os.PathLike[str],
        *,
        countries: Names = None,
        lines: Lines = None,
        measures: Names = None,
        threshold: float | None = None,
        ppp_year: int | None = None,
        progress: Progress | None = None,
    ) -> Diff:
        """The diff that a run would cause if the tables in this folder replaced those of the same name.

        It writes nothing, and reads only the surveys affected.
        """
        project = self.project()
        query, state = query_of(project.settings, ppp_year, lines), whole_state(project.store)
        folder, candidate = Path(auxiliary).expanduser().resolve(), project.with_settings()
        candidate.auxiliary = candidate.read_auxiliary(folder)
        if not state.acquisitions:
            raise NotBuiltError("There are no figures to compare with yet. `pip-assets run` builds them.")
        trial = Trial(candidate, state, names(countries, "--countries"))
        current = StoreSnapshot(CURRENT, project, state, ReadOnlyArtifacts(project.store.storage))
        result = _compare(project, (current, trial), query, countries, measures, threshold, progress)
        # A faulty row is a warning here: it stops no comparison.
        files = {path.name for path in folder.iterdir()}
        faults = (f for f in candidate.auxiliary.findings if f.file in files and f.severity != "note")
        result.findings.extend(Finding("warning", f.code, f.message, key=f.key) for f in faults)
        return replace(result, rebuilt=list(trial.rebuilt()))

    def plausibility(self) -> list[Finding]:
        """Warnings about outputs that pass every check of form and still look wrong. `key` is the pip_id."""
        return warnings_of(store_snapshot(self.project(), CURRENT))


def snapshot_named(project: Project, name: str | int) -> Snapshot:
    if looks_like_release(str(name)):
        return ReleaseSnapshot(ReleaseFolder(project).folder(str(name)))
    return store_snapshot(project, name)


def _compare(
    project: Project,
    snapshots: tuple[Snapshot, Snapshot],
    query: Query,
    countries: Names,
    measures: Names,
    threshold: float | None,
    progress: Progress | None,
    as_published: bool = True,
) -> Diff:
    chosen: Iterable[str] = names(measures, "--measures") or HEADLINE_MEASURES
    return diff(
        *snapshots,
        query,
        threshold=project.settings.estimates.diff_threshold if threshold is None else threshold,
        measures=[name.lower() for name in chosen],
        countries=country_codes(countries, snapshots),
        progress=progress,
        as_published=as_published,
    )
