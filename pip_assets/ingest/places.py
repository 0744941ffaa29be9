"""Where the steps of the ingest loop keep their files, within a workspace."""

import re
import unicodedata
from pathlib import Path

DATASETS = "datasets"
DELIVERIES = "deliveries"
PROVIDERS = "providers"
REGISTRY = "registry"

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def dataset_file(root: Path, dataset: str) -> Path:
    return root / DATASETS / f"{dataset}.yml"


def dataset_folder(root: Path, dataset: str) -> Path:
    """Beside the dataset file: its profile, questions, findings and staged fields."""
    return root / DATASETS / dataset


def safe_name(text: str) -> str:
    """Any text as a lower-case name that every system accepts for a file."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = re.sub(r"[^\w-]+", "_", letters.casefold()).strip("_-")[:60] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name
