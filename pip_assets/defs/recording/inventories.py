"""The inventories as assets, and the results of their checks."""

from collections.abc import Iterator

from pip_assets.defs.events import Check
from pip_assets.defs.graph import INVENTORIES
from pip_assets.defs.recording.partition import Partition
from pip_assets.engine.project import Project
from pip_assets.engine.results.invariants import is_up_to_date, table_copies
from pip_assets.model.controls import Control
from pip_assets.model.findings import Finding
from pip_assets.store.state import State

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


def control_checks(controls: list[Control]) -> Iterator[tuple[str, Check]]:
    """Each with its inventory."""
    by_id = {control.control_id: control for control in controls}
    for control_id, inventory in CONTROLS.items():
        yield inventory, _control_check(control_id.replace("-", "_"), by_id.get(control_id))


def _control_check(name: str, control: Control | None) -> Check:
    if control is None or control.success_rate is None:
        return Check(name, True, "The latest run gave it nothing to check.", {"state": "inactive"}, "WARN")
    counts = {field: getattr(control, field) for field in ("state", "success", "failure", "warning", "total")}
    metadata = {**counts, "success_rate": control.success_rate, "threshold": float(control.threshold)}
    if control.concerns:
        metadata["concerns"] = dict(list(control.concerns.items())[:_MOST_CONCERNS])
    description = f"{control.success:,} of {control.total:,} succeeded in the latest run."
    return Check(name, bool(control.passed), description, metadata, "WARN")
