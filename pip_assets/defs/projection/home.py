"""Records in the workspace's own Dagster home, from outside Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pip_assets.defs.internals.database import Database, SqliteFiles, sqlite_files
from pip_assets.defs.internals.events import RUNLESS
from pip_assets.defs.projection.cursor import Cursor, news_since
from pip_assets.defs.projection.recorder import COMMAND_JOB, Recorder, home_lock
from pip_assets.engine.project import Project
from pip_assets.store.state import State

# A copy of the cursor, for a storage that only Dagster can open.
_MARKER = "pip-assets-cursor.json"


@contextmanager
def home_database(project: Project) -> Iterator[Database]:
    """Creates the home if need be. Dagster is imported only then, or for a storage other than ours."""
    home = project.dagster_home
    home.mkdir(parents=True, exist_ok=True)
    with home_lock(home):
        if files := SqliteFiles.of(home):
            yield files
        else:
            from pip_assets.defs.internals.instance import InstanceDatabase, open_instance

            with open_instance(home) as instance:
                yield InstanceDatabase(instance)


def record_estimates(project: Project) -> None:
    from pip_assets.defs.projection.estimates import show_estimates  # An ordinary run has no use for it.

    with home_database(project) as database:
        recorder = Recorder(project, database, COMMAND_JOB)
        show_estimates(recorder.log, project, RUNLESS, set(recorder.partitions()))


def record_command(project: Project, state: State | None = None) -> None:
    home = project.dagster_home
    marker = home / _MARKER
    if SqliteFiles.of(home) is None and marker.is_file():
        cursor = Cursor.parse(marker.read_bytes())
        if cursor.files == sqlite_files(home) and news_since(project.store.manifest, cursor).is_empty:
            return
    with home_database(project) as database:
        recorder = Recorder(project, database, COMMAND_JOB)
        recorder.record(state=state)
    marker.write_text(replace(recorder.cursor, files=sqlite_files(home)).text(), encoding="utf-8")
