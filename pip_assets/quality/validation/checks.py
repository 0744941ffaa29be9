"""The kinds of check: what each counts, and its description and message."""

from collections.abc import Callable
from typing import NamedTuple

from pip_assets.quality.validation import offenders
from pip_assets.stages.numbers import count_missing, is_numeric


class CheckKind(NamedTuple):
    """The texts take `column`, `rows` (such as "3 of 40 rows"), `allowed`, `percent` and `found`."""

    description: str
    message: str
    offenders: Callable[..., int] | None = None  # Counts rows, given the columns.
    holds: Callable[..., bool] | None = None  # For a check on a whole column.


SPARE_MESSAGE = (
    "{column} is missing in {rows}, so it counts as absent. "
    "Drop the column, or fill it in if it is meant to be used."
)

CHECKS = {
    "available": CheckKind(
        "{column} variable should be in the data",
        message="The file has no {column} column{found}. "
        "Add it, or rename the one that holds it; names are case-sensitive.",
    ),
    "non_empty": CheckKind(
        "Data should not blank", message="The file has no rows. Get the whole file again."
    ),
    "numeric": CheckKind(
        "{column} is numeric",
        message="{column} is stored as text in {rows}. Store it as a number (in Stata: destring).",
        holds=is_numeric,
    ),
    "text": CheckKind(
        "{column} is character",
        message="{column} is stored as a number in {rows}. Store it as text (in Stata: decode or tostring).",
        holds=lambda column: not is_numeric(column),
    ),
    "positive": CheckKind(
        "{column} > 0",
        message="{column} is zero, negative or not a finite number in {rows}. "
        "Check whether those values are real, or codes for a missing answer.",
        offenders=offenders.not_positive,
    ),
    "complete": CheckKind(
        "{column} should not be missing",
        message="{column} is missing in {rows}. Fill it in where the survey has the answer.",
        offenders=count_missing,
    ),
    "threshold": CheckKind(
        "{column} NAs within %{percent}",
        message="{column} is missing in {rows}, and the limit is {allowed:,}. "
        "Fill it in, or ask the survey's provider for a complete file.",
        offenders=count_missing,
    ),
    "non_negative": CheckKind(
        "{column} >= 0",
        message="{column} is negative in {rows}. Set codes for a missing answer to missing.",
        offenders=offenders.negative,
    ),
    "age_range": CheckKind(
        "{column} btwn 0 and 110 or NA",
        message="{column} is not a number from 0 to 110 in {rows}. "
        "Correct it; cleaning sets those ages to missing.",
        offenders=offenders.not_an_age,
    ),
    "urban": CheckKind(
        "Urban - more than one reporting level",
        message="{column} is neither 0 nor 1 in {rows}. Code urban as 1 and rural as 0.",
        offenders=offenders.not_zero_or_one,
    ),
    "gender": CheckKind(
        "Gender values are more than two categories",
        message="{column} is neither 0 nor 1 in {rows}. Code male as 1 and female as 0.",
        offenders=offenders.not_zero_or_one,
    ),
    "unique": CheckKind(
        "No duplicate records in key variables {column}",
        message="The pair {column} repeats an earlier row in {rows}. "
        "Remove the copies, or give each person an id.",
        offenders=offenders.repeated_keys,
    ),
    "allowed": CheckKind(
        "{column} should not contain out of range values",
        message="{column} is not C, I, income or consumption in {rows}. Use one of those.",
        offenders=offenders.not_a_welfare_type,
    ),
}
