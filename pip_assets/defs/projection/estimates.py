"""The partitions of `estimates`. They are derived on request, so the manifest does not hold them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from pip_assets.analysis.estimates import estimate_outputs, query_of
from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import estimates_code
from pip_assets.analysis.versions import CURRENT, store_snapshot
from pip_assets.defs.graph import ESTIMATES, PLAUSIBILITY_CHECK
from pip_assets.defs.internals import events
from pip_assets.defs.internals.event_log import EventLog, Latest
from pip_assets.defs.internals.events import DATA_VERSION, MATERIALIZATION, Event, Metadata, Origin, Verdict
from pip_assets.defs.projection.details import side_by_side
from pip_assets.defs.projection.display import Display
from pip_assets.engine.project import Project
from pip_assets.estimates.query import Estimate
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import digest

PARENTS = ("metadata", "deflated")
MEASURES = (
    "ppp_version",
    "population",
    "mean_ppp",
    "median_ppp",
    "gini",
    "poverty_line",
    "headcount",
    "poverty_gap",
)


def already_shown(log: EventLog, survey_ids: Collection[str]) -> set[str]:
    return {
        key
        for key, kind in log.latest(ESTIMATES, survey_ids)
        if key and key in survey_ids and kind == MATERIALIZATION
    }


def show_estimates(
    log: EventLog, project: Project, origin: Origin, survey_ids: Collection[str]
) -> dict[str, str]:
    """Materializes and checks each partition that it can. Returns why each of the others failed."""
    snapshot, display = store_snapshot(project.store, CURRENT), Display(log, survey_ids)
    survey_of = {pip_id: b.survey_id for pip_id, b in snapshot.outputs.items() if b.survey_id in survey_ids}
    result = estimate_outputs(snapshot, query_of(project.settings), project.store, survey_of)
    rows, warnings = defaultdict[str, list[Estimate]](list), defaultdict[str, list[Finding]](list)
    for row in result.rows:
        rows[row.survey_id].append(row)
    for warning in warnings_of(project, snapshot) if survey_of else ():
        for survey_id in [survey_of.get(warning.key, "")] if warning.key else set(survey_of.values()):
            warnings[survey_id].append(warning)
    failures = {
        survey_of[found.key]: found.message
        for found in result.findings
        if found.key and (found.severity == "error" or found.code == "missing_ppp_year")
    }
    parents, batch = {parent: log.latest(parent, survey_ids) for parent in PARENTS}, []
    for survey_id in sorted(survey_ids):
        is_skipped = display.status("deflated", survey_id) == "skipped"
        if survey_id in failures or not (rows[survey_id] or is_skipped):
            failures.setdefault(
                survey_id, f"{survey_id} has no current deflated table. Materialize that first."
            )
            batch.append(events.observation(ESTIMATES, survey_id, failures[survey_id], {"status": "failed"}))
        else:
            inputs = {parent: latest.get((survey_id, MATERIALIZATION)) for parent, latest in parents.items()}
            batch.append(_materialization(survey_id, rows[survey_id], inputs))
    evaluations = [
        events.evaluation(ESTIMATES, event.partition, _verdict(warnings[event.partition]), pointer)
        for event, pointer in zip(batch, log.append(origin, batch), strict=True)
        if event.partition and event.kind == MATERIALIZATION
    ]
    log.append(origin, evaluations)
    return failures


def _materialization(survey_id: str, rows: Sequence[Estimate], parents: dict[str, Latest | None]) -> Event:
    inputs = {name: (last.tags[DATA_VERSION], last.pointer.id) for name, last in parents.items() if last}
    tags = events.provenance(digest(rows), estimates_code(), inputs)
    if not rows:
        description = "Skipped: the survey has no output."
        return events.materialization(ESTIMATES, survey_id, description, {"status": "skipped"}, tags)
    by_output = defaultdict[str, list[Estimate]](list)
    for row in rows:
        by_output[row.pip_id].append(row)
    metadata = side_by_side({pip_id: _figures(own) for pip_id, own in by_output.items()})
    return events.materialization(
        ESTIMATES, survey_id, f"Estimated {' and '.join(by_output)}.", metadata, tags
    )


def _figures(rows: Sequence[Estimate]) -> Metadata:
    """The widest level's figures stand alone, so that Dagster can plot them. One record's are its own."""
    listed = [
        {name: value for name in ("reporting_level", *MEASURES) if (value := getattr(row, name)) is not None}
        for row in rows
        if row.observations > 1
    ]
    return {**(listed[0] if listed else {}), "all_rows": listed if len(listed) > 1 else []}


def _verdict(warnings: Sequence[Finding]) -> Verdict:
    description = " ".join(warning.message for warning in warnings) or "Nothing looks wrong."
    metadata = {"codes": sorted({warning.code for warning in warnings})} if warnings else {}
    return Verdict(PLAUSIBILITY_CHECK, not warnings, description, metadata, severe=False)
