"""Describes one delivered column."""

from collections.abc import Mapping
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.value_types import Code
from pip_assets.disclosure.deliveries import ColumnValues
from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.ingest.codebook.codebook_file import Column, Common, Role
from pip_assets.ingest.codebook.matching import hidden_role, match_field, standard_code
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.fields import Field
from pip_assets.model.arrays import Array

MAX_CATEGORIES = 60
MAX_UNLABELLED_CODES = 12
MAX_CODE = 9999
MAX_SHOWN_LENGTH = 80

_NUMBER_LIKE = r"^[-+]?[\d., ]*\d$"
_USUAL_MISSING_CODES = [
    sign * (10**digits - less) for digits in range(1, 10) for less in (1, 2) for sign in (1, -1)
]


def count_column(name: str, delivery: Delivery, dictionary: Dictionary) -> Column:
    """Describes a column by its type, role and counts, without any of its values."""
    values = delivery.table[name].combine_chunks()
    column = Column(name, "text", "text", values.null_count, pc.count_distinct(values).as_py())
    column.label = delivery.column_labels.get(name) or ""
    if pa.types.is_temporal(values.type):
        column.type = "date"
    elif not pa.types.is_string(values.type):
        column.type = "integer" if pa.types.is_integer(values.type) else "number"
    else:
        numbers = pc.sum(pc.match_substring_regex(values, _NUMBER_LIKE)).as_py() or 0  # type: ignore[type-var]
        filled = len(values) - values.null_count
        column.not_numbers = filled - numbers if numbers > filled / 2 else 0
    found = match_field(name, column.label, dictionary)
    field = found[0] if found and _fits(column, found[0]) else None
    if found and field:
        column.field, column.match = field.name, found[1]
    column.role = _role(column, field, values, bool(delivery.value_labels.get(name)))
    if column.role in ("identifier", "personal"):
        column.not_numbers = 0
    return column


def add_values(column: Column, delivery: Delivery, dictionary: Dictionary, disclosure: ColumnValues) -> None:
    values = delivery.table[column.name].combine_chunks()
    labels = delivery.value_labels.get(column.name, {})
    if column.role == "measure" and column.type != "text":
        column.missing_codes = _missing_codes(values, disclosure)
        codes = pa.array(column.missing_codes).cast(values.type)
        column.quartiles = disclosure.quartiles(pc.if_else(pc.is_in(values, codes), None, values))
    if column.role == "category":
        common = disclosure.common(values)
        column.common = [
            Common(value, rows, labels.get(value, ""))
            for value, rows in common.items()
            if len(str(value)) <= MAX_SHOWN_LENGTH
        ]
        column.rare_rows = len(values) - column.missing - sum(each.rows for each in column.common)
        if column.field and dictionary[column.field].codes:
            column.recode = _recode(column, dictionary[column.field], values, labels)


def _fits(column: Column, field: Field) -> bool:
    """Whether the values suit the field that the name suggests: `area` may be hectares."""
    if field.type == "id":
        return column.type != "date"
    if field.type == "date" or column.type == "date":
        return field.type == "date" and column.type in ("date", "text")
    if field.codes:
        return column.type != "number" and column.distinct <= 2 * len(field.codes) + 2
    return column.type != "text" or not field.is_numeric or column.distinct > 2 or column.not_numbers > 0


def _role(column: Column, field: Field | None, values: Array, labelled: bool) -> Role:
    is_sure = field is not None and column.match != "possible"
    if not column.distinct:
        return "empty"
    if field and field.type == "id" and is_sure:
        return "identifier"
    if not is_sure and (hidden := hidden_role(column.name) or hidden_role("" if field else column.label)):
        return hidden
    if field and field.type == "id":
        return "identifier"
    if column.type == "date":
        return "date"
    is_amount = field is not None and field.is_numeric and not field.codes and field.name != "year"
    if is_amount or column.type == "number":
        return "measure"
    if column.type == "text" and column.distinct == len(values) and _are_codes(values):
        return "identifier"
    if column.type == "text":
        return "category" if column.distinct <= MAX_CATEGORIES and not column.not_numbers else "text"
    if column.distinct > MAX_CATEGORIES and _is_numbering(column, values):
        return "identifier"
    most = MAX_CATEGORIES if labelled or field else MAX_UNLABELLED_CODES
    is_short = pc.max(pc.abs(values)).as_py() <= MAX_CODE
    return "category" if column.distinct <= most and (is_short or labelled) else "measure"


def _are_codes(values: Array) -> bool:
    """Whether every value looks like a code, and not like a name or a remark."""
    return bool(pc.all(pc.match_substring_regex(values, r"^[\w/-]*\d[\w/-]*$")).as_py())


def _is_numbering(column: Column, values: Array) -> bool:
    """Whether the values are serial numbers: none repeats, and they lie close together."""
    if column.distinct < len(values):
        return False
    ends: Any = pc.min_max(values).as_py()
    return ends["max"] - ends["min"] < 2 * len(values) or len(str(ends["min"])) == len(str(ends["max"])) > 6


def _missing_codes(values: Array, disclosure: ColumnValues) -> list[int]:
    is_usual = pc.is_in(values, pa.array(_USUAL_MISSING_CODES).cast(values.type))
    rest: Any = pc.min_max(values.filter(pc.invert(is_usual))).as_py()
    if rest["min"] is None or not pc.any(is_usual).as_py():
        return []
    common = map(int, disclosure.common(pc.if_else(is_usual, values, None)))
    return [code for code in common if code < 0 <= rest["min"] or code > max(1.5 * rest["max"], 90)]


def _recode(
    column: Column, field: Field, values: Array, labels: Mapping[Code, str]
) -> list[tuple[int | str, Code | None]]:
    """The standard code of each value. A rare value is listed only if it or its label is a known word."""
    present = sorted(cast("list[int | str]", values.drop_null().unique().to_pylist()))
    meant = {value: standard_code(field, labels.get(value) or str(value)) for value in present}
    is_standard = column.match == "name" and all(value in field.codes for value in present)
    if is_standard and all(code in (None, value) for value, code in meant.items()):
        # Without labels, or with our own, a standard name is taken at its word.
        is_flag = set(field.codes) == {0, 1}
        if not labels or is_flag or None not in meant.values():
            return [(value, value) for value in present]
    common = {each.value for each in column.common}
    return [(value, code) for value, code in meant.items() if code is not None or value in common]
