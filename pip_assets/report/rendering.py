"""Gathers the facts of a report, and fills in its page."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pip_assets.engine.estimating import Estimator, estimate_side
from pip_assets.engine.project import Project
from pip_assets.engine.run_log import latest_attempts, latest_controls
from pip_assets.engine.sides import Side
from pip_assets.estimates.question import Estimate, Question
from pip_assets.model.errors import TableError
from pip_assets.model.ids import SurveyKey
from pip_assets.quality.plausibility.background import read_background
from pip_assets.report.countries import named_countries
from pip_assets.report.coverage import by_region, coverage_of
from pip_assets.report.findings import findings_of
from pip_assets.report.measures import line_name
from pip_assets.report.movers import MEASURES, Movers, movers_of
from pip_assets.report.page import fill_page
from pip_assets.report.trends import trends_of, widest_rows
from pip_assets.review.current_estimates import question_of
from pip_assets.review.diff import diff
from pip_assets.review.gates import ReleaseCheck


def render_report(project: Project, check: ReleaseCheck, side: Side, previous: Side | None) -> str:
    """`side` holds the outputs that the release includes, and `previous` those of the last release.

    The page may be published: it holds no household record and no absolute path.
    """
    settings, store = project.settings, project.store
    question, auxiliary = question_of(settings), project.path(settings.auxiliary)
    estimates = estimate_side(side, question, store)
    # The mean of a single record is that record.
    least = settings.estimates.min_group_rows
    rows = widest_rows(row for row in estimates.rows if row.observations >= least)
    movers = _movers(project, previous, side, question, rows) if previous else None
    coverage = coverage_of(check, movers.added if movers else (), movers.changed if movers else ())
    trends = trends_of(rows.values(), side.bases, _comparability(auxiliary), movers.changes if movers else ())
    state = store.manifest.read(check.manifest_version)
    groups = findings_of(check, state, [*estimates.findings, *(movers.diff.findings if movers else ())])
    earlier = (basis.survey.country_code for basis in (previous.bases.values() if previous else ()))
    countries = named_countries(auxiliary, [*coverage.cells, *trends, *earlier])
    return fill_page(
        project,
        check=check,
        question=question,
        line=line_name(question),
        countries=countries,
        regions=by_region(countries.values()),
        coverage=coverage,
        attempts=latest_attempts(store),
        run_controls=latest_controls(store),
        groups=groups,
        trends=trends,
        movers=movers,
        last_is_unread=any(finding.code == "last_release_unread" for finding in check.findings),
    )


def _movers(
    project: Project, old: Side, new: Side, question: Question, rows: Mapping[str, Estimate]
) -> Movers:
    estimator, threshold = Estimator(question, project.store), project.settings.estimates.diff_threshold
    with estimator.saving():
        return movers_of(diff(old, new, estimator, threshold=threshold, measures=MEASURES), rows)


def _comparability(auxiliary: Path) -> Mapping[SurveyKey, str]:
    # The gates report a faulty table.
    with suppress(TableError):
        return read_background(auxiliary).spells
    return {}
