"""Lists a workspace's datasets, and reads their provider and metadata even from unfinished files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pip_assets.config.dataset import dataset_files
from pip_assets.config.dataset_parts import Metadata
from pip_assets.config.document import Document, is_todo, read_document
from pip_assets.config.editing import set_values
from pip_assets.config.loading import DATASETS_FOLDER
from pip_assets.ingest.codebook.codebook_file import CODEBOOK_FILE, read_codebook
from pip_assets.ingest.paths import dataset_path
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import did_you_mean


class Description(NamedTuple):
    """What a dataset file says about its survey, as text. What it does not say is empty."""

    provider: str
    survey_id: str
    metadata: dict[str, str]


def dataset_names(root: Path) -> list[str]:
    """The datasets that have a dataset file, a codebook or questions."""
    folder = root / DATASETS_FOLDER
    folders = {
        path.parent.name for name in (CODEBOOK_FILE, "questions.csv") for path in folder.glob(f"*/{name}")
    }
    return sorted(folders | dataset_files(root).keys())


def known_dataset(root: Path, typed: str) -> str:
    """The dataset that a person means by a name in any letter case, or by the path of its file."""
    names = dataset_names(root)
    stem = re.sub(r"(?i)^.*[/\\]|\.ya?ml$", "", typed.rstrip("/\\"))
    if found := [name for name in names if name.casefold() == stem.casefold()]:
        return stem if stem in found else found[0]
    raise UsageError(
        f"There is no dataset named {typed}.{did_you_mean(stem, names)} `pip-assets dataset status` lists "
        "them, and `pip-assets dataset explore FILE` starts one.",
        "unknown_dataset",
    )


def open_dataset_file(root: Path, dataset: str) -> Document:
    """The dataset file, unchecked. It is empty if it has not been written yet."""
    path = dataset_path(root, dataset)
    return read_document(path) if path.exists() else Document(path.name, {})


def read_description(root: Path, dataset: str) -> Description:
    document = open_dataset_file(root, dataset)
    provider = _text(document.at("provider"))
    if not provider and (codebook := read_codebook(root, dataset)):
        provider = codebook.provider
    metadata = {name: _text(document.at("metadata", name)) for name in Metadata.model_fields}
    return Description(provider, _text(document.at("survey_id")), metadata)


def write_metadata(root: Path, dataset: str, texts: Mapping[str, str]) -> None:
    values = {name: split_names(text) if name == "creators" else text for name, text in texts.items()}
    set_values(dataset_path(root, dataset), {("metadata", name): value for name, value in values.items()})


def split_names(text: str) -> list[str]:
    """Splits at semicolons and line breaks, but not at commas, which names hold."""
    return [item.strip() for item in re.split(r"[;\n]", text) if item.strip()]


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    return "" if value is None or is_todo(value) else str(value).strip()
