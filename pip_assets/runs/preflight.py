"""What `plan` and `run` both do before looking at any node."""

from collections import Counter

from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.model.wording import some_of
from pip_assets.store.probe import has_passed_probe
from pip_assets.store.state import State
from pip_assets.surveys.decisions.pinned_files import with_pinned
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS, held_in
from pip_assets.surveys.request import Request

# Retiring more than _MOST_RETIRED surveys, or more than _FEW that are over this share, needs a flag.
_FEW, _SHARE_RETIRED, _MOST_RETIRED = 3, 0.2, 50


def discover(project: Project, request: Request, state: State) -> Catalog | None:
    """None when the request leaves the source alone."""
    if request.stages is not None and "acquire" not in map(str.lower, request.stages):
        return None
    held = held_in(state, request.inventory or project.settings.inventory)
    known = {survey_id: acquisition.facts.entry for survey_id, acquisition in held.items()}
    catalog = project.source.discover(known, rehash=request.rehash)
    return with_pinned(catalog, project.decisions(state), project.store, state)


def mass_retirement(planner: Planner) -> str | None:
    """Set when so many surveys would be retired that a table cut short or a lost folder is likelier."""
    state, request = planner.state, planner.request
    if request.allow_retirements:
        return None
    causes = {}
    for family in planner.families:
        if built := [survey for survey in family.selected if survey.text in CLEANINGS.of(state)]:
            if (newest := planner.newest(family)) is None and planner.catalog:
                causes[built[0].text] = "are no longer in the source"
            elif newest and "clean" in planner.context.stages and _is_unselected(planner, newest):
                causes[built[0].text] = "are no longer in the price framework"
    count, total = len(causes), len(CLEANINGS.of(state))
    if not (count > _MOST_RETIRED or count == total > 1 or (count > _FEW and count > total * _SHARE_RETIRED)):
        return None
    why = " and ".join(f"{number:,} {cause}" for cause, number in Counter(causes.values()).items())
    return (
        f"This would retire {count:,} of the {total:,} surveys that are built: {why} ({some_of(causes, 3)}). "
        "Check that pfw.csv is whole and that every folder of the source is there. Nothing was changed; if "
        "they should go, run with --allow-retirements."
    )


def provenance_message(planner: Planner) -> str | None:
    """Set when the selected work would replace outputs that the manifest cannot account for."""
    if planner.request.bootstrap or not planner.context.builds or not planner.state.unaccounted:
        return None
    if not (families := [family for family in planner.families if family.lacks_provenance(planner.state)]):
        return None
    return (
        f"The store holds outputs of {len(families):,} surveys, such as {families[0].members[-1]}, that its "
        "manifest has no record of. Restore the manifest folder from a backup, or run with --bootstrap to "
        "rebuild them; add --bootstrap-entities ID to try one first."
    )


def warnings_about(planner: Planner, lost_segments: set[int]) -> list[Finding]:
    project = planner.project
    warnings = [*project.warnings, *(planner.catalog.findings if planner.catalog else ())]
    if planner.context.builds:  # Also of rows that no survey needs, which fail nothing.
        warnings += planner.settled.table_warnings()
    for each in planner.context.decisions.all:
        is_arriving = planner.catalog and each.survey_id in map(str.upper, planner.catalog.entries)
        if each.status == "unknown survey" and not is_arriving:
            message = (
                f"decisions.csv says to {each.decision} {each.survey_id}, which the source does not list."
            )
            warnings.append(Finding("warning", "unknown_survey", f"{message} Check its spelling."))
    if lost_segments:
        warnings.append(_about_lost_segments(sorted(lost_segments)))
    if project.settings.identity == "PROD" and not has_passed_probe(project.store):
        message = "This is a PROD release, and the store has not passed `pip-assets store probe`. Run that."
        warnings.append(Finding("warning", "probe_not_passed", message))
    return warnings


def _about_lost_segments(numbers: list[int]) -> Finding:
    listed = some_of(numbers, 10)
    message = f"Manifest segments {listed} are missing or damaged. The work they recorded is done again."
    return Finding("warning", "manifest_damaged", message)


def _is_unselected(planner: Planner, survey: SurveyId) -> bool:
    try:
        return not planner.project.auxiliary.frameworks(survey)
    except SurveyError:  # A faulty row fails the survey, and retires nothing.
        return False
