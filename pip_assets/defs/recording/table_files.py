"""The observations of the tables that are assets: which file each is read from, and when it was saved."""

from collections.abc import Iterator
from datetime import UTC, datetime

from pip_assets.auxiliary.files import find_tables
from pip_assets.defs.events import OBSERVATION, Event
from pip_assets.defs.graph import TABLES
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.model.errors import TableError
from pip_assets.surveys.project import Project


def table_observations(project: Project, log: EventLog) -> Iterator[Event]:
    """Those that Dagster lacks. A table that no step of this workspace has used gets none."""
    used = {name for step in project.steps for name in step.table_assets}
    shown = {
        name: event.description
        for name in TABLES
        for _, event in log.latest(name, OBSERVATION, [None]).values()
    }
    if not (names := [name for name in TABLES if name in used or name in shown]):
        return
    try:
        paths = find_tables(project.path(project.settings.auxiliary), None)[0]
        saved = {name: datetime.fromtimestamp(path.stat().st_mtime, UTC) for name, path in paths.items()}
    except (TableError, OSError):  # A run or a sensor's tick says what is wrong.
        return
    for name in names:
        event = Event(OBSERVATION, name, None, f"The workspace has no {name} table.")
        if path := paths.get(name):
            description = f"{path.name} was saved on {saved[name]:%Y-%m-%d at %H:%M:%S} UTC."
            event = Event(OBSERVATION, name, None, description, {"path": path, "saved_at": saved[name]})
        if event.description != shown.get(name):
            yield event
