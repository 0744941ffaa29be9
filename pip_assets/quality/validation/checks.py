"""The rules that the modules' schemas are made of: what each counts, and its description and message."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pip_assets.model.arrays import Array
from pip_assets.model.columns import Columns
from pip_assets.model.findings import Finding, Severity
from pip_assets.quality.validation import offenders
from pip_assets.quality.validation.schema import Rule
from pip_assets.stages.numbers import compact, count_missing, is_numeric

# Harmonized files hold an empty column for a variable that the survey lacks. Such a column counts as
# absent when one of those that cleaning would use instead has values.
_USED_INSTEAD = {"welfare": ("welfare",), "weight": ("weight", "weight_p", "weight_h")}
# Cleaning takes an imputed survey's draw from the first of these that has values, in any letter case.
DRAWS = ("imputation_id", "sim")


def _rows(count: int, table: Columns) -> str:
    return f"{count:,} of {len(table):,} rows"


def _result(
    passed: bool,
    severity: Severity,
    code: str,
    description: str,
    count: int | None,
    key: str | None,
    *,
    message: str,
) -> Finding:
    return Finding(
        "success" if passed else severity, code, "" if passed else message, description, count, key
    )


def _of_values(
    code: str, summary: str, description: str, count: Callable[[Array], int], *, message: str
) -> Rule:
    """Warns of the rows that `count` finds. The texts take `column` and `rows`."""

    def judge(table: Columns, column: str) -> Iterator[Finding]:
        found = count(compact(table[column]))
        filled = message.format(column=column, rows=_rows(found, table))
        yield _result(
            not found, "warning", code, description.format(column=column), found, column, message=filled
        )

    return Rule(code, f"should {summary}", judge)


def _of_type(code: str, summary: str, description: str, numeric: bool, *, message: str) -> Rule:
    def judge(table: Columns, column: str) -> Iterator[Finding]:
        passed = is_numeric(compact(table[column])) == numeric
        count = 0 if passed else len(table)
        filled = message.format(column=column, rows=_rows(count, table))
        yield _result(
            passed, "warning", code, description.format(column=column), count, column, message=filled
        )

    return Rule(code, f"should {summary}", judge)


def _only(rule: Rule, condition: str, applies: Callable[[Columns, str], bool]) -> Rule:
    def judge(table: Columns, column: str) -> Iterator[Finding]:
        if applies(table, column):
            yield from rule.judge(table, column)

    return Rule(str(rule.name), f"{rule.description}{condition}", judge)


NUMERIC = _of_type(
    "numeric",
    "be stored as a number",
    "{column} is numeric",
    numeric=True,
    message="{column} is stored as text in {rows}. Store it as a number (in Stata: destring).",
)
TEXT = _of_type(
    "text",
    "be stored as text",
    "{column} is character",
    numeric=False,
    message="{column} is stored as a number in {rows}. Store it as text (in Stata: decode or tostring).",
)
POSITIVE = _of_values(
    "positive",
    "be finite and above 0",
    "{column} > 0",
    offenders.not_positive,
    message="{column} is zero, negative or not a finite number in {rows}. "
    "Check whether those values are real, or codes for a missing answer.",
)
# An urban of 0 means rural.
POSITIVE_BUT_URBAN = _only(POSITIVE, ", except urban itself", lambda _, column: column != "urban")
COMPLETE = _of_values(
    "complete",
    "have no missing value",
    "{column} should not be missing",
    count_missing,
    message="{column} is missing in {rows}. Fill it in where the survey has the answer.",
)
NOT_NEGATIVE = _of_values(
    "non_negative",
    "not be negative",
    "{column} >= 0",
    offenders.negative,
    message="{column} is negative in {rows}. Set codes for a missing answer to missing.",
)
AGE = _of_values(
    "age_range",
    "be from 0 to 110",
    "{column} btwn 0 and 110 or NA",
    offenders.not_an_age,
    message="{column} is not a number from 0 to 110 in {rows}. "
    "Correct it; cleaning sets those ages to missing.",
)
URBAN_OR_RURAL = _of_values(
    "urban",
    "be 1 (urban) or 0 (rural)",
    "Urban - more than one reporting level",
    offenders.not_zero_or_one,
    message="{column} is neither 0 nor 1 in {rows}. Code urban as 1 and rural as 0.",
)
MALE_OR_FEMALE = _of_values(
    "gender",
    "be 1 (male) or 0 (female)",
    "Gender values are more than two categories",
    offenders.not_zero_or_one,
    message="{column} is neither 0 nor 1 in {rows}. Code male as 1 and female as 0.",
)
WELFARE_TYPE = _of_values(
    "allowed",
    "be C, I, income or consumption",
    "{column} should not contain out of range values",
    offenders.not_a_welfare_type,
    message="{column} is not C, I, income or consumption in {rows}. Use one of those.",
)


def with_hhid(rule: Rule) -> Rule:
    return _only(rule, ", if there is an hhid", lambda table, _: "hhid" in table.column_names)


def draw_columns(names: Sequence[str]) -> list[str]:
    return [name for draw in DRAWS for name in sorted(names) if name.lower() == draw]


def _one_row_each(table: Columns, column: str) -> Iterator[Finding]:
    candidates = (compact(table[name]) for name in draw_columns(table.column_names))
    draws = next((each for each in candidates if count_missing(each) < len(table)), None)
    count, key = (
        offenders.repeated_keys(compact(table["hhid"]), compact(table[column]), draws),
        f"hhid, {column}",
    )
    message = (
        f"The pair {key} repeats an earlier row in {_rows(count, table)}. "
        "Remove the copies, or give each person an id."
    )
    description = f"No duplicate records in key variables {key}"
    yield _result(not count, "warning", "unique", description, count, key, message=message)


ONE_ROW_EACH = Rule("unique", "should not repeat within a household and draw", _one_row_each)


def _has_rows(table: Columns, _: str) -> Iterator[Finding]:
    message = "The file has no rows. Get the whole file again."
    yield _result(len(table) > 0, "error", "non_empty", "Data should not blank", None, None, message=message)


HAS_ROWS = Rule("non_empty", "must have rows", _has_rows)
# A file of a known module has results enough, so its report has this one only when it fails.
NOT_EMPTY = _only(HAS_ROWS, "", lambda table, _: not len(table))


def nearest(pattern: str, names: Sequence[str]) -> list[str]:
    """The first name that matches, or else the first that would in lower case, if any."""
    matches = [name for name in sorted(names) if fnmatchcase(name, pattern)]
    return (matches or [name for name in sorted(names) if fnmatchcase(name.lower(), pattern)])[:1]


def has_column(pattern: str) -> Rule:
    def judge(table: Columns, _: str) -> Iterator[Finding]:
        key, found = pattern.rstrip("*"), nearest(pattern, table.column_names)
        though = "".join(f", though it has {name}" for name in found)
        message = (
            f"The file has no {key} column{though}. "
            "Add it, or rename the one that holds it; names are case-sensitive."
        )
        passed = any(fnmatchcase(name, pattern) for name in found)
        description = f"{key} variable should be in the data"
        yield _result(passed, "error", "available", description, None, key, message=message)

    return Rule("available", f"must have a column {pattern}", judge)


class MissingLimit(NamedTuple):
    """How many of a column's values may be missing."""

    share: float
    at_least: int = 0
    has_spares: bool = True  # Whether an empty welfare or weight column may stand beside the one in use.

    def rule(self, severity: Severity) -> Rule:
        percent = f"{self.share * 100:g}"

        def judge(table: Columns, column: str) -> Iterator[Finding]:
            count = count_missing(compact(table[column]))
            allowed, rows = max(round(self.share * len(table)), self.at_least), _rows(count, table)
            is_spare = self.has_spares and count == len(table) and _has_stand_in(table, column)
            message = (
                f"{column} is missing in {rows}, so it counts as absent. "
                "Drop the column, or fill it in if it is meant to be used."
                if is_spare
                else f"{column} is missing in {rows}, and the limit is {allowed:,}. "
                "Fill it in, or ask the survey's provider for a complete file."
            )
            failure: Severity = "warning" if is_spare else severity
            description = f"{column} NAs within %{percent}"
            yield _result(count <= allowed, failure, "threshold", description, count, column, message=message)

        verb = "must" if severity == "error" else "should"
        floor = f", or in {self.at_least}" if self.at_least else ""
        return Rule("threshold", f"{verb} be missing in at most {percent}% of the rows{floor}", judge)


def _has_stand_in(table: Columns, column: str) -> bool:
    others = (name for stem, names in _USED_INSTEAD.items() if column.startswith(stem) for name in names)
    return not column.endswith("type") and any(
        name in table.column_names and count_missing(compact(table[name])) < len(table) for name in others
    )
