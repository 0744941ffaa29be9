"""The events of the inventories, which every run of the engine rewrites, and the results of their checks."""

from collections.abc import Collection, Iterator
from typing import Any

import dagster as dg

from pip_assets.defs import history
from pip_assets.defs.checks import Check
from pip_assets.defs.history import AssetEvent
from pip_assets.defs.reporting import Reporter, is_red
from pip_assets.defs.results import Results
from pip_assets.inventories.invariants import TableName, check_invariants, is_up_to_date, table_copies
from pip_assets.inventories.run_log import latest_attempts
from pip_assets.inventories.standing_controls import standing_checks
from pip_assets.model.controls import Control
from pip_assets.model.errors import TableError
from pip_assets.model.outcomes import Problem
from pip_assets.model.wording import some_of
from pip_assets.quality.controls import Checked, check_source, tally_controls
from pip_assets.surveys.project import Project

CODE_VERSION = "1"
# Each with the asset that it lists.
INVENTORIES: dict[TableName, str] = {
    "acquisition_inventory": "acquired",
    "validation_report": "validated",
    "validation_inventory": "validated",
    "pip_inventory": "deflated",
}
# Each quality control with the inventory that shows it.
CONTROLS = {
    "third-party-outage": "acquisition_inventory",
    "corrupt-files": "validation_inventory",
    "bbox-match": "validation_inventory",
    "process-files": "pip_inventory",
    "required-inputs": "pip_inventory",
}
_MOST_CONCERNS = 20


def inventory_events(reporter: Reporter, results: Results, but: Collection[str]) -> Iterator[AssetEvent]:
    instance, new = reporter.instance, set()
    for name, metadata in written_inventories(results).items():
        last = history.last_materialization(instance, name)
        is_known = all(
            history.has_metadata(last, label, metadata[label]) for label in ("version_id", "manifest_version")
        )
        is_known = is_known and not reporter.has_lost_parent([INVENTORIES[name]], None)
        if name not in but and (not is_known or (last and is_red(instance, name, last))):
            parents = {INVENTORIES[name]: history.last_materialization(instance, INVENTORIES[name])}
            tags = history.provenance_tags(metadata["sha256"], CODE_VERSION, parents)
            yield dg.AssetMaterialization(name, "Written by a run of the engine.", metadata, tags=tags)
            new.add(str(name))
    for table, check in (*control_checks(results), *(invariant_checks(results) if new else ())):
        if table not in but and (checked := history.last_materialization(instance, table)):
            record = instance.get_latest_asset_check_evaluation_record(
                dg.AssetCheckKey(dg.AssetKey(table), check.name)
            )
            before = record and record.evaluation  # It has no description if a run only planned it.
            if table in new or getattr(before, "description", None) != check.description:
                yield check.evaluation(table, None, checked)


def written_inventories(results: Results) -> dict[TableName, dict[str, Any]]:
    """The metadata of each whose Parquet copy is up to date."""
    return {
        name: {
            "path": results.project.store.root / copy.path,
            "sha256": table.sha256,
            "version_id": table.version_id,
            "manifest_version": table.as_of,
        }
        for name, copy in table_copies(results.project).items()
        if (table := results.state.tables.get(copy.name)) and is_up_to_date(copy, results.state)
    }


def invariant_checks(results: Results) -> Iterator[tuple[str, Check]]:
    """Each with its inventory. They come from the inventories' pandera schemas, and from the manifest."""
    for finding in check_invariants(results.project, results.state):
        passed, breaches = finding.severity == "success", {"breaches": finding.count or 0}
        description = finding.description if passed else finding.message
        yield str(finding.key), Check(finding.code, passed, description, breaches, blocking=True)


def control_checks(results: Results) -> Iterator[tuple[str, Check]]:
    """Each with its inventory. A failure counts until it is mended, whatever else has run since."""
    project, state = results.project, results.state
    try:
        decisions = project.decisions(state)
    except TableError:  # The list of stale surveys says what is wrong with decisions.csv.
        return
    checks = [*standing_checks(project, state, decisions), *_last_listing(project)]
    for control in tally_controls(checks, project.settings.controls.model_dump()):
        yield CONTROLS[control.control_id], _control_check(control)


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
