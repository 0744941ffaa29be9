"""What `plan` and `run` both do before looking at any node."""

from pip_assets.engine.planning.planner import Planner
from pip_assets.engine.planning.request import Request
from pip_assets.engine.project import Project
from pip_assets.model.catalog import Catalog
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.store.probe import has_passed_probe
from pip_assets.store.state import State


def discover(project: Project, request: Request, state: State) -> Catalog | None:
    """None when the request leaves the source alone."""
    if request.stages is not None and "acquire" not in map(str.lower, request.stages):
        return None
    held = state.inventory(request.inventory or project.settings.inventory)
    known = {survey_id: acquisition.entry for survey_id, acquisition in held.items()}
    return project.source.discover(known, rehash=request.rehash)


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
        warnings += [finding for finding in project.auxiliary.findings if finding.severity != "note"]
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
