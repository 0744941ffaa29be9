"""The inventories as assets, and the results of their checks."""

from collections.abc import Iterator

from pip_assets.defs.events import Check
from pip_assets.defs.graph import INVENTORIES
from pip_assets.defs.recording.partition import Partition
from pip_assets.inventories.invariants import is_up_to_date, table_copies
from pip_assets.inventories.run_log import latest_attempts
from pip_assets.inventories.standing_controls import standing_checks
from pip_assets.model.controls import Control
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import Problem
from pip_assets.model.wording import some_of
from pip_assets.quality.controls import CATALOG, Checked, check_source, tally_controls
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

# The inventory that shows each quality control.
CONTROLS = {
    "third-party-outage": "acquisition_inventory",
    "corrupt-files": "validation_inventory",
    "bbox-match": "validation_inventory",
    "process-files": "pip_inventory",
    "required-inputs": "pip_inventory",
}
_MOST_CONCERNS = 20


def written_inventories(project: Project, state: State) -> Iterator[Partition]:
    """Those whose Parquet copy is up to date."""
    for name, copy in table_copies(project).items():
        if (table := state.tables.get(copy.name)) and is_up_to_date(copy, state):
            path = project.store.root / copy.path
            metadata = {"path": path, "version_id": table.version_id, "manifest_version": table.as_of}
            yield Partition(INVENTORIES[name], None, "built", f"Wrote {copy.path}.", metadata, table.sha256)


def invariant_checks(findings: list[Finding]) -> Iterator[tuple[str, Check]]:
    """Each with its inventory."""
    for finding in findings:
        passed, breaches = finding.severity == "success", {"breaches": finding.count or 0}
        description = finding.description if passed else finding.message
        yield str(finding.key), Check(finding.code, passed, description, breaches, blocking=True)


def control_checks(project: Project, state: State) -> Iterator[tuple[str, Check]]:
    """Each with its inventory. A failure counts until it is mended, whatever else has run since."""
    checks = [*standing_checks(project, state, project.decisions(state)), *_last_listing(project)]
    for control in tally_controls(checks, project.settings.controls.model_dump()):
        yield CONTROLS[control.control_id], _control_check(control)


def has_outage(controls: list[tuple[str, Check]]) -> bool:
    """Whether the server failed to list its files, which a run can mend without changing the manifest."""
    return any(CATALOG in check.metadata.get("concerns", ()) for _, check in controls)


def _last_listing(project: Project) -> Iterator[Checked]:
    """How the server answered the last run that asked for its catalog. The manifest does not keep that."""
    if project.settings.source.type != "folder":
        for attempt in latest_attempts(project.store, ["acquire"]):
            of_catalog = (Problem(f.error_type, f.condition_msg) for f in attempt.failures if not f.survey_id)
            yield check_source(next(of_catalog, None))


def _control_check(control: Control) -> Check:
    name = control.control_id.replace("-", "_")
    if control.success_rate is None:
        return Check(name, True, "It has had nothing to check.", {"state": "inactive"}, "WARN")
    counts = {field: getattr(control, field) for field in ("state", "success", "failure", "warning", "total")}
    metadata = {**counts, "success_rate": control.success_rate, "threshold": float(control.threshold)}
    description = f"{control.success:,} of {control.total:,} succeeded."
    if control.concerns:
        metadata["concerns"] = dict(list(control.concerns.items())[:_MOST_CONCERNS])
        description += f" It concerns {some_of(control.concerns, 5)}."
    severity = "ERROR" if control.failure else "WARN"
    return Check(name, bool(control.passed), description, metadata, severity)
