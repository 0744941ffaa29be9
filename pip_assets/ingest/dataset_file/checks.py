"""Checks a workspace's configuration: its settings, and each dataset file with its field dictionary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.config.dataset import Dataset, check_dataset, dataset_file, dataset_files, read_dataset_file
from pip_assets.config.dataset_checks import OWN_KEYS
from pip_assets.config.document import Document, is_todo
from pip_assets.config.key_checks import by_line, has_errors
from pip_assets.config.loading import DATASETS_FOLDER, check_settings, with_location
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.dictionary import Dictionary, load_dictionary
from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import is_survey_id
from pip_assets.model.wording import did_you_mean


class ConfigCheck(Struct, frozen=True):
    valid: bool  # No finding is an error.
    tier: Literal["config-only", "config+header"]
    tier2_skipped: str | None  # Why a header was not read.
    findings: list[Finding]
    dataset_name: str | None = None  # None if every dataset was checked.
    config_dir: str = ""  # The workspace's folder.


@dataclass
class CheckedDataset:
    """A dataset file, with the findings of the checks that need no delivery."""

    name: str
    document: Document  # Empty when the file cannot be read.
    findings: list[Finding]
    parsed: Dataset | None = None
    dictionary: Dictionary = field(default_factory=Dictionary)

    @property
    def dataset(self) -> Dataset | None:
        return None if has_errors(self.findings) else self.parsed

    @property
    def survey_id(self) -> str | None:
        """The survey id as written, even if the file has other mistakes."""
        text = str(self.document.at("survey_id")).strip()
        return text if is_survey_id(text) else None

    @property
    def errors(self) -> str:
        return "\n".join(with_location(finding) for finding in self.findings if finding.severity == "error")

    def require(self) -> tuple[Dataset, Dictionary]:
        """Raises a `ConfigError` that lists the file's mistakes, if it has any."""
        if self.dataset is None:
            raise ConfigError(self.errors, "bad_dataset_file")
        return self.dataset, self.dictionary


def check_config(root: Path, name: str | None = None) -> ConfigCheck:
    """Checks the settings and every dataset, or the one named. That one raises if it is unreadable."""
    findings = check_settings(root)[1]
    for path in sorted((root / DATASETS_FOLDER).glob("*.y*ml.txt")):  # As Notepad saves it.
        message = f"It is not read. If it describes a dataset, rename it to {path.stem}."
        findings.append(
            Document(f"{DATASETS_FOLDER}/{path.name}", {}).finding("warning", "file_unread", (), message)
        )
    if name is not None:
        read_dataset_file(dataset_file(root, name))
    checked = [each for each in check_datasets(root) if name in (None, each.name)]
    reasons = [] if checked else ["There is no dataset file, and so no delivery to check."]
    for each in checked:
        from pip_assets.config.header_checks import check_against_headers  # Loads the readers.

        of_headers, reason = check_against_headers(root, each.document)
        findings += by_line([*each.findings, *of_headers])
        if reason:
            reasons.append(f"{each.name}: {reason if each.document.values else 'its file cannot be read.'}")
    skipped = "\n".join(reasons) or None
    return ConfigCheck(
        not has_errors(findings),
        "config-only" if skipped else "config+header",
        skipped,
        findings,
        name,
        str(root),
    )


def check_datasets(root: Path) -> list[CheckedDataset]:
    """Checks every dataset file, without opening any delivery."""
    checked = [_checked(root, name, path) for name, path in dataset_files(root).items()]
    _note_shared_ids(checked)
    return checked


def checked_dataset(root: Path, name: str) -> CheckedDataset:
    """Checks one dataset file, also against the others. Raises `ConfigError` if there is no such file."""
    dataset_file(root, name)
    return next(each for each in check_datasets(root) if each.name == name)


def _checked(root: Path, name: str, path: Path) -> CheckedDataset:
    checked = CheckedDataset(name, Document(f"{DATASETS_FOLDER}/{path.name}", {}), [])
    try:
        if path.with_suffix(".yml").exists() and path.with_suffix(".yaml").exists():
            raise ConfigError(
                f"{name}.yml and {name}.yaml describe one dataset. Delete one.", "duplicate_file"
            )
        checked.document = read_dataset_file(path)
        checked.parsed, checked.findings = check_dataset(checked.document)
        checked.dictionary = load_dictionary(root, checked.parsed)
        checked.findings = by_line(
            [*checked.findings, *_against_dictionary(checked.document, checked.dictionary)]
        )
    except ConfigError as error:
        checked.findings.append(checked.document.finding("error", error.error_type, (), str(error)))
    return checked


def _against_dictionary(document: Document, dictionary: Dictionary) -> Iterator[Finding]:
    for name in map(str, document.entries("columns")):
        key = ("columns", name)
        if name in OWN_KEYS or name != name.lower() or is_todo(name):
            continue  # Another check has reported it.
        if name not in dictionary and name not in document.entries("fields"):
            match = dictionary.match(name)
            hint = f" The dictionary calls it {match.name}." if match else did_you_mean(name, dictionary)
            message = f"{name} is not a standard field.{hint} A new field is declared under `fields`."
            yield document.finding("error", "unknown_field", key, message)
        elif name in dictionary and (codes := dictionary[name].codes):
            listed = ", ".join(f"{number} {word}".strip() for number, word in codes.items())
            known = {"true", "false", *map(str, codes), *map(name_key, codes.values())}
            for code, value in document.entries(*key, "values").items():
                if value is not None and name_key(str(value)) not in known and not is_todo(value):
                    message = (
                        f"columns.{name}.values gives {value}, which is not a code of {name} ({listed})."
                    )
                    yield document.finding("error", "unknown_code", (*key, "values", str(code)), message)


def _note_shared_ids(checked: Iterable[CheckedDataset]) -> None:
    by_id = defaultdict(list)
    for each in checked:
        if each.survey_id:
            by_id[each.survey_id.upper()].append(each)
    for sharing in by_id.values():
        for each in sharing if len(sharing) > 1 else ():
            others = ", ".join(other.document.name for other in sharing if other is not each)
            message = f"survey_id is also that of {others}. Give each dataset its own."
            each.findings.append(each.document.finding("error", "duplicate_survey", ("survey_id",), message))
