"""Where Dagster keeps its state for a workspace that names no place for it."""

import hashlib
import os
import re
from pathlib import Path


def default_dagster_home(root: Path) -> Path:
    """A folder of this user's for this workspace, since SQLite is unsafe on a share."""
    from platformdirs import user_state_path

    place = Path(os.path.normcase(os.path.realpath(root)))
    label = re.sub(r"[^A-Za-z0-9]+", "-", place.name)[:20]
    digest = hashlib.sha256(os.fsencode(place)).hexdigest()[:12]
    return user_state_path("pip-assets", appauthor=False) / "dagster" / f"{label}-{digest}".lstrip("-")
