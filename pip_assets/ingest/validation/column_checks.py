"""Checks of single columns: nulls, ranges, patterns and types. Findings count rows and quote none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.config.dataset import Dataset, locate
from pip_assets.config.dataset_parts import ColumnRule
from pip_assets.formats.deliveries.column_types import as_type
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.crosswalk import out_of_bounds
from pip_assets.ingest.dictionary import Dictionary, Field
from pip_assets.ingest.harmonise import Harmonised
from pip_assets.ingest.validation.verdicts import verdict
from pip_assets.model.findings import Finding, Severity

AMOUNTS = ("welfare", "weight")


@dataclass(frozen=True)
class _Subject:
    key: str
    name: str  # As the provider would know it.
    values: pa.Array
    field: Field | None
    rule: ColumnRule

    def rows(self, count: int) -> str:
        return f"{count:,} of {len(self.values):,} rows"


def check_columns(
    dataset: Dataset, result: Harmonised, dictionary: Dictionary, max_missing_share: float
) -> Iterator[Finding]:
    """Standard fields are checked as they come out, and other columns as they were delivered."""
    files = {file: delivery.table.column_names for file, delivery in result.deliveries.items()}
    sources = _sources(dataset)
    delivered = {name: locate(name, files) for name in dataset.column_rules if name not in dataset.columns}
    for name in result.table.column_names:
        if name in sources:
            rule = None if delivered.get(name) else dataset.column_rules.get(name)
            known_as = name if sources[name].lower() in ("", name) else f"{name} (from {sources[name]})"
            values = result.table[name].combine_chunks()
            subject = _Subject(
                name, known_as, values, dictionary[name], rule or ColumnRule.model_validate({})
            )
            yield from _check(subject, max_missing_share)
    for name, found in delivered.items():
        if found:
            yield from _check_delivered(name, found, dataset, result)
        elif name not in result.table.column_names:
            message = f"column_rules names {name}, which is neither a delivered column nor a field in use."
            yield Finding("error", "rule_without_column", f"{message} Correct the name.", key=name)


def _sources(dataset: Dataset) -> dict[str, str]:
    own = {"welfare": dataset.welfare.column, "weight": dataset.weight.column if dataset.weight else ""}
    return (
        own
        | {"hsize": dataset.household_size or ""}
        | {n: each.source for n, each in dataset.columns.items()}
    )


def _check_delivered(
    key: str, found: tuple[str, str], dataset: Dataset, result: Harmonised
) -> Iterator[Finding]:
    rule = dataset.column_rules[key]
    delivery, column = result.deliveries[found[0]], found[1]
    name, values = f"{column} in {delivery.name}", delivery.table[column].combine_chunks()
    if rule.min is not None or rule.max is not None:
        try:
            values = as_type(values, "number", delivery.parser, name)
        except DeliveryError as error:
            yield Finding("error", "wrong_type", str(error), key=f"{found[0]}.{key}")
            return
    if dataset.rules.drop_out_of_bounds:
        values = pc.if_else(out_of_bounds(values, None, rule), None, values)
    # A delivered column may share its name with the field that is made from it.
    key = f"{found[0]}.{key}" if key in ("hsize", *AMOUNTS) else key
    yield from _check(_Subject(key, name, values, None, rule), 1)


def _check(subject: _Subject, max_missing_share: float) -> Iterator[Finding]:
    yield _nulls(subject, max_missing_share)
    yield from _bounds(subject)
    if subject.rule.pattern is not None:
        count = _mismatches(subject.values, subject.rule.pattern)
        message = f"{subject.name} does not match {subject.rule.pattern} in {subject.rows(count)}."
        yield verdict("pattern", subject.key, f"{subject.name} matches its pattern", count, message)
    if subject.field and subject.field.type != "id":
        yield _type(subject, subject.field)


def _nulls(subject: _Subject, max_missing_share: float) -> Finding:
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
    return verdict(code, subject.key, f"{subject.name} is filled in", count, f"{message}.", severity)


def _bounds(subject: _Subject) -> Iterator[Finding]:
    field, rule = subject.field, subject.rule
    low = rule.min if rule.min is not None or not field else field.min
    high = rule.max if rule.max is not None or not field else field.max
    allowed = rule.allowed or (list(field.codes) if field else [])
    if field and field.is_numeric:
        lacking = [] if allowed else [name for name, bound in (("min", low), ("max", high)) if bound is None]
        message = f"{subject.name} has no {' or '.join(lacking)}, so impossible values would pass."
        description = f"{subject.name} has declared bounds"
        found = verdict("undeclared_bound", subject.key, description, len(lacking), message, "warning")
        yield Finding(found.severity, found.code, found.message, description, key=found.key)
    if allowed or low is not None or high is not None:
        outside = out_of_bounds(subject.values, field, rule)
        if pa.types.is_floating(subject.values.type):
            outside = pc.or_(outside, pc.is_inf(subject.values).fill_null(False))
        count = pc.sum(outside).as_py() or 0
        possible = _possible(low, high, allowed)
        # A loss is a possible income, though cleaning cannot use it.
        is_loss = subject.key == "welfare" and rule.min is rule.max is None
        yield verdict(
            "negative_welfare" if is_loss else "out_of_bounds",
            subject.key,
            f"{subject.name} is {possible}",
            count,
            f"{subject.name} should be {possible}, and is not in {subject.rows(count)}.",
            "warning" if is_loss else "error",
        )


def _possible(low: float | None, high: float | None, allowed: list[int | float | str]) -> str:
    bounds = (("at least", low), ("at most", high))
    parts = [
        f"{words} {bound:,.15g}" for words, bound in bounds if bound is not None and abs(bound) < float("inf")
    ]
    listed = ", ".join(map(str, allowed[:20])) + ", ..." * (len(allowed) > 20)
    return " and ".join([f"one of {listed}", *parts] if allowed else parts) or "finite"


def _type(subject: _Subject, field: Field) -> Finding:
    values, count = subject.values, 0
    if field.type in ("integer", "code") and pa.types.is_floating(values.type):
        count = pc.sum(pc.not_equal(pc.floor(values), values)).as_py() or 0
    elif field.type == "date":
        count = _mismatches(values, r"\d{4}-\d\d-\d\d([T ].*)?")
    expected = {"integer": "whole numbers", "code": "whole numbers", "number": "numbers", "date": "dates"}
    kind = expected.get(field.type, "text")
    message = f"{subject.name} should hold {kind}, and does not in {subject.rows(count)}."
    return verdict("wrong_type", subject.key, f"{subject.name} holds {kind}", count, message)


def _mismatches(values: pa.Array, pattern: str) -> int:
    texts = values.drop_null().cast(pa.string())
    try:
        matches = pc.match_substring_regex(texts, rf"\A(?:{pattern})\z")  # In linear time.
        doubtful = texts.filter(pc.invert(matches))
        # Arrow's \w and \d know ASCII only.
        certain = pc.sum(pc.string_is_ascii(doubtful)).as_py() or 0
        doubtful = doubtful.filter(pc.invert(pc.string_is_ascii(doubtful)))
    except pa.ArrowInvalid:  # Such as a look-ahead, which only Python has.
        certain, doubtful = 0, texts
    counts = doubtful.value_counts().to_pylist()
    return int(certain + sum(each["counts"] for each in counts if not re.fullmatch(pattern, each["values"])))
