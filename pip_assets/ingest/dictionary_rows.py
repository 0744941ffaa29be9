"""Fields as rows of the shared dictionary's CSV."""

import re
from collections.abc import Iterator, Mapping
from math import inf
from pathlib import Path
from typing import cast, get_args

from pip_assets.formats.numbers import NumberParser
from pip_assets.formats.sheets import text_of
from pip_assets.ingest.fields import Field, FieldType
from pip_assets.ingest.registry import Registry, Row
from pip_assets.model.errors import TableError
from pip_assets.model.wording import did_you_mean

FIELD_ROWS = Registry(
    ("name", "type", "unit", "min", "max", "codes", "synonyms", "description", "added_by"), ("name", "type")
)

_NO_LIMIT = ("unbounded", "inf", "-inf")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")  # What Stata can hold.
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,15})?")


def read_fields(path: Path, known: Mapping[str, Field]) -> Iterator[tuple[Row, Field]]:
    """A row for a field that is `known` needs no type."""
    rows = FIELD_ROWS.read(path)
    parser = NumberParser(lambda: [row[bound] for row in rows for bound in ("min", "max")], None)
    for row in rows:
        name = row["name"].lower()
        kind = row["type"].lower() or (known[name].type if name in known else "")
        try:
            yield row, _field(name, kind, row, parser)
        except ValueError as error:
            raise TableError(f"{path}, row {row.number}: {error}") from None


def row_of(field: Field, added_by: str) -> Row:
    return Row(
        name=field.name,
        type=field.type,
        unit=field.unit,
        min=_bound_text(field.min),
        max=_bound_text(field.max),
        codes="; ".join(f"{code}={label}" if label else str(code) for code, label in field.codes.items()),
        synonyms="; ".join(field.synonyms),
        description=field.description,
        added_by=added_by,
    )


def _field(name: str, kind: str, row: Row, parser: NumberParser) -> Field:
    if not _NAME.fullmatch(name):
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
