"""Estimates, and the reasons why they changed."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from pip_assets.analysis.candidate import Candidate, lines_in_both, method_name, survey_files
from pip_assets.analysis.countries import countries_in
from pip_assets.analysis.diff.changes import HEADLINE_MEASURES, Diff
from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.diff.narrowing import narrowed
from pip_assets.analysis.estimates import Estimates, chosen_estimates, estimates_table
from pip_assets.analysis.explain import Explanation, explain
from pip_assets.analysis.filters import Years, country_codes, no_such_year, year_spans
from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.analysis.versions import CURRENT, Version, store_snapshot, versions, whole_state
from pip_assets.analysis.what_if import awaited_renames, snapshots_of, table_faults
from pip_assets.analysis.world.tables import chosen_years
from pip_assets.estimates.query import Lines, Query, query_of
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import years_in_words
from pip_assets.release.frozen.folder import ReleaseFolder, looks_like_release
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.store.lease import user_name
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Names, names
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.deciding import new_decision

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
        line_columns: Names = None,
        lines_relative: Lines = None,
        of: str | None = None,
        se: bool = False,
    ) -> "pd.DataFrame":
        """A row for each output, reporting level and poverty line, as of the last run or of a `release`.

        `lines` are PPP dollars a day, and `lines_lcu` local currency a year. `line_columns` hold a line
        for each record, and `lines_relative` are shares `of` the median or the mean. `by` names a column to
        break the figures down by; the row with `is_total` is then everyone's. `se` adds standard errors and
        95% intervals.

        Outputs left out and figures left blank are told in one Python warning.
        """
        options: dict[str, Any] = {
            "ppp_year": ppp_year,
            "lines": lines,
            "lines_lcu": lines_lcu,
            "floor": floor,
            "by": by,
        }
        options |= {"line_columns": line_columns, "lines_relative": lines_relative, "of": of, "se": se}
        result = self.estimate_rows(options, release, surveys, countries, years, preferred_only)[0]
        if result.findings:
            warnings.warn("\n".join(finding.message for finding in result.findings), stacklevel=2)
        return estimates_table(result.rows, se).to_pandas()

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
        if isinstance(snapshot, ReleaseSnapshot):
            snapshot.allow_public_figures()
        query = query_of(project.settings, **options, published=snapshot.query)
        result = chosen_estimates(snapshot, query, surveys, countries, years, preferred_only, progress)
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
        years: Years = None,
        lines: Lines = None,
        measures: Names = None,
        threshold: float | None = None,
        ppp_year: int | None = None,
        csv: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> Diff:
        """The figures added, removed and changed, each change split among its causes.

        A name is `current`, `previous`, a manifest version, a frozen release, or `latest`. `years` are
        reporting years, and `csv` is a file to write the rows to.
        """
        project = self.project()
        options = _Options.checked(project, countries, years, measures, threshold, csv, progress)
        snapshots = snapshot_named(project, old), snapshot_named(project, new)
        query = query_of(project.settings, ppp_year, lines, published=snapshots[1].query)
        as_published = ppp_year is None and lines is None
        return options.written(options.compare(*snapshots, query, as_published))

    def what_if(
        self,
        auxiliary: str | os.PathLike[str] | None = None,
        *,
        withhold: Names = None,
        admit: Names = None,
        use: Names = None,
        surveys: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
        method: str | None = None,
        new_ppp_year: int | None = None,
        countries: Names = None,
        years: Years = None,
        lines: Lines = None,
        measures: Names = None,
        threshold: float | None = None,
        ppp_year: int | None = None,
        csv: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> Diff:
        """The diff that a run would cause with candidate tables, decisions, survey files or settings.

        The tables in `auxiliary` replace those of the same name. `new_ppp_year` moves to another PPP round,
        whose `lines` are by default the standard ones; `ppp_year` only compares both sides in that round.
        It changes nothing, and reads only the surveys affected.
        """
        project = self.project()
        state = whole_state(project.store)
        project.step("estimates").check_settings(project, state)
        options = _Options.checked(project, countries, years, measures, threshold, csv, progress)
        candidate = Candidate(
            auxiliary=None if auxiliary is None else Path(auxiliary).expanduser().resolve(),
            decisions=_tried_decisions(project, state, {"use": use, "admit": admit, "withhold": withhold}),
            surveys=survey_files([surveys] if isinstance(surveys, str | os.PathLike) else surveys or ()),
            method=None if method is None else method_name(method),
        )
        if candidate == Candidate() and new_ppp_year is None:
            raise UsageError(
                "Say what to try: --auxiliary DIR, --survey FILE, --method NAME, --new-ppp-year YEAR, or "
                "--withhold, --admit or --use with a survey."
            )
        if new_ppp_year is not None and ppp_year not in (None, new_ppp_year):
            raise UsageError("--new-ppp-year sets the round of the new figures. Leave --ppp-year out.")
        published = None
        if new_ppp_year is not None and new_ppp_year != project.settings.ppp_year:
            published, lines = lines_in_both(project.settings, new_ppp_year, lines)
            candidate, ppp_year = (
                dataclasses.replace(candidate, ppp_year=new_ppp_year, lines=lines),
                new_ppp_year,
            )
        query = query_of(project.settings, ppp_year, lines)
        current, trial = snapshots_of(project, state, candidate, names(countries, "--countries"))
        if trial.project.settings.lineup_floor != project.settings.lineup_floor:
            published, query = published or query, query_of(trial.project.settings, ppp_year, lines)
        if candidate.method and not trial.project.has_country_list():
            raise UsageError(f"--method: {trial.why_no_world()}")
        current.query = published
        result = options.compare(current, trial, query)
        if candidate.auxiliary:
            result.findings.extend(awaited_renames(current, trial, result.removed))
            result.findings.extend(table_faults(trial, candidate.auxiliary))
        result = replace(result, rebuilt=list(trial.rebuilt()))
        return options.written(narrowed(result, countries_in((current, trial)) if countries else {}))

    def plausibility(self) -> list[Finding]:
        """Warnings about outputs that pass every check of form and still look wrong. `key` is the pip_id."""
        return warnings_of(store_snapshot(self.project(), CURRENT))


def snapshot_named(project: Project, name: str | int) -> Snapshot:
    if looks_like_release(str(name)):
        return ReleaseSnapshot(ReleaseFolder(project).folder(str(name)), project)
    snapshot = store_snapshot(project, name)
    if snapshot.name == CURRENT:
        project.step("estimates").check_settings(project, snapshot.state)
    return snapshot


def _tried_decisions(project: Project, state: State, typed: Mapping[str, Names]) -> tuple[Decision, ...]:
    found: dict[str, Decision] = {}
    for kind, surveys in typed.items():
        for name in names(surveys, f"--{kind}") or ():
            new = new_decision(project, state, name, kind, "tried in a what-if", user_name())
            if other := next((d for d in found.values() if d.key != new.key and new.replaces(d)), None):
                raise UsageError(
                    f"--use: {other.survey_id} and {new.survey_id} are one survey. Give one version."
                )
            found[new.key] = new
    return tuple(found.values())


@dataclass(frozen=True)
class _Options:
    """What `diff` and `what_if` share."""

    countries: Names
    years: Years
    measures: list[str]
    threshold: float
    csv: Path | None
    progress: Progress | None

    @classmethod
    def checked(
        cls,
        project: Project,
        countries: Names,
        years: Years,
        measures: Names,
        threshold: float | None,
        csv: str | os.PathLike[str] | None,
        progress: Progress | None,
    ) -> "_Options":
        """Refuses a bad year or file before any long work."""
        path = None if csv is None else Path(csv).expanduser()
        if path:
            if path.suffix.lower() != ".csv":
                raise UsageError(f"--csv: {path.name} should end in .csv.")
            from pip_assets.release.destinations import require_safe_destination

            require_safe_destination(project, path)
        return cls(
            countries,
            None if years is None else [year for span in year_spans(years) for year in span],
            [name.lower() for name in names(measures, "--measures") or HEADLINE_MEASURES],
            project.settings.estimates.diff_threshold if threshold is None else threshold,
            path,
            progress,
        )

    def compare(self, old: Snapshot, new: Snapshot, query: Query, as_published: bool = True) -> Diff:
        self._require_known_year(old, new)
        return diff(
            old,
            new,
            query,
            threshold=self.threshold,
            measures=self.measures,
            countries=country_codes(self.countries, (old, new), with_modelled=True),
            years=self.years,
            progress=self.progress,
            as_published=as_published,
        )

    def _require_known_year(self, *snapshots: Snapshot) -> None:
        """Otherwise a year without figures would be reported as one in which none changed."""
        if self.years is None:
            return
        outputs = [output for snapshot in snapshots for output in snapshot.outputs.values()]
        asked, worlds = year_spans(self.years), [each.world for each in snapshots if each.world]
        known = {
            *(output.framework.reporting_year for output in outputs),
            *(each.year for world in worlds for each in world.stored.rows if each.poverty),
        }
        if known and not any(year in span for span in asked for year in known):
            if worlds and (blank := chosen_years(worlds[-1], self.years)):
                raise UsageError(
                    f"--years: there is no total or survey in {years_in_words(blank)}. `pip-assets totals` "
                    "says why.",
                    "unknown_selector",
                )
            raise UsageError(no_such_year(outputs), "unknown_selector")

    def written(self, result: Diff) -> Diff:
        if self.csv:
            from pip_assets.analysis.diff.table import diff_table
            from pip_assets.formats.export import write_table

            write_table(diff_table(result), self.csv, "csv")
        return result
