"""The field dictionary: the standard fields, a workspace's additions, and one dataset's staged ones.

Additions are rows of `registry/dictionary.csv`. A dataset stages its own under `fields:` in its file,
and other datasets do not see them until `share_staged_fields` copies them over.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import cast, get_args

from pip_assets.config.dataset import Dataset
from pip_assets.config.value_types import FIELD_NAME
from pip_assets.formats.numbers import NumberParser
from pip_assets.formats.sheets import normal_name, text_of
from pip_assets.ingest.fields import STANDARD_FIELDS, Field, FieldType
from pip_assets.ingest.paths import REGISTRY
from pip_assets.ingest.registry import Registry, Row, editing_registries
from pip_assets.model.errors import ConfigError, TableError
from pip_assets.model.wording import did_you_mean

_SHARED = Registry(
    ("name", "type", "unit", "min", "max", "codes", "synonyms", "description", "added_by"), ("name", "type")
)

_NO_LIMIT = ("unbounded", "inf", "-inf")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,15})?")


class Dictionary(dict[str, Field]):
    """Fields by their standard name."""

    def __init__(self, fields: Iterable[Field] = STANDARD_FIELDS) -> None:
        super().__init__((field.name, field) for field in fields)
        self._spellings = {normal_name(word): field for field in self.values() for word in field.synonyms}
        self._spellings |= {normal_name(name): field for name, field in self.items()}

    def match(self, column: str) -> Field | None:
        """The field that a provider's column is named after, in any letter case. A name beats a synonym."""
        return self._spellings.get(normal_name(column.replace(".", "_")))


def shared_path(root: Path) -> Path:
    return root / REGISTRY / "dictionary.csv"


def load_dictionary(root: Path, dataset: Dataset | None = None) -> Dictionary:
    """The fields that `dataset` may use. Raises `ConfigError` for one that is unreadable or contradicted."""
    fields = {field.name: field for field in STANDARD_FIELDS}
    rows = _SHARED.read(shared_path(root))
    parser = NumberParser(lambda: [row[bound] for row in rows for bound in ("min", "max")], None)
    for row in rows:
        place = f"{shared_path(root)}, row {row.number}"
        try:
            field = _field_in(row, fields, parser)
        except ValueError as error:
            raise TableError(f"{place}: {error}") from None
        if not (dataset and row["added_by"] == dataset.dataset_name and field.name in dataset.fields):
            _add(fields, field, place)
    for name, new in dataset.fields.items() if dataset else ():
        codes = {str(code) if new.type == "text" else code: "" for code in new.allowed or ()}
        field = Field(
            name, new.type, new.description, new.unit or "", (*new.synonyms,), new.min, new.max, codes
        )
        _add(fields, replace(field, origin="staged"), f"`fields` in {dataset and dataset.dataset_name}.yml")
    return Dictionary(fields.values())


def share_staged_fields(root: Path, dataset: Dataset) -> list[str]:
    """Copies the fields of a dataset with `in_release: true` to the shared dictionary, and names the new.

    Sharing again changes only the rows of fields that this dataset added and has since edited.
    """
    if not (dataset.in_release and dataset.fields):
        return []
    with editing_registries(root):
        shared, own = load_dictionary(root), load_dictionary(root, dataset)
        staged = [_with_synonyms(f, shared.get(f.name, f)) for f in own.values() if f.origin == "staged"]
        if news := [field for field in staged if shared.get(field.name) != replace(field, origin="shared")]:
            rows = _SHARED.read(shared_path(root))
            places = {(row["name"].lower(), row["added_by"]): row for row in rows}
            for field in news:
                if (row := places.get((field.name, dataset.dataset_name))) is None:
                    rows.append(row := Row())
                row.update(_row_of(field), added_by=dataset.dataset_name)
            _SHARED.write(shared_path(root), rows)
    return [field.name for field in news]


def _with_synonyms(field: Field, other: Field) -> Field:
    return replace(field, synonyms=tuple(sorted({*field.synonyms, *other.synonyms})))


def _add(fields: dict[str, Field], field: Field, place: str) -> None:
    """Adds a field. One that is there already may only gain synonyms, since other datasets use it."""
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


def _row_of(field: Field) -> Row:
    return Row(
        name=field.name,
        type=field.type,
        unit=field.unit,
        min=_bound_text(field.min),
        max=_bound_text(field.max),
        codes="; ".join(f"{code}={label}" if label else str(code) for code, label in field.codes.items()),
        synonyms="; ".join(field.synonyms),
        description=field.description,
    )


def _field_in(row: Row, known: Mapping[str, Field], parser: NumberParser) -> Field:
    """Raises ValueError. A row for a field that is `known` needs no type."""
    name = row["name"].lower()
    kind = row["type"].lower() or (known[name].type if name in known else "")
    if not FIELD_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a field name. Use up to 32 letters, digits and _, a letter first.")
    if kind not in (types := get_args(FieldType)):
        raise ValueError(
            f"the type of {name} should be one of {', '.join(types)}.{did_you_mean(kind, types)}"
        )
    low, high = _bound(row, "min", -inf, parser), _bound(row, "max", inf, parser)
    if low is not None and high is not None and low > high:
        raise ValueError(f"the min of {name} is above its max. Correct one of them.")
    synonyms = tuple(word.strip() for word in re.split(r"[;,|\n]", row["synonyms"]) if word.strip())
    codes = _codes(row["codes"], numeric=kind in ("number", "integer", "code"))
    return Field(
        name, cast(FieldType, kind), row["description"], row["unit"], synonyms, low, high, codes, "shared"
    )


def _bound(row: Row, column: str, no_limit: float, parser: NumberParser) -> float | None:
    if row[column].lower() in _NO_LIMIT:
        return no_limit
    try:
        return parser.read(row[column])
    except ValueError as error:
        raise ValueError(
            f"the {column} {row[column]!r} {error}. Give a plain number or `unbounded`."
        ) from None


def _bound_text(bound: float | None) -> str:
    # 1.125 could be read back as a thousand and more, and 1.1250 cannot.
    return "" if bound is None else re.sub(r"\.\d{3}$", r"\g<0>0", text_of(float(bound)))


def _codes(text: str, *, numeric: bool) -> dict[int | float | str, str]:
    codes: dict[int | float | str, str] = {}
    for part in filter(str.strip, re.split(r"[;|\n]|,(?=\s*-?\d+\s*(?:[=:,]|$))", text)):
        code, label = (side.strip() for side in [*re.split("[=:]", part, maxsplit=1), ""][:2])
        if numeric and not _NUMBER.fullmatch(code):
            raise ValueError(f"the codes {text!r} cannot be read. Write them as `0=no; 1=yes`.")
        codes[(float(code) if "." in code else int(code)) if numeric else code] = label
    return codes
