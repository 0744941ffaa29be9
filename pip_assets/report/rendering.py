"""Gathers the facts of a report, and fills in its page."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import accumulate

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Diff, SampledChange
from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.diff.sampling import between, latest_pairs
from pip_assets.analysis.estimates import estimate_outputs
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.policy import Policy
from pip_assets.disclosure.words import public_check, public_decisions
from pip_assets.estimates.query import Estimate, Query, query_of
from pip_assets.inventories.run_log import latest_attempts, latest_controls
from pip_assets.model.auxiliary import Country
from pip_assets.model.decisions import KINDS
from pip_assets.model.errors import TableError
from pip_assets.model.ids import SurveyKey
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.model.wording import line_name
from pip_assets.report.countries import by_region, country_of, known_countries, named_countries, region_names
from pip_assets.report.coverage import coverage_of
from pip_assets.report.disclosure import Shown, public_diff, shown_diff
from pip_assets.report.findings import by_output, findings_of, is_out_of_date, statuses_of
from pip_assets.report.movers import MEASURES, Movers, movers_of
from pip_assets.report.page import fill_page
from pip_assets.report.trends import trends_of, widest_rows
from pip_assets.report.waterfall import moves_of
from pip_assets.report.world_trend import trend_of
from pip_assets.surveys.project import Project

MOST_RECORDS = 20_000_000  # Standard errors are not stored, and a report must not take minutes.


class Report:
    """`snapshot` holds the outputs that the release includes, and `previous` those of the last release.

    Its figures follow the disclosure policy. It holds no absolute path, and no figure of a withheld survey
    that the last release lacked.
    """

    def __init__(
        self,
        project: Project,
        check: ReleaseCheck,
        snapshot: Snapshot,
        previous: Snapshot | None,
        earlier_countries: Mapping[str, Country] | None = None,
    ) -> None:
        self._project, self._snapshot, self._previous = project, snapshot, previous
        self._earlier_countries, self._query = earlier_countries or {}, query_of(project.settings)
        estimates = estimate_outputs(snapshot, self._query)
        shown = Shown(estimates.rows, Policy(self._query.min_households))
        self._check, self._rows, self._findings = (
            shown.check(check),
            widest_rows(shown.rows),
            estimates.findings,
        )
        self._diff: Diff | None = None
        if previous:
            threshold = project.settings.estimates.diff_threshold
            changes = diff(previous, snapshot, self._query, threshold=threshold, measures=MEASURES)
            self._diff = shown_diff(changes, previous, shown, self._query)
            self._sampling = self._diff.sampling
        else:
            self._sampling = list(shown.sampling(_latest_changes(snapshot, self._query, self._rows), shown))

    def page(self, is_public: bool = False) -> str:
        """The reviewer's page has the team's reasons, names and messages. The public one has none."""
        project, snapshot, previous, query = self._project, self._snapshot, self._previous, self._query
        check, rows, changes, store = self._check, self._rows, self._diff, project.store
        attempts = latest_attempts(store, [step.name for step in project.steps])
        decided = [d for d in previous.decisions.all if d.decision in KINDS] if previous else None
        if is_public:
            check, changes = public_check(check), changes and public_diff(changes)
            decided = decided and public_decisions(decided)
            attempts = [
                replace(a, failures=[replace(f, condition_msg="") for f in a.failures]) for a in attempts
            ]
        movers = movers_of(changes, rows) if changes else None
        # The world's change by country would give the figure of a survey that has been withheld since.
        shows_moves = not (is_public and changes and any(each.withheld for each in changes.removed))
        coverage = coverage_of(check, movers.added if movers else (), movers.changed if movers else ())
        trends = trends_of(
            rows.values(), snapshot.outputs, _comparability(project), movers.changes if movers else ()
        )
        size = _sizes(rows.values(), movers)
        state = store.manifest.read(check.manifest_version)
        groups = findings_of(check, state, [*self._findings, *(movers.diff.findings if movers else ())], size)
        named = [*(previous.outputs if previous else ()), *(item.subject for g in groups for item in g.items)]
        worlds = [each.world for each in (previous, snapshot) if each and each.world]
        known = known_countries(project, worlds, self._earlier_countries)
        country = partial(country_of, codes=known)
        countries = named_countries([*coverage.cells, *trends, *map(country, named)], known)
        blocked = {country_of(f.subject) for f in check.blocking if f.gate == "plausibility"}
        world = snapshot.world
        return fill_page(
            project,
            check=check,
            query=query,
            line=line_name(query.lines[0].amount),
            is_out_of_date=is_out_of_date(check),
            country_of=country,
            countries=countries,
            ranked_countries=sorted(countries.values(), key=lambda c: (c.code not in blocked, -size(c.code))),
            regions=by_region(countries.values()),
            region_names=region_names(known.values(), worlds),
            coverage=coverage,
            attempts=attempts,
            is_public=is_public,
            run_controls=latest_controls(store),
            groups=groups,
            statuses=statuses_of(check, state),
            outputs=snapshot.outputs,
            rows=rows,
            notes=by_output(groups, snapshot.outputs),
            withheld={pip_id for each in check.withheld for pip_id in each.pip_ids},
            earlier_decisions=decided,
            trends=trends,
            movers=movers,
            sampled={(each.pip_id, each.reporting_level, each.measure): each for each in self._sampling},
            world=trend_of(world),
            world_warnings=[
                f for f in (world.findings if world else ()) if f.severity in ("warning", "error")
            ],
            moves=moves_of(movers.diff, previous.world, world)
            if movers and previous and shows_moves
            else None,
            last_is_unread=any(finding.code == "last_release_unread" for finding in check.findings),
        )


def _latest_changes(snapshot: Snapshot, query: Query, rows: Mapping[str, Estimate]) -> list[SampledChange]:
    """Between each country's last two surveys, the most populous first, as far as `MOST_RECORDS` goes."""
    pairs = [pair for pair in latest_pairs(snapshot, rows) if pair[0].pip_id in rows]
    pairs.sort(key=lambda pair: -(rows[pair[1].pip_id].population or 0))
    read = accumulate(sum(rows[output.pip_id].observations for output in pair) for pair in pairs)
    return between(snapshot, pairs[: max(sum(total <= MOST_RECORDS for total in read), 1)], query)


def _sizes(rows: Iterable[Estimate], movers: Movers | None) -> Callable[[str], float]:
    """The population of a subject's country, as far as either release has it."""
    populations = [(row.pip_id, row.population) for row in rows]
    populations += [(e.pip_id, e.figures.get("population")) for e in (movers.diff.removed if movers else ())]
    largest = {name[:3]: people for name, people in sorted(populations, key=lambda p: p[1] or 0) if people}
    return lambda subject: largest.get(country_of(subject) or subject, 0)


def _comparability(project: Project) -> Mapping[SurveyKey, str]:
    # The gates report a faulty table.
    with suppress(TableError):
        return project.auxiliary.comparability_spells()
    return {}
