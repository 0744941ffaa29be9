"""The field dictionary: the standard fields, a workspace's additions, and one dataset's staged ones.

Additions are rows of `registry/dictionary.csv`. A dataset stages its own under `fields:` in its file,
and other datasets do not see them until `share_staged_fields` copies them over.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pip_assets.config.dataset import Dataset, load_dataset
from pip_assets.config.dataset_parts import NewField
from pip_assets.formats.sheets import normal_name
from pip_assets.ingest.dictionary_rows import FIELD_ROWS, read_fields, row_of
from pip_assets.ingest.fields import STANDARD_FIELDS, Field
from pip_assets.ingest.locking import editing_registries
from pip_assets.ingest.places import REGISTRY, dataset_path
from pip_assets.model.errors import ConfigError

__all__ = ["Dictionary", "Field", "load_dictionary", "share_staged_fields", "shared_path"]


class Dictionary(Mapping[str, Field]):
    """Fields by their standard name."""

    def __init__(self, fields: Iterable[Field] = STANDARD_FIELDS) -> None:
        self._fields = {field.name: field for field in fields}
        self._spellings = {
            normal_name(word): field for field in self._fields.values() for word in field.synonyms
        }
        self._spellings |= {normal_name(name): field for name, field in self._fields.items()}

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def match(self, column: str) -> Field | None:
        """The field that a provider's column is named after, in any letter case. A name beats a synonym."""
        return self._spellings.get(normal_name(column.replace(".", "_")))


def shared_path(root: Path) -> Path:
    return root / REGISTRY / "dictionary.csv"


def load_dictionary(root: Path, dataset: Dataset | str | None = None) -> Dictionary:
    """The fields that `dataset` may use. Raises `ConfigError` for one that is unreadable or contradicted."""
    if isinstance(dataset, str):
        dataset = load_dataset(root, dataset) if dataset_path(root, dataset).exists() else None
    fields = {field.name: field for field in STANDARD_FIELDS}
    for row, field in read_fields(shared_path(root), fields):
        if not (dataset and row["added_by"] == dataset.dataset_name and field.name in dataset.fields):
            _add(fields, field, f"{shared_path(root)}, row {row.number}")
    for name, new in dataset.fields.items() if dataset else ():
        _add(fields, _staged(name, new), f"`fields` in {dataset and dataset.dataset_name}.yml")
    return Dictionary(fields.values())


def share_staged_fields(root: Path, dataset: Dataset | str) -> list[str]:
    """Once a dataset has `in_release: true`, put its fields in the shared dictionary, and name those.

    Sharing again changes only the rows of fields that this dataset added and has since edited.
    """
    dataset = load_dataset(root, dataset) if isinstance(dataset, str) else dataset
    if not (dataset.in_release and dataset.fields):
        return []
    with editing_registries(root):
        shared, own = load_dictionary(root), load_dictionary(root, dataset)
        staged = [
            _with_synonyms(field, shared.get(field.name))
            for field in own.values()
            if field.origin == "staged"
        ]
        news = [field for field in staged if shared.get(field.name) != replace(field, origin="shared")]
        if news:
            rows = FIELD_ROWS.read(shared_path(root))
            places = {(row["name"].lower(), row["added_by"]): row for row in rows}
            for field in news:
                if (row := places.get((field.name, dataset.dataset_name))) is None:
                    rows.append(row_of(field, dataset.dataset_name))
                else:
                    row.update(row_of(field, dataset.dataset_name))
            FIELD_ROWS.write(shared_path(root), rows)
    return [field.name for field in news]


def _staged(name: str, new: NewField) -> Field:
    codes = {str(code) if new.type == "text" else code: "" for code in new.allowed or ()}
    synonyms = tuple(new.synonyms)
    return Field(name, new.type, new.description, new.unit or "", synonyms, new.min, new.max, codes, "staged")


def _add(fields: dict[str, Field], field: Field, place: str) -> None:
    """A field that is there may gain synonyms. Anything else would change it for other datasets."""
    known = fields.setdefault(field.name, field)
    for part in ("type", "unit", "min", "max", "codes"):
        said, held = (set(each.codes) if part == "codes" else getattr(each, part) for each in (field, known))
        if said not in (None, "", set()) and said != held:
            raise ConfigError(
                f"{place}: {field.name} is already a {known.origin} field, and its {part} differs. Choose "
                "another name, or make the two agree. A dataset sets its own bounds under column_rules.",
                "field_conflict",
            )
    fields[field.name] = _with_synonyms(known, field)


def _with_synonyms(field: Field, other: Field | None) -> Field:
    return replace(field, synonyms=tuple(sorted({*field.synonyms, *(other.synonyms if other else ())})))
