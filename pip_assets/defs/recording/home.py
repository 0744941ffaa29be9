"""Records a command's run in the workspace's Dagster home."""

from contextlib import ExitStack

from msgspec.structs import replace

from pip_assets.defs.internals.database import our_sqlite, sqlite_files
from pip_assets.defs.recording.cursor import Cursor, changed_since, context_of
from pip_assets.defs.recording.recorder import Recorder, home_lock
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

# A copy of the cursor, for a storage that only Dagster can open.
_CURSOR_FILE = "pip-assets-cursor.json"


def record_command(project: Project, state: State | None = None, was_whole: bool = False) -> None:
    """Creates the home if need be. Dagster is imported only then, or for a storage other than ours."""
    home = project.dagster_home
    copy = home / _CURSOR_FILE
    if was_whole and our_sqlite(home) is None and copy.is_file():
        cursor = Cursor.parse(copy.read_bytes())
        is_same = (cursor.files, cursor.context, cursor.unsettled) == (
            sqlite_files(home),
            context_of(project),
            [],
        )
        if is_same and changed_since(project.store.manifest, cursor).is_empty:
            return
    home.mkdir(parents=True, exist_ok=True)
    with home_lock(home), ExitStack() as stack:
        database = our_sqlite(home)
        if database is None:
            from pip_assets.defs.internals.instance import database_of, open_instance

            database = database_of(stack.enter_context(open_instance(home)))
        recorder = Recorder(project, database, "pip_assets_run")
        recorder.record(state=state, was_whole=was_whole)
    copy.write_text(replace(recorder.cursor, files=sqlite_files(home)).text(), encoding="utf-8")
