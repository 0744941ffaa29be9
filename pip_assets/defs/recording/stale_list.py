"""The page of stale_surveys: what is out of date and why, and what a release would leave out."""

from collections.abc import Iterator

from pip_assets.defs import graph
from pip_assets.defs.events import Check, Table
from pip_assets.defs.recording.from_store import GONE, FromStore
from pip_assets.defs.recording.metadata import short
from pip_assets.defs.recording.partition import Partition
from pip_assets.engine.step import WORLD
from pip_assets.model.ids import is_survey_id
from pip_assets.model.nodes import digest
from pip_assets.model.wording import counted, some_of
from pip_assets.runs.plan import PlannedNode

CHECK, CLAIM = "up_to_date", "Nothing is out of date, apart from what failed and has not changed since."
_MOST_ROWS = 500
_ASSETS = {asset.step.name: asset.name for asset in graph.ASSETS if asset.step}

Row = tuple[str, ...]


def stale_list(store: FromStore) -> Partition:
    names = sorted({*store.work, *store.retiring}, key=lambda name: (not is_survey_id(name), name))
    stale = [row for name in names for row in _changes(name, store.work.get(name, []), store.retiring)]
    left_out = list(_left_out(store))
    summary = f"Nothing can be planned. {store.table_error}" if store.table_error else _summary(names)
    tables = {
        "stale": Table(("name", "input", "old", "new", "reason", "assets"), stale[:_MOST_ROWS]),
        "left_out": Table(("name", "status", "why"), left_out[:_MOST_ROWS]),
    }
    metadata = {
        "stale_surveys": sum(map(is_survey_id, names)),
        **tables,
        "rows_not_shown": sum(len(rows[_MOST_ROWS:]) for rows in (stale, left_out)),
        "version_id": digest([summary, stale, left_out]),
    }
    description, version = summary or "Nothing is out of date.", graph.FIXED_VERSIONS[graph.STALE]
    return Partition(graph.STALE_LIST, None, "built", description, metadata, version, stale=summary)


def check_of(listed: Partition) -> Check:
    return Check(CHECK, not listed.stale, listed.description, severity="WARN")


def _summary(names: list[str]) -> str:
    surveys = list(filter(is_survey_id, names))
    countries = len(set(names) - {*surveys, WORLD})
    parts = [
        *([f"{counted(len(surveys), 'survey')} ({some_of(surveys, 3)})"] if surveys else []),
        *([counted(countries, "country", "countries")] if countries else []),
        *(["the world"] if WORLD in names else []),
    ]
    return f"Out of date: {', '.join(parts)}. Materialize {graph.STALE} to rebuild them." if parts else ""


def _changes(name: str, nodes: list[PlannedNode], retiring: dict[str, str]) -> Iterator[Row]:
    """A row for each changed input. What only follows from another change is left out."""
    if name in retiring:
        yield name, retiring[name], "", "", "output_removed", "clean"
    reasons = dict.fromkeys(reason for node in nodes for reason in node.reasons)
    causes = [reason for reason in reasons if reason.reason != "upstream_output_changed"]
    assets = dict.fromkeys(_ASSETS[node.stage] for node in nodes)
    for reason in causes or list(reasons)[:1]:
        values = ("", "") if reason.old is reason.new is None else (short(reason.old), short(reason.new))
        yield name, reason.input, *values, reason.reason, ", ".join(assets)


def _left_out(store: FromStore) -> Iterator[Row]:
    """Dagster has no colour for any of these but the first."""
    state = store.state
    for key, failure in sorted(state.failures.items()):
        yield failure.survey_id or key.partition(":")[2], "failed", failure.message
    for name, withheld in sorted(store.withheld.items()):
        yield name, "invalid" if withheld.reason == "invalid" else "withheld", withheld.message
    for name in sorted({each.survey_id for each in state.retired.values()} - store.listed):
        yield name, GONE.reason, GONE.message
    for name, skip in sorted((store.left_unestimated() | state.skips).items()):
        if skip.reason != "invalid":
            yield name, skip.reason, skip.message
