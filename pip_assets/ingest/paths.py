"""The places of a dataset's files within a workspace."""

import os
import re
import unicodedata
from pathlib import Path

from pip_assets.config.loading import DATASETS_FOLDER
from pip_assets.model.errors import UsageError

DELIVERIES = "deliveries"
PROVIDERS = "providers"
REGISTRY = "registry"

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def dataset_path(root: Path, dataset: str) -> Path:
    """The dataset file, or where it will be."""
    other_spelling = root / DATASETS_FOLDER / f"{dataset}.yaml"
    return other_spelling if other_spelling.exists() else other_spelling.with_suffix(".yml")


def dataset_folder(root: Path, dataset: str) -> Path:
    """The folder beside a dataset file that holds its codebook, questions and findings."""
    return root / DATASETS_FOLDER / dataset


def found_file(root: Path, typed: str | os.PathLike[str]) -> Path:
    """Finds a file that a person named: in the workspace first, and then in the current folder."""
    path = Path(typed).expanduser()
    # `isfile` gives False for a name that the system refuses, where pathlib raises.
    if found := next((each for each in (root / path, path) if os.path.isfile(each)), None):  # noqa: PTH113
        return Path(os.path.abspath(found))  # noqa: PTH100  `resolve` would undo a mapped drive.
    raise UsageError(
        f"{typed} is not a file, in {root} or the current folder. Check the path.", "missing_file"
    )


def stored_path(root: Path, path: Path) -> str:
    """A path as files record it: relative if it lies in the workspace, which can then be moved."""
    real = path.parent.resolve() / path.name
    inside = next((each for each in (path, real) if each.is_relative_to(root)), None)
    return (inside.relative_to(root) if inside else path).as_posix()


def safe_name(text: str) -> str:
    """Any text as a lower-case name that every system accepts for a file."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = re.sub(r"[^\w-]+", "_", letters.casefold()).strip("_-")[:60] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name
