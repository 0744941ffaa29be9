"""Estimates, and the reasons why they changed."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.engine.choosing import Years, country_codes
from pip_assets.engine.estimating import Estimator, Progress
from pip_assets.engine.project import Project
from pip_assets.engine.request import Names, names
from pip_assets.engine.sides import Side
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.release.shelf import Shelf, looks_like_release
from pip_assets.release.side import ReleaseSide
from pip_assets.review.changes import HEADLINE_MEASURES, Diff
from pip_assets.review.current_estimates import Lines, current_estimates, estimates_table, question_of
from pip_assets.review.diff import diff
from pip_assets.review.explain import Explanation, explain
from pip_assets.review.plausibility import warnings_of
from pip_assets.review.versions import CURRENT, Version, stored_side, versions, whole_state
from pip_assets.review.what_if import Candidate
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
    ) -> "pd.DataFrame":
        """A row for each output, reporting level and poverty line, as of the last run.

        `lines` are PPP dollars a day, and `lines_lcu` local currency a year. `by` names a clean column.
        Outputs left out and figures left blank are told in one Python warning.
        """
        project = self._project()
        question = question_of(project.settings, ppp_year, lines, lines_lcu, floor, by)
        result = current_estimates(project, question, surveys, countries, years, preferred_only)
        if result.findings:
            warnings.warn("\n".join(finding.message for finding in result.findings), stacklevel=2)
        return estimates_table(result.rows).to_pandas()

    def explain(self, pip_id: str, *, ppp_year: int | None = None) -> Explanation:
        """The way from the raw file to the PPP mean: rows dropped, each factor, and its table row."""
        project = self._project()
        return explain(project, pip_id, project.settings.ppp_year if ppp_year is None else ppp_year)

    def versions(self) -> list[Version]:
        """The manifest versions at which a run had changed an output, newest first."""
        return list(versions(self._project().store))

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
        project = self._project()
        sides = side_named(project, old), side_named(project, new)
        own, as_published = sides[1].question, ppp_year is None and lines is None
        year = own.ppp_year if own and ppp_year is None else ppp_year
        floor = bool(own.floor) if own else None
        question = own if own and as_published else question_of(project.settings, year, lines, floor=floor)
        estimator = Estimator(question, project.store)
        with estimator.saving():
            return _compare(project, sides, estimator, countries, measures, threshold, progress, as_published)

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
        project = self._project()
        estimator = Estimator(question_of(project.settings, ppp_year, lines), project.store)
        folder, state = Path(auxiliary).expanduser().resolve(), whole_state(project.store)
        candidate = Candidate(project, folder, state, names(countries, "--countries"))
        if not state.acquisitions:
            raise NotBuiltError("There are no figures to compare with yet. `pip-assets run` builds them.")
        sides = candidate.current, candidate
        result = _compare(project, sides, estimator, countries, measures, threshold, progress)
        result.findings.extend(candidate.findings())
        return result

    def plausibility(self) -> list[Finding]:
        """Warnings about outputs that pass every check of form and still look wrong. `key` is the pip_id."""
        project = self._project()
        return warnings_of(project, stored_side(project.store, CURRENT))


def side_named(project: Project, name: str | int) -> Side:
    if looks_like_release(str(name)):
        return ReleaseSide(Shelf(project).folder(str(name)))
    return stored_side(project.store, name)


def _compare(
    project: Project,
    sides: tuple[Side, Side],
    estimator: Estimator,
    countries: Names,
    measures: Names,
    threshold: float | None,
    progress: Progress | None,
    as_published: bool = True,
) -> Diff:
    chosen: Iterable[str] = names(measures, "--measures") or HEADLINE_MEASURES
    return diff(
        *sides,
        estimator,
        threshold=project.settings.estimates.diff_threshold if threshold is None else threshold,
        measures=[name.lower() for name in chosen],
        countries=country_codes(countries, sides),
        progress=progress,
        as_published=as_published,
    )
