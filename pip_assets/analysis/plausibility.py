"""Runs the plausibility checks on the outputs in the store."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.disclosure.estimates import published
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import ANY_LINE, Query, query_of
from pip_assets.inventories.tables import Row, report_row
from pip_assets.model.errors import SurveyError, TableError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyKey
from pip_assets.quality.plausibility.check import check_plausibility
from pip_assets.quality.plausibility.subject import CleanSummary, Subject
from pip_assets.store.state import State
from pip_assets.surveys.project import Project


def warnings_of(snapshot: StoreSnapshot, progress: Progress | None = None) -> list[Finding]:
    """Warnings whose `key` is a pip_id, or None for one that says what could not be checked."""
    if not snapshot.outputs:
        return []
    project, spells, conversions, gaps = snapshot.project, {}, {}, []
    try:
        spells, conversions = (
            project.auxiliary.comparability_spells(),
            project.auxiliary.currency_conversions(),
        )
    except TableError as error:
        gaps.append(Finding("warning", "not_screened", f"Spells and currency changes are unknown. {error}"))
    subjects, unread = subjects_of(snapshot, spells, progress)
    found = check_plausibility(subjects, conversions, project.settings.plausibility)
    dominated = [subject.pip_id for subject in subjects if subject.is_dominated]
    return [*gaps, *unread, *(_without_figures(each, dominated) for each in found)]


def _without_figures(warning: Finding, dominated: list[str]) -> Finding:
    """A warning is passed on, and the mean that it quotes would be nearly one household's."""
    if not (pip_id := next((each for each in dominated if each in warning.message), None)):
        return warning
    message = (
        f"{warning.key}: it looks wrong ({warning.code.replace('_', ' ')}). One household has most of the "
        f"people or welfare of {pip_id}, so no figure is quoted. Look for a code or a slip among its amounts."
    )
    return replace(warning, message=message)


def subjects_of(
    snapshot: StoreSnapshot, spells: Mapping[SurveyKey, str], progress: Progress | None = None
) -> tuple[list[Subject], list[Finding]]:
    """The outputs that can be read, and a warning for each of the others."""
    settings, outputs = snapshot.project.settings, list(snapshot.outputs.values())
    chosen = snapshot.preferred()
    try:
        query = query_of(settings)
    except UsageError:
        query = Query(settings.ppp_year, ANY_LINE)

    def subject(output: Provenance) -> Subject | Finding:
        try:
            return _subject(snapshot, output, query, chosen[output.slot] is output, spells)
        except SurveyError as error:
            message = f"{output.pip_id} was not checked: {error}"
            return Finding("warning", "not_screened", message, key=output.pip_id)

    found = list(in_parallel(subject, outputs, progress))
    return [s for s in found if isinstance(s, Subject)], [f for f in found if isinstance(f, Finding)]


def _subject(
    snapshot: StoreSnapshot,
    output: Provenance,
    query: Query,
    is_preferred: bool,
    spells: Mapping[SurveyKey, str],
) -> Subject:
    facts, row, is_dominated = snapshot.stored[output.pip_id].clean.facts, None, False
    if is_preferred and not output.lacks(query.ppp_year):
        policy, exact = Policy(query.min_households), snapshot.estimates(output, query)
        row = published(exact, policy)[0]  # A warning quotes its mean and Gini.
        # A fault may be why one household dominates, so that output is still checked.
        is_dominated = row.mean_ppp is None and not policy.are_too_few(row.households)
        row = exact[0] if is_dominated else row
    is_one_area = output.framework.pop_data_level == "area" and len(output.areas) == 1
    return Subject(
        pip_id=output.pip_id,
        survey=output.survey,
        framework=output.framework,
        values=output.values,
        facts=facts,
        clean_summary=clean_summary_of(snapshot, output),
        preferred=is_preferred,
        is_dominated=is_dominated,
        level=output.areas[0] if is_one_area else "national",
        mean=row.mean_ppp if row else None,
        gini=row.gini if row else None,
        spell=spells.get(output.survey.key, output.survey.survey_acronym),
    )


def clean_summary_of(snapshot: StoreSnapshot, output: Provenance) -> CleanSummary:
    """The one stored with its estimates, or else one from its records."""
    if estimated := snapshot.estimate_facts(output):
        return estimated.clean_summary
    from pip_assets.quality.plausibility.clean_summary import summarise_clean, summary_columns

    facts = snapshot.stored[output.pip_id].clean.facts
    return summarise_clean(snapshot.clean(output, summary_columns(facts)), facts)


def warning_rows(project: Project, state: State, progress: Progress | None = None) -> Iterator[Row]:
    """As rows of the validation report. A warning about no one output is a row for every survey."""
    snapshot = StoreSnapshot(CURRENT, project, state)
    every_survey = sorted({output.survey_id for output in snapshot.outputs.values()})
    for warning in warnings_of(snapshot, progress):
        finding = replace(warning, key=None, description=f"Plausibility: {warning.code}")
        for survey_id in [snapshot.outputs[warning.key].survey_id] if warning.key else every_survey:
            yield report_row(survey_id, finding)
