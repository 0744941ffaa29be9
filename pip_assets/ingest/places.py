"""Where the steps of the ingest loop keep their files, within a workspace."""

import re
import unicodedata
from pathlib import Path

from pip_assets.config.loading import DATASETS_FOLDER

DELIVERIES = "deliveries"
PROVIDERS = "providers"
REGISTRY = "registry"

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def dataset_path(root: Path, dataset: str) -> Path:
    """The dataset file, or where it will be."""
    other_spelling = root / DATASETS_FOLDER / f"{dataset}.yaml"
    return other_spelling if other_spelling.exists() else other_spelling.with_suffix(".yml")


def dataset_folder(root: Path, dataset: str) -> Path:
    """Beside the dataset file: its profile, questions and findings."""
    return root / DATASETS_FOLDER / dataset


def safe_name(text: str) -> str:
    """Any text as a lower-case name that every system accepts for a file."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = re.sub(r"[^\w-]+", "_", letters.casefold()).strip("_-")[:60] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name
