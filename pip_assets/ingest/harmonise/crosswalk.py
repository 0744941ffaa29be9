"""Turns one delivered column into one standard field."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset_parts import ColumnRule, Crosswalk
from pip_assets.config.value_types import Code
from pip_assets.formats.deliveries.column_types import nullify, number_in
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import find_column, name_key
from pip_assets.formats.labels import named
from pip_assets.formats.stata.dates import as_dates
from pip_assets.ingest.codebook.matching import standard_code
from pip_assets.ingest.fields import Field
from pip_assets.ingest.harmonise.joins import Column
from pip_assets.ingest.harmonise.stacking import Stack
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding

_UNLISTED = object()
_FILLERS = ("area", "areas", "zone", "zona", "área", "milieu", "sector", "household", "households")


def standardise(column: Column, field: Field, step: Crosswalk) -> tuple[Array, int]:
    """The field's values, and how many delivered values have no standard one."""
    values, unlisted = nullify(column.values, step.missing_values), 0
    labels, format = column.labels, date_format(column)
    words = {word: code for code, word in field.codes.items() if word}
    require_decoded(column)
    if step.values is not None:
        values, unlisted = _translate(column, field, values, step.values, labels)
    elif words and _holds_words(values):
        own = {str(code): code for code in field.codes}
        values, unlisted = _translate(column, field, values, {**words, **own}, {})
    elif words:
        _refuse_contradiction(column, field, values)
    elif field.type == "text" and (labels or format):
        values = named(values, labels, format).cast(pa.string())
    elif field.type == "date" and (dates := as_dates(values, format)) is not None:
        values = dates
    if field.type == "id":
        return values, unlisted
    kind = "number" if field.is_numeric else field.type
    return column.typed(values, kind), unlisted


def date_format(column: Column) -> str:
    """Stata's format of a column of months, quarters or the like. Stacked files must agree on it."""
    parts = column.delivery.parts if isinstance(column.delivery, Stack) else [column.delivery]
    formats = {part.formats.get(find_column(column.name, part.formats) or "", "") for part in parts}
    return formats.pop() if len(formats) == 1 else ""


def require_decoded(column: Column) -> None:
    """Raises for text in the wrong encoding, in which values that differ in an accent would merge."""
    values = column.values
    if pa.types.is_string(values.type) and pc.any(pc.match_substring(values, "\ufffd")).as_py():
        raise DeliveryError(
            f"{column} has text that is not UTF-8. Set `encoding`, such as windows-1252.", "encoding"
        )


def limits(field: Field | None, rule: ColumnRule | None) -> tuple[float | None, float | None, list[Code]]:
    """The lowest, highest and allowed values. Each that the rule states replaces the field's."""
    low, high, allowed = (field.min, field.max, list(field.codes)) if field else (None, None, [])
    if rule is None:
        return low, high, allowed
    return (
        low if rule.min is None else rule.min,
        high if rule.max is None else rule.max,
        rule.allowed or allowed,
    )


def out_of_bounds(values: Array, field: Field | None, rule: ColumnRule | None) -> Array:
    """True for each value outside the `limits`."""
    low, high, allowed = limits(field, rule)
    outside = (
        nullify(values, list(map(str, allowed))).is_valid() if allowed else pa.repeat(False, len(values))
    )
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        numbers = values.cast(pa.float64(), safe=False)
        for bound, beyond in ((low, pc.less), (high, pc.greater)):
            if bound is not None:
                outside = pc.or_(outside, beyond(numbers, float(bound)).fill_null(False))  # type: ignore[call-overload]
    return outside


def ruled_values(column: Column, rule: ColumnRule) -> Array:
    """A delivered column's values, as numbers if the rule has a bound."""
    return column.values if rule.min is rule.max is None else column.as_numbers()


def _holds_words(values: Array) -> bool:
    return bool(pa.types.is_string(values.type) and pc.any(pc.match_substring_regex(values, r"\pL")).as_py())


def _token(code: object) -> object:
    """A code in a form for comparing: equal for 1, 1.0, "01" and true, and in any letter case."""
    text = name_key(str(code))
    if text in ("true", "false"):
        return float(text == "true")
    return number_in(text) if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", text) else text


def _translate(
    column: Column,
    field: Field,
    values: Array,
    listed: Mapping[str, Code | None],
    labels: Mapping[Code, str],
) -> tuple[Array, int]:
    by_token = {_token(code): standard for code, standard in listed.items()}

    def translated(value: Code) -> object:
        spellings = [value, labels[value]] if value in labels else [value]
        if isinstance(value, str) and value in listed:
            return listed[value]
        return next((by_token[token] for token in map(_token, spellings) if token in by_token), _UNLISTED)

    encoded = values.dictionary_encode()
    results = [translated(value) for value in cast("list[Code]", encoded.dictionary.to_pylist())]
    if results and all(result is _UNLISTED for result in results):
        raise DeliveryError(
            f"{column} has no value that columns.{field.name}.values lists. "
            "Give the standard value of each of its codes there.",
            "crosswalk",
        )
    unlisted = pa.array([result is _UNLISTED for result in results], pa.bool_()).take(encoded.indices)
    known: list[Any] = [None if result is _UNLISTED else result for result in results]
    if field.is_numeric:
        words = {"false": 0, "true": 1} | {name_key(word): code for code, word in field.codes.items()}
        known = [words.get(name_key(item), item) if isinstance(item, str) else item for item in known]
    if any(isinstance(item, str) for item in known):
        known = [None if item is None else str(item) for item in known]
    standard = pa.array(known, None if any(item is not None for item in known) else pa.int64())
    return standard.take(encoded.indices), pc.sum(unlisted).as_py() or 0  # type: ignore[type-var]


def _refuse_contradiction(column: Column, field: Field, values: Array) -> None:
    """Raises if the file's labels give a code another meaning than the standard, such as 1 for Rural."""
    present = set(map(_token, values.unique().to_pylist())) & set(map(_token, field.codes))
    standard = set(map(name_key, field.codes.values()))
    for code, label in column.labels.items():
        expected = _meant(field, label)
        is_plain = name_key(label) in standard or _token(code) in present
        if is_plain and expected is not None and _token(expected) != _token(code):
            raise DeliveryError(
                f"{column} labels {code} as {label}, which is {expected} in {field.name}. "
                f"Give each code's standard value under columns.{field.name}.values.",
                "crosswalk",
            )


def _meant(field: Field, label: str) -> Code | None:
    """The standard code that a label means: `2. Rural`, `Urbain` and `Rural area` each have one."""
    by_word = {name_key(word): code for code, word in field.codes.items() if word}
    words = [word for word in re.findall(r"[^\W\d_]+", name_key(label)) if word not in _FILLERS]
    return by_word.get(name_key(label), standard_code(field, " ".join(words)) if words else None)


def against_labels(column: Column, field: Field, step: Crosswalk) -> Iterator[Finding]:
    """Warns where `values` overrules a label. It may be meant, since labels can be wrong too."""
    given = {_token(code): value for code, value in (step.values or {}).items()}
    for code, label in column.labels.items() if any(field.codes.values()) else ():
        value, expected = given.get(_token(code)), _meant(field, label)
        if (
            value is None
            or expected is None
            or _token(expected) in (_token(value), _meant(field, str(value)))
        ):
            continue
        message = (
            f"{column} labels {code} as {label}, which is {expected} in {field.name}, but "
            f"columns.{field.name}.values makes it {value}. Check which is right."
        )
        yield Finding("warning", "labels_overruled", message, key=field.name)
