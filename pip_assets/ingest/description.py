"""Which datasets a workspace has, and what describes each, even while its file is full of TODOs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pip_assets.config.dataset import dataset_files
from pip_assets.config.dataset_parts import Metadata
from pip_assets.config.document import read_document
from pip_assets.config.loading import DATASETS_FOLDER
from pip_assets.ingest.places import dataset_path
from pip_assets.ingest.profile.record import PROFILE_FILE, read_profile
from pip_assets.ingest.yaml_text import is_todo, set_values, value_at
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import did_you_mean


@dataclass(frozen=True)
class Description:
    """As text. What is not known is empty."""

    provider: str
    survey_id: str
    metadata: dict[str, str]


def dataset_names(root: Path) -> list[str]:
    """Those with a dataset file, a profile or questions."""
    folder = root / DATASETS_FOLDER
    folders = {
        path.parent.name for name in (PROFILE_FILE, "questions.csv") for path in folder.glob(f"*/{name}")
    }
    return sorted(folders | dataset_files(root).keys())


def known_dataset(root: Path, typed: str) -> str:
    """The dataset's name, from any letter case or the path of its file."""
    names = dataset_names(root)
    stem = re.sub(r"(?i)^.*[/\\]|\.ya?ml$", "", typed.rstrip("/\\"))
    if found := next(
        (name for name in (stem, *names) if name in names and name.casefold() == stem.casefold()), ""
    ):
        return found
    raise UsageError(
        f"There is no dataset named {typed}.{did_you_mean(stem, names)} `pip-assets dataset status` lists "
        "them, and `pip-assets dataset explore FILE` starts one.",
        "unknown_dataset",
    )


def read_description(root: Path, dataset: str) -> Description:
    path = dataset_path(root, dataset)
    values = read_document(path).values if path.exists() else {}
    provider = _text(values.get("provider"))
    if not provider and (profile := read_profile(root, dataset)):
        provider = profile.provider
    metadata = {name: _text(value_at(values, ("metadata", name))) for name in Metadata.model_fields}
    return Description(provider, _text(values.get("survey_id")), metadata)


def write_metadata(root: Path, dataset: str, texts: Mapping[str, str]) -> None:
    values = {name: listed(text) if name == "creators" else text for name, text in texts.items()}
    set_values(dataset_path(root, dataset), {("metadata", name): value for name, value in values.items()})


def listed(text: str) -> list[str]:
    """Not split at commas, which names hold."""
    return [item.strip() for item in re.split(r"[;\n]", text) if item.strip()]


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    return "" if value is None or is_todo(value) else str(value).strip()
