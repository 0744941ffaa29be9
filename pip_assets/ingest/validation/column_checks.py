"""Checks of single columns: nulls, ranges, patterns and types. Findings count rows and quote none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, isfinite

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import ColumnRule
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.fields import Field
from pip_assets.ingest.harmonise.crosswalk import limits, out_of_bounds, ruled_values
from pip_assets.ingest.harmonise.harmonise import Harmonised
from pip_assets.ingest.harmonise.joins import Column
from pip_assets.ingest.harmonise.row_filter import ruled_column
from pip_assets.ingest.validation.findings import check_result
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.wording import some_of

AMOUNTS = ("welfare", "weight")
_NO_RULE = ColumnRule.model_validate({})


@dataclass(frozen=True)
class _CheckedColumn:
    key: str
    name: str  # As the provider would know it.
    values: Array
    field: Field | None
    rule: ColumnRule

    def rows(self, count: int) -> str:
        return f"{count:,} of {len(self.values):,} rows"


def check_columns(
    dataset: Dataset, result: Harmonised, dictionary: Dictionary, max_missing_share: float
) -> Iterator[Finding]:
    """Standard fields are checked as they come out, and other columns as they were delivered."""
    delivered = {name: ruled_column(dataset, result.deliveries, name) for name in dataset.column_rules}
    for name in result.table.column_names:
        if (source := dataset.sources.get(name)) is not None:
            rule = _NO_RULE if delivered.get(name) else dataset.column_rules.get(name, _NO_RULE)
            known_as = name if source.lower() in ("", name) else f"{name} (from {source})"
            values = result.table[name].combine_chunks()
            yield from _check(
                _CheckedColumn(name, known_as, values, dictionary[name], rule), max_missing_share
            )
    for name, column in delivered.items():
        if column:
            yield from _check_delivered(name, column, dataset)
        elif name not in result.table.column_names:
            message = f"column_rules names {name}, which is neither a delivered column nor a field in use."
            yield Finding("error", "rule_without_column", f"{message} Correct the name.", key=name)


def _check_delivered(key: str, column: Column, dataset: Dataset) -> Iterator[Finding]:
    rule, name = dataset.column_rules[key], f"{column.name} in {column.delivery.name}"
    try:
        values = ruled_values(column, rule)
    except DeliveryError as error:
        yield Finding(
            "error", "wrong_type", str(error).replace(str(column), name), key=f"{column.file}.{key}"
        )
        return
    if dataset.rules.drop_out_of_bounds:
        values = pc.if_else(out_of_bounds(values, None, rule), None, values)
    # A delivered column may share its name with the field that is made from it.
    key = f"{column.file}.{key}" if key in ("hsize", *AMOUNTS) else key
    yield from _check(_CheckedColumn(key, name, values, None, rule), 1)


def _check(subject: _CheckedColumn, max_missing_share: float) -> Iterator[Finding]:
    yield _nulls(subject, max_missing_share)
    yield from _bounds(subject)
    if subject.rule.pattern is not None:
        count = _mismatches(subject.values, subject.rule.pattern)
        message = f"{subject.name} does not match {subject.rule.pattern} in {subject.rows(count)}."
        yield check_result("pattern", subject.key, f"{subject.name} matches its pattern", count, message)
    if subject.field and subject.field.type != "id":
        yield _type(subject, subject.field)


def _nulls(subject: _CheckedColumn, max_missing_share: float) -> Finding:
    count, rows = subject.values.null_count, len(subject.values)
    is_needed = subject.field is not None and (subject.key in AMOUNTS or subject.field.type == "id")
    limit = subject.rule.max_missing
    severity: Severity = "warning" if limit is None and (is_needed or count == rows) else "note"
    if limit is None and subject.key in AMOUNTS:
        limit = max_missing_share
    message = f"{subject.name} is missing in {subject.rows(count)}"
    if limit is not None and count / rows > limit:
        severity, message = "error", f"{message}, and the limit is {limit * 100:g}%"
    code = "missing_amounts" if subject.key in AMOUNTS else "missing_values"
    return check_result(code, subject.key, f"{subject.name} is filled in", count, f"{message}.", severity)


def _bounds(subject: _CheckedColumn) -> Iterator[Finding]:
    field, rule = subject.field, subject.rule
    low, high, allowed = limits(field, rule)
    if field and field.is_numeric:
        lacking = [] if allowed else [name for name, bound in (("min", low), ("max", high)) if bound is None]
        message = f"{subject.name} has no {' or '.join(lacking)}, so impossible values would pass."
        description = f"{subject.name} has declared bounds"
        found = check_result("undeclared_bound", subject.key, description, len(lacking), message, "warning")
        yield Finding(found.severity, found.code, found.message, description, key=found.key)
    if subject.key == "welfare" and rule.min is None:
        low, high, field = (
            None,
            inf if high is None else high,
            None,
        )  # A loss is a possible income, and `welfare.negative` says what becomes of it.
    if allowed or low is not None or high is not None:
        outside = out_of_bounds(subject.values, field, rule)
        if pa.types.is_floating(subject.values.type):
            outside = pc.or_(outside, pc.is_inf(subject.values).fill_null(False))  # type: ignore[arg-type]
        count = pc.sum(outside).as_py() or 0
        possible = _possible(low, high, allowed)
        message = f"{subject.name} should be {possible}, and is not in {subject.rows(count)}."
        yield check_result("out_of_bounds", subject.key, f"{subject.name} is {possible}", count, message)


def _possible(low: float | None, high: float | None, allowed: list[int | float | str]) -> str:
    bounds = (("at least", low), ("at most", high))
    parts = [f"{words} {bound:,.15g}" for words, bound in bounds if bound is not None and isfinite(bound)]
    return " and ".join([f"one of {some_of(allowed, 20)}", *parts] if allowed else parts) or "finite"


def _type(subject: _CheckedColumn, field: Field) -> Finding:
    values, count = subject.values, 0
    if field.type in ("integer", "code") and pa.types.is_floating(values.type):
        count = pc.sum(pc.not_equal(pc.floor(values), values)).as_py() or 0  # type: ignore[type-var]
    elif field.type == "date":
        count = _mismatches(values, r"\d{4}-\d\d-\d\d([T ].*)?")
    expected = {"integer": "whole numbers", "code": "whole numbers", "number": "numbers", "date": "dates"}
    kind = expected.get(field.type, "text")
    message = f"{subject.name} should hold {kind}, and does not in {subject.rows(count)}."
    return check_result("wrong_type", subject.key, f"{subject.name} holds {kind}", count, message)


def _mismatches(values: Array, pattern: str) -> int:
    texts = values.drop_null().cast(pa.string())
    try:
        matches = pc.match_substring_regex(texts, rf"\A(?:{pattern})\z")  # In linear time.
        doubtful = texts.filter(pc.invert(matches))
        # Arrow's \w and \d know ASCII only.
        certain = pc.sum(pc.string_is_ascii(doubtful)).as_py() or 0  # type: ignore[type-var]
        doubtful = doubtful.filter(pc.invert(pc.string_is_ascii(doubtful)))
    except pa.ArrowInvalid:  # Such as a look-ahead, which only Python has.
        certain, doubtful = 0, texts
    counts = doubtful.value_counts().to_pylist()  # type: ignore[attr-defined]
    return int(certain + sum(each["counts"] for each in counts if not re.fullmatch(pattern, each["values"])))
