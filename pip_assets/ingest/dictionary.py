"""The field dictionary: the standard fields, a workspace's additions, and one dataset's staged ones.

Additions are rows of `registry/dictionary.csv`. A dataset adds its own in `datasets/NAME/fields.csv`,
which other datasets do not see until `share_staged_fields` copies them over.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Literal, cast, get_args

from pip_assets.auxiliary.header import folded
from pip_assets.formats.numerals import Numerals
from pip_assets.ingest.fields import STANDARD_FIELDS, Field, FieldType
from pip_assets.ingest.files import editing_registries
from pip_assets.ingest.places import REGISTRY, dataset_folder
from pip_assets.ingest.registry import Registry, Row
from pip_assets.model.errors import TableError
from pip_assets.model.suggestions import did_you_mean

__all__ = ["Dictionary", "Field", "load_dictionary", "share_staged_fields", "shared_path", "staged_path"]

FIELDS = Registry(
    ("name", "type", "unit", "min", "max", "codes", "synonyms", "description"), ("name", "type")
)
NO_LIMIT = ("unbounded", "inf", "-inf")

_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")  # What Stata can hold.
_CODE = re.compile(r"(-?\d{1,9})\s*(?:[=:]\s*(.*))?")


class Dictionary(Mapping[str, Field]):
    """Fields by their standard name."""

    def __init__(self, fields: Iterable[Field] = STANDARD_FIELDS) -> None:
        self._fields = {field.name: field for field in fields}
        self._spellings = {folded(word): field for field in self._fields.values() for word in field.synonyms}
        self._spellings |= {folded(name): field for name, field in self._fields.items()}

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def match(self, column: str) -> Field | None:
        """The field that a provider's column is named after, in any letter case. A name beats a synonym."""
        return self._spellings.get(folded(column.replace(".", "_")))


def shared_path(root: Path) -> Path:
    return root / REGISTRY / "dictionary.csv"


def staged_path(root: Path, dataset: str) -> Path:
    return dataset_folder(root, dataset) / "fields.csv"


def load_dictionary(root: Path, dataset: str | None = None) -> Dictionary:
    """The fields that `dataset` may use. Raises `TableError` for a row that cannot be understood."""
    fields = {field.name: field for field in STANDARD_FIELDS}
    _add(fields, shared_path(root), "shared")
    if dataset is not None:
        _add(fields, staged_path(root, dataset), "staged")
    return Dictionary(fields.values())


def share_staged_fields(root: Path, dataset: str) -> list[str]:
    """Move a dataset's staged fields to the shared dictionary, and name them. For `in_release: true`."""
    if not FIELDS.read(staged_path(root, dataset)):
        return []
    with editing_registries(root):
        before, after = load_dictionary(root), load_dictionary(root, dataset)
        staged = [row for row in FIELDS.read(staged_path(root, dataset)) if _name(row)]
        new = [Row(row, added_by=dataset) for row in staged if before.get(_name(row)) != after[_name(row)]]
        # In this order, a kill between the two leaves a harmless copy.
        FIELDS.write(shared_path(root), [*FIELDS.read(shared_path(root)), *new])
        FIELDS.write(staged_path(root, dataset), [])
    return [_name(row) for row in new]


def _add(fields: dict[str, Field], path: Path, origin: Literal["shared", "staged"]) -> None:
    rows = FIELDS.read(path)
    numerals = Numerals(lambda: [row[bound] for row in rows for bound in ("min", "max")], None)
    for row in rows:
        try:
            known = fields.get(_name(row))
            fields[_name(row)] = _merged(known, row, numerals) if known else _field(row, numerals, origin)
        except ValueError as error:
            raise TableError(f"{path}, row {row.number}: {error}") from None


def _name(row: Row) -> str:
    return row["name"].lower()


def _field(row: Row, numerals: Numerals, origin: Literal["shared", "staged"]) -> Field:
    if not _NAME.fullmatch(name := _name(row)):
        raise ValueError(f"{name!r} is not a field name. Use up to 32 letters, digits and _, a letter first.")
    if (kind := row["type"].lower()) not in (types := get_args(FieldType)):
        raise ValueError(
            f"the type of {name} should be one of {', '.join(types)}.{did_you_mean(kind, types)}"
        )
    low, high = _bound(row, "min", -inf, numerals), _bound(row, "max", inf, numerals)
    if low is not None and high is not None and low > high:
        raise ValueError(f"the min of {name} is above its max. Correct one of them.")
    synonyms = tuple(word.strip() for word in re.split(r"[;,|\n]", row["synonyms"]) if word.strip())
    kind = cast(FieldType, kind)
    return Field(name, kind, row["description"], row["unit"], synonyms, low, high, _codes(row), origin)


def _merged(known: Field, row: Row, numerals: Numerals) -> Field:
    """A second row for a field may add synonyms. Anything else would change it for other datasets."""
    again = _field(Row(row, type=row["type"] or known.type), numerals, "shared")
    for part in ("type", "unit", "min", "max", "codes"):
        if row[part] and getattr(again, part) != getattr(known, part):
            raise ValueError(
                f"{known.name} is already a {known.origin} field with another {part}. Choose another name, "
                "or leave that cell empty. A dataset sets its own bounds under column_rules."
            )
    return replace(known, synonyms=tuple(dict.fromkeys(known.synonyms + again.synonyms)))


def _bound(row: Row, column: str, no_limit: float, numerals: Numerals) -> float | None:
    if row[column].lower() in NO_LIMIT:
        return no_limit
    try:
        return numerals.read(row[column])
    except ValueError as error:
        raise ValueError(
            f"the {column} {row[column]!r} {error}. Give a plain number or `unbounded`."
        ) from None


def _codes(row: Row) -> dict[int, str]:
    parts = re.split(r"[;|\n]|,(?=\s*-?\d+\s*(?:[=:,]|$))", row["codes"])
    matches = [_CODE.fullmatch(part.strip()) for part in parts if part.strip()]
    if not all(matches):
        raise ValueError(f"the codes of {_name(row)} cannot be read. Write them as `0=no; 1=yes`.")
    return {int(match[1]): match[2] or "" for match in matches if match}
