"""The checksum of a dataset: a hash each of its delivery and crosswalk, and the readers' versions."""

import hashlib
import json
from pathlib import PurePath
from typing import Any

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_checks import OWN_KEYS
from pip_assets.formats.versions import READER_VERSION
from pip_assets.ingest.dictionary import Dictionary

# Golden tests hold this number: raise it when, and only when, a delivery gives another standard table.
INGEST_VERSION = 2

# Every other key counts, so a new one cannot be forgotten.
_WITHOUT_EFFECT_ON_DATA = {
    *("dataset_name", "survey_id", "provider", "metadata", "in_release", "framework", "cpi"),
    *("expected_columns", "rules", "column_rules", "fields", "poverty_line"),
}


def checksum(dataset: Dataset, dictionary: Dictionary, file_hashes: list[str]) -> str:
    delivery, crosswalk = digest(file_hashes), digest(_crosswalk(dataset, dictionary))
    return f"delivery={delivery} crosswalk={crosswalk} ingest={INGEST_VERSION}.{READER_VERSION}"


def has_crosswalk(recorded_checksum: str, dataset: Dataset, dictionary: Dictionary) -> bool:
    return f" crosswalk={digest(_crosswalk(dataset, dictionary))} " in recorded_checksum


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _crosswalk(dataset: Dataset, dictionary: Dictionary) -> dict[str, Any]:
    parts = dataset.model_dump(exclude_defaults=True, exclude=_WITHOUT_EFFECT_ON_DATA)
    # A file's content counts, and its name only as far as it tells the format.
    for section, (paths, reading) in zip(
        [parts, *parts.get("tables", {}).values()], dataset.files.values(), strict=True
    ):
        section.pop("current_file" if section is parts else "file")
        formats = [reading.read_options().format_of(PurePath(path)) for path in paths]
        section["format"] = formats if len(formats) > 1 else formats[0]
    fields = [dictionary[name] for name in (*OWN_KEYS, *dataset.columns)]
    parts["order"] = list(dataset.tables)
    parts["fields"] = {f.name: [f.type, sorted(map(str, f.codes.items()))] for f in fields}
    if dataset.rules.drop_out_of_bounds:
        parts["bounds"] = {field.name: [field.min, field.max] for field in fields}
        parts["rules"] = {name: [r.min, r.max, r.allowed] for name, r in dataset.column_rules.items()}
    return parts
