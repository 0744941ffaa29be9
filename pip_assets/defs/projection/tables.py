"""The unpartitioned assets' events, and the verdicts of the checks on the inventories."""

from collections.abc import Iterable, Iterator

from pip_assets.defs import graph
from pip_assets.defs.internals import events
from pip_assets.defs.internals.event_log import EventLog, Latest
from pip_assets.defs.internals.events import DATA_VERSION, MATERIALIZATION, RUNLESS, Metadata, Verdict
from pip_assets.engine.project import Project
from pip_assets.engine.results.invariants import check_invariants, is_up_to_date, table_copies
from pip_assets.engine.results.run_log import latest_controls
from pip_assets.model.controls import Control
from pip_assets.model.findings import Finding
from pip_assets.store.receipts import PublishedTable
from pip_assets.store.state import State

_MOST_CONCERNS = 20


def register(log: EventLog, survey_ids: Iterable[str]) -> int:
    """Sorted, since a ranged run follows the order of registration."""
    known = log.partitions(graph.PARTITIONS)
    new = sorted(set(survey_ids).difference(known))
    log.add_partitions(graph.PARTITIONS, new)
    if new or (known and not _last(log, graph.CATALOG)):
        tags = events.provenance(graph.CATALOG_VERSION, graph.UNVERSIONED, {})
        metadata = {"partitions": len(known) + len(new), "new": len(new)}
        event = events.materialization(graph.CATALOG, None, "Registered surveys.", metadata, tags)
        log.append(RUNLESS, [event])
    return len(new)


def show_tables(log: EventLog, project: Project, state: State, checked: int | None) -> int:
    """Returns the last event of any inventory. The blocking checks are run if that is not `checked`.

    The events belong to no run: a backfill would take them for its own materializations of these assets.
    """
    batch = []
    for name, copy in table_copies(project).items():
        if (table := state.tables.get(copy.name)) and is_up_to_date(copy, state):
            parents = {parent: log.last_id(parent) for parent in graph.TABLE_DEPENDENCIES[name]}
            last = _last(log, name)
            if (
                not last
                or last.tags.get(DATA_VERSION) != table.sha256
                or last.pointer.id < max(parents.values())
            ):
                inputs = {parent: (str(event_id), event_id) for parent, event_id in parents.items()}
                tags = events.provenance(table.sha256, graph.UNVERSIONED, inputs)
                metadata = table_metadata(project, copy.path, table)
                batch.append(events.materialization(name, None, f"Wrote {copy.path}.", metadata, tags))
    log.append(RUNLESS, batch)
    shown = {name: last.pointer for name in graph.TABLE_DEPENDENCIES if (last := _last(log, name))}
    newest = max((pointer.id for pointer in shown.values()), default=0)
    verdicts = list(control_verdicts(project)) if batch else []
    if checked is not None and checked != newest:
        verdicts += [(str(found.key), invariant_verdict(found)) for found in check_invariants(project, state)]
    targets = {str(name): pointer for name, pointer in shown.items()}
    log.append(RUNLESS, [events.evaluation(a, None, v, targets[a]) for a, v in verdicts if a in targets])
    return newest


def table_metadata(project: Project, path: str, table: PublishedTable) -> Metadata:
    return {
        "path": project.store.root / path,
        "version_id": table.version_id,
        "manifest_version": table.as_of,
    }


def invariant_verdict(finding: Finding) -> Verdict:
    passed = finding.severity == "success"
    description = finding.description if passed else finding.message
    return Verdict(finding.code, passed, description, {"breaches": finding.count or 0}, blocking=True)


def control_verdicts(project: Project) -> Iterator[tuple[str, Verdict]]:
    """Of the latest run, each with the inventory that shows it."""
    controls = {control.control_id: control for control in latest_controls(project.store)}
    for control_id, table in graph.CONTROL_TABLES.items():
        yield table, _control_verdict(graph.control_check_name(control_id), controls.get(control_id))


def _control_verdict(name: str, control: Control | None) -> Verdict:
    if control is None or control.success_rate is None:
        return Verdict(name, True, "The latest run gave it nothing to check.", {"state": "inactive"}, False)
    counts = {field: getattr(control, field) for field in ("state", "success", "failure", "warning", "total")}
    metadata = {**counts, "success_rate": control.success_rate, "threshold": float(control.threshold)}
    if control.concerns:
        metadata["concerns"] = dict(list(control.concerns.items())[:_MOST_CONCERNS])
    description = f"{control.success:,} of {control.total:,} succeeded in the latest run."
    return Verdict(name, bool(control.passed), description, metadata, severe=False)


def _last(log: EventLog, asset: str) -> Latest | None:
    return log.latest(asset).get((None, MATERIALIZATION))
