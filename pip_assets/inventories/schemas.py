"""pandera schemas of tables whose columns have fixed types: the inventories, the figures and a release's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors

from pip_assets.inventories.fields import ACQUISITION, TABLES, Field, Fields, key_of, types_of
from pip_assets.inventories.tables import arrow_schema
from pip_assets.inventories.world_fields import LINEUP, TOTALS
from pip_assets.model.columns import Columns
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.quality.validation.schema import Rule, Schema


def table_schema(name: str) -> Schema:
    """The pandera schema of an inventory, the validation report, `estimates`, `lineup` or `totals`."""
    # `surveys` has no one type: it holds JSON in a file, and lists in a DataFrame.
    lineup = tuple(field for field in LINEUP if field.name != "surveys")
    tables = {**TABLES, "lineup": lineup, "totals": TOTALS}
    if name not in tables:
        raise UsageError(f"There is no table {name}. Choose one of {', '.join(tables)}.")
    return pandera_schema(tables[name], name)


# For our own checks. A user gets a new schema each time, and so may change it.
shared_schema = cache(table_schema)


def pandera_schema(fields: Fields, name: str = "The table") -> Schema:
    """It allows further columns, such as those of a source's catalog."""
    types = arrow_schema(types_of(fields))
    columns = {f.name: typed_column(types.field(f.name).type, list(_rules(f)), f.description) for f in fields}
    may_be_blank = [field.name for field in fields if field.nullable]
    rules = [unique_key("unique_keys", key, may_be_blank)] if (key := key_of(fields)) else []
    if fields == ACQUISITION:
        rules.append(Rule("one_checksum_per_file", "must have one checksum for each file", _one_checksum))
    return typed_schema(name, columns, rules)


def typed_column(kind: pa.DataType, rules: list[Rule], description: str | None = None) -> pandera.Column:
    # Blanks are left to a rule, since `nullable=False` would keep a copy of each failing row.
    return pandera.Column(pd.ArrowDtype(kind), list(rules), nullable=True, description=description)


def typed_schema(name: str, columns: Mapping[str, Any], rules: list[Rule], strict: bool = False) -> Schema:
    def with_arrow_types(frame: pd.DataFrame) -> pd.DataFrame:
        """NumPy has no type for text, or for integers with blanks. `coerce` would accept 1 as text."""
        for each in (each for each in columns if list(frame.columns).count(each) == 1):
            if not isinstance(frame[each].dtype, pd.ArrowDtype):
                with suppress(pa.ArrowException, OverflowError):  # It is then reported as of the wrong type.
                    values = pa.array(frame[each], columns[each].dtype.type.pyarrow_dtype)
                    frame[each] = pd.arrays.ArrowExtensionArray(values)
        return frame

    return Schema(dict(columns), list(rules), pandera.Parser(with_arrow_types), name=name, strict=strict)


def breaches(schema: Schema, table: pa.Table) -> list[Finding]:
    """The errors. `code` is `schema` for a column's presence, type and values, or else a rule's name."""
    if repeated := {name for name in table.column_names if table.column_names.count(name) > 1}:
        codes = ["schema", *(str(rule.name) for rule in schema.checks)]
        return [Finding("error", code, f"the column {min(repeated)} is there twice") for code in codes]
    frame = table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    try:
        # pandera's environment variables must not be able to switch off a check that blocks a release.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(frame, lazy=True, inplace=True)
    except SchemaErrors as errors:
        return [finding for error in errors.schema_errors for finding in _findings(error, table)]
    return []


def schema_problems(table: pa.Table, fields: Fields) -> Iterator[str]:
    """A phrase for each way in which a table breaks the schema of these fields."""
    return iter(dict.fromkeys(finding.message for finding in breaches(pandera_schema(fields), table)))


def _findings(error: SchemaError, table: pa.Table) -> list[Finding]:
    """pandera's own message is not used, since that of a rule that crashed could quote a value."""
    code, name = "schema", error.schema.name
    match error.reason_code:
        case SchemaErrorReason.DATAFRAME_CHECK:
            return list(error.check_output)
        case SchemaErrorReason.COLUMN_NOT_IN_DATAFRAME:
            message = f"the column {error.failure_cases} is missing"
        case SchemaErrorReason.COLUMN_NOT_IN_SCHEMA:
            message = f"the column {error.failure_cases} should not be there"
        case SchemaErrorReason.WRONG_DATATYPE:
            message = (
                f"the column {name} holds {table[name].type}, not {error.schema.dtype.type.pyarrow_dtype}"
            )
        case _:
            code = error.check.name if isinstance(error.schema, Schema) else code
            message = f"it could not be checked that {name} {error.check.description}"
    return [Finding("error", code, message)]


def unique_key(code: str, key: Sequence[str], may_be_blank: Sequence[str] = ()) -> Rule:
    """Its messages name the keys, so it is not for households' records. pandera's `unique` is far slower."""

    def judge(table: Columns, _: str) -> Iterator[Finding]:
        keys = table.select(key).to_table()
        counts = keys.group_by(list(key), use_threads=False).aggregate([([], "count_all")])
        needed = [name for name in key if name not in may_be_blank]
        if any(value in (None, "") for name in needed for value in keys[name].unique().to_pylist()):
            yield Finding("error", code, f"a row has a blank in {', '.join(needed)}")
        for row in counts.filter(pa.array(counts["count_all"].to_numpy() > 1)).to_pylist():
            yield Finding(
                "error", code, f"{' '.join(str(row[name]) for name in key)} has {row['count_all']} rows"
            )

    return Rule(code, f"must have one row for each {', '.join(key)}", judge)


def _rules(field: Field) -> Iterator[Rule]:
    def filled(table: Columns, name: str) -> Iterator[Finding]:
        if table[name].null_count:
            yield Finding("error", "schema", f"the column {name} has blanks")

    def allowed(table: Columns, name: str) -> Iterator[Finding]:
        if not set(table[name].unique().to_pylist()) <= {*field.allowed, None}:
            yield Finding("error", "schema", f"the column {name} has a value other than {choices}")

    if not field.nullable:
        yield Rule("filled", "must have no blanks", filled)
    if choices := ", ".join(field.allowed):
        yield Rule("allowed", f"must be one of {choices}", allowed)


def _one_checksum(table: Columns, _: str) -> Iterator[Finding]:
    pairs = list(zip(table["FileName"].to_pylist(), table["Checksum"].to_pylist(), strict=True))
    checksums = Counter(name for name, _ in {(str(name).upper(), checksum) for name, checksum in pairs})
    messages = [f"{name} has no checksum" for name, checksum in pairs if not checksum]
    messages += [f"{name} has {count} checksums" for name, count in checksums.items() if count > 1]
    return (Finding("error", "one_checksum_per_file", message) for message in messages)
