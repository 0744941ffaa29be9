"""Gathers the facts of a report, and fills in its page."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.estimates import estimate_outputs
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.engine.project import Project
from pip_assets.engine.results.run_log import latest_attempts, latest_controls
from pip_assets.estimates.query import Estimate, Query, query_of
from pip_assets.model.auxiliary import Country
from pip_assets.model.errors import TableError
from pip_assets.model.ids import SurveyKey
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.model.wording import line_name
from pip_assets.report.coverage import by_region, coverage_of
from pip_assets.report.findings import findings_of
from pip_assets.report.movers import MEASURES, Movers, movers_of
from pip_assets.report.page import fill_page
from pip_assets.report.trends import trends_of, widest_rows


def render_report(
    project: Project, check: ReleaseCheck, snapshot: Snapshot, previous: Snapshot | None
) -> str:
    """`snapshot` holds the outputs that the release includes, and `previous` those of the last release.

    The page may be published: it holds no household record and no absolute path.
    """
    settings, store = project.settings, project.store
    query = query_of(settings)
    estimates = estimate_outputs(snapshot, query)
    # The mean of a single record is that record.
    least = settings.estimates.min_group_rows
    rows = widest_rows(row for row in estimates.rows if row.observations >= least)
    movers = _movers(project, previous, snapshot, query, rows) if previous else None
    coverage = coverage_of(check, movers.added if movers else (), movers.changed if movers else ())
    trends = trends_of(
        rows.values(), snapshot.outputs, _comparability(project), movers.changes if movers else ()
    )
    state = store.manifest.read(check.manifest_version)
    groups = findings_of(check, state, [*estimates.findings, *(movers.diff.findings if movers else ())])
    earlier = (output.survey.country_code for output in (previous.outputs.values() if previous else ()))
    countries = named_countries(project, [*coverage.cells, *trends, *earlier])
    return fill_page(
        project,
        check=check,
        query=query,
        line=line_name(query.lines[0].amount),
        countries=countries,
        regions=by_region(countries.values()),
        coverage=coverage,
        attempts=latest_attempts(store, [step.name for step in project.steps]),
        run_controls=latest_controls(store),
        groups=groups,
        trends=trends,
        movers=movers,
        last_is_unread=any(finding.code == "last_release_unread" for finding in check.findings),
    )


def _movers(
    project: Project, old: Snapshot, new: Snapshot, query: Query, rows: Mapping[str, Estimate]
) -> Movers:
    threshold = project.settings.estimates.diff_threshold
    return movers_of(diff(old, new, query, threshold=threshold, measures=MEASURES), rows)


def named_countries(project: Project, codes: Iterable[str]) -> dict[str, Country]:
    """In the order of their names. A country that the tables do not name goes by its code."""
    known = {}
    with suppress(TableError):  # The gates report a faulty table.
        known = project.auxiliary.countries()
    countries = (known.get(code) or Country(code, code) for code in set(codes))
    return {c.code: c for c in sorted(countries, key=lambda c: (c.name.casefold(), c.code))}


def _comparability(project: Project) -> Mapping[SurveyKey, str]:
    # The gates report a faulty table.
    with suppress(TableError):
        return project.auxiliary.comparability_spells()
    return {}
