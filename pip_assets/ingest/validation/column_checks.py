"""A dataset's column rules as a pandera schema: nulls, ranges, patterns and types."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, isfinite
from pathlib import Path

import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import ColumnRule
from pip_assets.config.loading import load_settings
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dataset_file.checks import checked_dataset
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.fields import Field
from pip_assets.ingest.harmonise.crosswalk import limits, out_of_bounds, ruled_values
from pip_assets.ingest.harmonise.harmonise import Harmonised
from pip_assets.ingest.harmonise.joins import Column
from pip_assets.ingest.harmonise.row_filter import ruled_column
from pip_assets.ingest.validation.findings import check_result
from pip_assets.model.arrays import Array
from pip_assets.model.columns import whole
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.wording import some_of
from pip_assets.quality.validation.schema import Rule, Schema
from pip_assets.stages.numbers import is_numeric, plain, read_numbers

AMOUNTS = ("welfare", "weight")
_NO_RULE = ColumnRule.model_validate({})


@dataclass(frozen=True)
class _CheckedColumn:
    key: str
    name: str  # As the provider would know it.
    field: Field | None
    rule: ColumnRule

    def in_schema(self, max_missing_share: float) -> pandera.Column:
        rules = [_nulls(self, max_missing_share), *_bounds(self), *_pattern(self), *_type(self)]
        return pandera.Column(
            checks=list(rules), title=self.name, nullable=True, required=self.key in AMOUNTS
        )


def dataset_schema(workspace: str | os.PathLike[str], name: str) -> Schema:
    """The pandera schema of a dataset's standard fields, and of the other columns in its `column_rules`."""
    root = Path(workspace)
    share = load_settings(root)[0].validation.max_missing_share
    dataset, dictionary = checked_dataset(root, name).require()
    fields = (
        _field(each, dataset, dictionary, dataset.column_rules.get(each, _NO_RULE))
        for each in dataset.sources
    )
    columns = {each.key: each.in_schema(share) for each in fields}
    for key, rule in dataset.column_rules.items():
        columns.setdefault(key, _CheckedColumn(key, key, None, rule).in_schema(1))
    return Schema(columns, name=f"The dataset {dataset.dataset_name}")


def check_columns(
    dataset: Dataset, result: Harmonised, dictionary: Dictionary, max_missing_share: float
) -> Iterator[Finding]:
    """Standard fields are checked as they come out, and other columns as they were delivered."""
    delivered = {name: ruled_column(dataset, result.deliveries, name) for name in dataset.column_rules}
    own = {name: rule for name, rule in dataset.column_rules.items() if not delivered[name]}
    fields = {
        name: _field(name, dataset, dictionary, own.get(name, _NO_RULE)).in_schema(max_missing_share)
        for name in result.table.column_names
        if name in dataset.sources
    }
    yield from Schema(fields).findings(result.table)
    for name, column in delivered.items():
        if column:
            yield from _check_delivered(name, column, dataset)
        elif name not in result.table.column_names:
            message = f"column_rules names {name}, which is neither a delivered column nor a field in use."
            yield Finding("error", "rule_without_column", f"{message} Correct the name.", key=name)


def _field(name: str, dataset: Dataset, dictionary: Dictionary, rule: ColumnRule) -> _CheckedColumn:
    source = dataset.sources[name]
    known_as = name if source.lower() in ("", name) else f"{name} (from {source})"
    return _CheckedColumn(name, known_as, dictionary[name], rule)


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
    yield from Schema({key: _CheckedColumn(key, name, None, rule).in_schema(1)}).findings(
        pa.table({key: values})
    )


def _rule(code: str, summary: str, judge: Callable[[Array], Finding]) -> Rule:
    return Rule(code, summary, lambda table, name: [judge(whole(table[name]))])


def _rows(count: int, values: Array) -> str:
    return f"{count:,} of {len(values):,} rows"


def _nulls(subject: _CheckedColumn, max_missing_share: float) -> Rule:
    is_amount, stated = subject.key in AMOUNTS, subject.rule.max_missing
    is_needed = subject.field is not None and (is_amount or subject.field.type == "id")
    limit = max_missing_share if stated is None and is_amount else stated
    code = "missing_amounts" if is_amount else "missing_values"

    def judge(values: Array) -> Finding:
        count, rows = values.null_count, len(values)
        severity: Severity = "warning" if stated is None and (is_needed or count == rows) else "note"
        message = f"{subject.name} is missing in {_rows(count, values)}"
        if limit is not None and count and count / rows > limit:
            severity, message = "error", f"{message}, and the limit is {limit * 100:g}%"
        return check_result(code, subject.key, f"{subject.name} is filled in", count, f"{message}.", severity)

    summary = (
        "should be filled in" if limit is None else f"must be missing in at most {limit * 100:g}% of the rows"
    )
    return _rule(code, summary, judge)


def _bounds(subject: _CheckedColumn) -> Iterator[Rule]:
    field, rule = subject.field, subject.rule
    low, high, allowed = limits(field, rule)
    holds_numbers = field.is_numeric if field else (low, high) != (None, None)
    if field and field.is_numeric:
        lacking = [] if allowed else [name for name, bound in (("min", low), ("max", high)) if bound is None]
        message = f"{subject.name} has no {' or '.join(lacking)}, so impossible values would pass."
        description = f"{subject.name} has declared bounds"
        found = check_result("undeclared_bound", subject.key, description, len(lacking), message, "warning")
        declared = Finding(found.severity, found.code, found.message, description, key=found.key)
        yield _rule("undeclared_bound", "should have declared bounds", lambda _: declared)
    # A loss is a possible income, and `welfare.negative` says what becomes of it.
    if subject.key == "welfare" and rule.min is None:
        low, high, field = None, inf if high is None else high, None
    possible = _possible(low, high, allowed)

    def judge(values: Array) -> Finding:
        count = 0
        if holds_numbers and not is_numeric(values):  # A user's DataFrame may hold them as text.
            numbers, count = read_numbers(plain(values))
            values = pa.array(numbers, from_pandas=True)
        outside = out_of_bounds(values, field, rule)
        if pa.types.is_floating(values.type):
            outside = pc.or_(outside, pc.is_inf(values).fill_null(False))  # type: ignore[arg-type]
        count += pc.sum(outside).as_py() or 0
        message = f"{subject.name} should be {possible}, and is not in {_rows(count, values)}."
        return check_result("out_of_bounds", subject.key, f"{subject.name} is {possible}", count, message)

    if allowed or low is not None or high is not None:
        yield _rule("out_of_bounds", f"must be {possible}", judge)


def _possible(low: float | None, high: float | None, allowed: list[int | float | str]) -> str:
    bounds = (("at least", low), ("at most", high))
    parts = [f"{words} {bound:,.15g}" for words, bound in bounds if bound is not None and isfinite(bound)]
    return " and ".join([f"one of {some_of(allowed, 20)}", *parts] if allowed else parts) or "finite"


def _pattern(subject: _CheckedColumn) -> Iterator[Rule]:
    def judge(values: Array) -> Finding:
        count = _mismatches(values, str(pattern))
        message = f"{subject.name} does not match {pattern} in {_rows(count, values)}."
        return check_result("pattern", subject.key, f"{subject.name} matches its pattern", count, message)

    if (pattern := subject.rule.pattern) is not None:
        yield _rule("pattern", f"must match {pattern}", judge)


def _type(subject: _CheckedColumn) -> Iterator[Rule]:
    if (field := subject.field) is None or field.type == "id":
        return
    expected = {"integer": "whole numbers", "code": "whole numbers", "number": "numbers", "date": "dates"}
    kind = expected.get(field.type, "text")

    def judge(values: Array) -> Finding:
        count = 0
        if field.is_numeric and pa.types.is_string(values.type):
            count = len(values) - values.null_count
        elif field.type in ("integer", "code") and pa.types.is_floating(values.type):
            count = pc.sum(pc.not_equal(pc.floor(values), values)).as_py() or 0  # type: ignore[type-var]
        elif field.type == "date":
            count = _mismatches(values, r"\d{4}-\d\d-\d\d([T ].*)?")
        message = f"{subject.name} should hold {kind}, and does not in {_rows(count, values)}."
        return check_result("wrong_type", subject.key, f"{subject.name} holds {kind}", count, message)

    yield _rule("wrong_type", f"must hold {kind}", judge)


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
