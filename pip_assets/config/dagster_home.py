"""Where Dagster keeps its state for a workspace that names no place for it."""

import hashlib
import os
import re
from pathlib import Path

_IN_THE_WORKSPACE = ".pip-assets/dagster"
_WRITTEN_BY_A_RUN = ("pip-assets.lock", "history", "history/runs.db")


def default_dagster_home(root: Path) -> Path:
    """A folder of this user's for this workspace, since SQLite is unsafe on a share.

    A home in the workspace, where earlier versions made it, stays in use for those who can write to it.
    """
    earlier = root / _IN_THE_WORKSPACE
    parts = (earlier / name for name in _WRITTEN_BY_A_RUN)
    if _is_usable(earlier) and all(_is_usable(part) for part in parts if os.path.lexists(part)):
        return earlier
    from platformdirs import user_state_path

    place = Path(os.path.normcase(os.path.realpath(root)))
    label = re.sub(r"[^A-Za-z0-9]+", "-", place.name)[:20]
    digest = hashlib.sha256(os.fsencode(place)).hexdigest()[:12]
    return user_state_path("pip-assets", appauthor=False) / "dagster" / f"{label}-{digest}".lstrip("-")


def _is_usable(path: Path) -> bool:
    return os.access(path, os.R_OK | os.W_OK)
