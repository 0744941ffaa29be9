"""The folder in which Dagster keeps its state for a workspace."""

import re
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml

from pip_assets.defs.catch_up import home_lock
from pip_assets.formats.atomic import rename
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import ConfigError, StoreError

_SETTINGS_FILE = "dagster.yaml"
_DEFAULT_EVENTS_FILE = "history/runs/index.db"


def open_instance(home: Path) -> dg.DagsterInstance:
    """Creates the home if need be."""
    # Dagster puts the path into a URL as it is, and would open a database somewhere else.
    if found := re.search(r"\?|%[0-9A-Fa-f]{2}", str(home)):
        raise ConfigError(
            f"Dagster cannot keep its state in {home}, because the path has {found[0]!r} in it. Name another "
            "folder with `dagster_home` in pip-assets.yml, or with DAGSTER_HOME."
        )
    home.mkdir(parents=True, exist_ok=True)
    _write_settings(home)
    return dg.DagsterInstance.from_config(str(home))


def set_history_aside(home: Path) -> Path | None:
    """Nothing is deleted. Sensors keep their settings, which are in another folder."""
    history = home / "history"
    if not history.is_dir():
        return None
    with home_lock(home):
        aside = history.with_name(f"history-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        try:
            rename(history, aside, overwrite=False)
            return aside
        except OSError as error:
            raise StoreError(f"Cannot move {history}: {why(error)}. Stop `pip-assets ui` first.") from error


def _write_settings(home: Path) -> None:
    """Writes ours, unless the home has settings that someone has changed."""
    path, text = home / _SETTINGS_FILE, files("pip_assets.defs").joinpath(_SETTINGS_FILE).read_text("utf-8")
    ours = yaml.safe_load(text)
    if path.exists():  # Only our own file from before it had `python_logs` is replaced.
        if yaml.safe_load(path.read_text("utf-8")) != {k: v for k, v in ours.items() if k != "python_logs"}:
            return
    elif (home / _DEFAULT_EVENTS_FILE).exists():  # Dagster has used it without settings. Keep that history.
        text = yaml.safe_dump({key: value for key, value in ours.items() if key != "instance_class"})
    path.write_text(text, encoding="utf-8")
