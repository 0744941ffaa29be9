"""Groups datasets and holdings by provider, and finds the workbook of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pip_assets.ingest.dataset_file.description import dataset_names, read_description
from pip_assets.ingest.paths import PROVIDERS, dataset_path, found_file, safe_name
from pip_assets.ingest.questions.question_file import questions_path
from pip_assets.ingest.registry import Row
from pip_assets.ingest.tracker import waiting_holdings
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import did_you_mean


@dataclass(frozen=True)
class Provider:
    name: str
    folder: Path
    datasets: list[str] = field(default_factory=list)
    holdings: list[Row] = field(default_factory=list)

    @property
    def workbook(self) -> Path:
        return self.folder / f"{self.folder.name}-questions.xlsx"

    @property
    def email(self) -> Path:
        return self.folder / f"{self.folder.name}-email.eml"


def find_providers(root: Path, wanted: str | None = None) -> list[Provider]:
    """All providers, or the one that has the name `wanted` or a dataset of that name."""
    found: dict[str, Provider] = {}

    def provider_of(dataset: str, name: str) -> Provider:
        # Datasets of unknown providers stay apart, or one office could be sent another's questions.
        key = safe_name(name or dataset)
        return found.setdefault(key, Provider(name or dataset, root / PROVIDERS / key))

    for dataset in dataset_names(root):
        if dataset_path(root, dataset).exists() or questions_path(root, dataset).exists():
            provider_of(dataset, read_description(root, dataset).provider).datasets.append(dataset)
    for row in waiting_holdings(root):
        provider_of(row["dataset"], row["provider"]).holdings.append(row)
    if wanted is None:
        return list(found.values())
    names = {safe_name(dataset): each for each in found.values() for dataset in each.datasets} | found
    if safe_name(wanted) not in names:
        raise UsageError(
            f"There is no provider or dataset named {wanted}.{did_you_mean(wanted, names)} "
            "`pip-assets dataset status` lists them."
        )
    return [names[safe_name(wanted)]]


def returned_workbooks(root: Path, named: Sequence[str]) -> list[Path]:
    """The workbook that each name, of a file or a provider, stands for. By default, all that were pushed."""
    if not named:
        return sorted((root / PROVIDERS).glob("*/[!~.]*-questions.xlsx"))  # Excel's lock files start with ~.
    paths = []
    for name in named:
        try:
            paths.append(found_file(root, name))
        except UsageError:
            if re.search(r"[/\\]|\.(xlsx?|csv)$", name):
                raise
            paths.append(found_file(root, find_providers(root, name)[0].workbook))
    return list(dict.fromkeys(paths))
