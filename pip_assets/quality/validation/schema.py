"""pandera's schema and check, extended to count the rows that break a rule and to keep none of them.

Surveys, datasets, inventories and releases all describe their tables with these two classes.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
from pandera.api.base.checks import CheckResult
from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors, SchemaWarning

from pip_assets.model.arrays import Array
from pip_assets.model.columns import AnyTable, Columns, whole
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding

# Takes a table and the name of a column, which is empty for a rule about the whole table.
Judge = Callable[[Columns, str], Iterable[Finding]]


class Rule(pandera.Check):
    """A check whose failure cases are sentences. Those of pandera's own checks are the failing values."""

    def __init__(self, name: str, description: str, judge: Judge) -> None:
        super().__init__(judge, name=name, description=description)
        self.judge = judge

    def __call__(self, check_obj: pd.DataFrame, column: str | None = None) -> CheckResult:
        """Fails on an error. Its `check_output` is the list of them."""
        findings = list(self.judge(_columns(check_obj), column or ""))
        for finding in findings:
            if finding.severity == "warning":
                warnings.warn(finding.message, SchemaWarning, stacklevel=2)
        errors = [finding for finding in findings if finding.severity == "error"]
        messages = pd.Series([error.message for error in errors]) if errors else None
        return CheckResult(errors, not errors, None, messages)


class Schema(pandera.DataFrameSchema):
    """A pandera schema whose checks are `Rule`s. Print it to read them."""

    @classmethod
    def get_backend(cls, *args: Any, **kwargs: Any) -> Any:
        return pandera.DataFrameSchema.get_backend(*args, **kwargs)  # They are registered by exact class.

    def validate(self, check_obj: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """As in pandera, except that the exception does not carry the data."""
        try:
            return super().validate(check_obj, *args, **kwargs)
        except SchemaError as error:
            failure: SchemaError | SchemaErrors = _without_values(error)
        except SchemaErrors as errors:
            failure = SchemaErrors(self, [_without_values(each) for each in errors.schema_errors], check_obj)
        failure.data = None
        raise failure.with_traceback(None) from None

    def findings(self, table: pd.DataFrame | AnyTable) -> list[Finding]:
        """The result of every rule, passed or not. It does not compare a column's `dtype`.

        It reads a column at a time. `validate` needs the whole table, and is several times slower.
        """
        columns, judged = _columns(table), set[tuple[str | None, str]]()
        found = [finding for rule in _rules(self.checks) for finding in rule.judge(columns, "")]
        for column in self.columns.values():
            names = matching(column, columns.column_names)
            if column.required and not names:
                message = f"There is no {column.name} column. Add it, or rename the one that holds it."
                found.append(Finding("error", "column_absent", message, key=column.name))
            for rule in _rules(column.checks):
                # Where two patterns give a column the same rule, the first decides.
                for name in (name for name in names if (rule.name, name) not in judged):
                    judged.add((rule.name, name))
                    found += rule.judge(columns, name)
        return found

    def __str__(self) -> str:
        parts = [(self.name, self.checks)]
        for name, column in self.columns.items():
            kind = f" ({column.dtype})".replace("[pyarrow]", "").replace("arrow_", "") if column.dtype else ""
            about = f": {column.description}" if column.description else ""
            parts.append((f"{column.title or name}{kind}{about}", column.checks))
        return "\n".join(
            "\n  ".join([str(heading), *(each.description or str(each) for each in checks)])
            for heading, checks in parts
        )


def column(varlist: str, *rules: Rule, but: str = "") -> pandera.Column:
    """Rules for whichever columns match, `but` not those. As in Stata, `*` stands for any text."""

    def regex(patterns: str) -> str:
        return f"({'|'.join(patterns.replace('*', '.*').split())})$"

    is_pattern = not varlist.isidentifier()
    name = (f"(?!{regex(but)})" if but else "") + regex(varlist) if is_pattern else varlist
    return pandera.Column(
        name=name,
        title=varlist,
        description=f"but not {but}" if but else None,
        checks=list(rules),
        regex=is_pattern,
        nullable=True,
        required=False,
    )


def matching(column: pandera.Column, names: Sequence[str]) -> list[str]:
    """The names that a schema's column stands for, in the order of its varlist."""
    if not column.regex:
        return [column.name] if column.name in names else []
    found = sorted(filter(re.compile(column.name).match, names))
    patterns = str(column.title).split()
    return list(dict.fromkeys(name for each in patterns for name in found if fnmatchcase(name, each)))


def _without_values(error: SchemaError) -> SchemaError:
    """Of a column of the wrong type, pandera lists the values that it cannot convert."""
    if error.reason_code == SchemaErrorReason.WRONG_DATATYPE:
        error.failure_cases = "another type"
    return error


def _rules(checks: Sequence[pandera.Check]) -> list[Rule]:
    rules = [each for each in checks if isinstance(each, Rule)]
    if len(rules) < len(checks):
        raise UsageError("`findings` cannot count the rows of a check that you added. Use `validate`.")
    return rules


def _columns(table: pd.DataFrame | AnyTable) -> Columns:
    """Remembers the last two columns that were read, since several rules read each."""
    if not isinstance(table, pd.DataFrame):
        names, read = table.column_names, lru_cache(maxsize=2)(lambda name: whole(table[name]))
    elif table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise UsageError(f"The table has two columns named {name}. Rename or drop one.")
    else:
        names = [name for name in table.columns if isinstance(name, str)]
        read = lru_cache(maxsize=2)(lambda name: _from_pandas(table[name]))
    return Columns(len(table), {name: partial(read, name) for name in names})


def _from_pandas(series: "pd.Series[Any]") -> Array:
    try:
        values = whole(pa.array(series))
    except (pa.ArrowException, OverflowError):  # Mixed types. Arrow's error would quote a value.
        values = pa.array(series.astype(str).where(series.notna()), pa.string())
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    return values.cast(pa.string()) if pa.types.is_large_string(values.type) else values
