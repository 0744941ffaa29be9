"""A survey file's table as cleaning reads it for one output, with its warnings and errors."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pip_assets.model.arrays import Array
from pip_assets.model.columns import Columns, Maker, held
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.stages.numbers import Floats, is_numeric, plain, read_numbers


@dataclass
class SourceTable:
    table: Columns
    survey: SurveyId
    findings: list[Finding] = field(default_factory=list)
    further: tuple[str, ...] = ()  # Extra columns that cleaning copies without interpreting them.
    keep: Callable[[Array], Maker] = held  # Puts a finished column by, in memory or elsewhere.

    def __contains__(self, name: str) -> bool:
        return name in self.table.makers

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def column(self, name: str) -> Array:
        return plain(self.table[name])

    def amounts(self, name: str) -> Floats:
        """Reads a column as floats. Fails the survey if any value is not a number or missing."""
        column = self.column(name)
        numbers = read_numbers(column)
        if numbers.unreadable:
            raise self.error(
                "not_numeric",
                f"{name} is text, and {rows(numbers.unreadable)} cannot be read as a plain number",
                "Store it as a number (in Stata: destring), then run again",
            )
        if not is_numeric(column):
            message = f"{name} is text, and was read with a point as the decimal mark. Store it as a number."
            self.warn("text_as_number", name, message)
        return numbers.floats()

    def warn(self, code: str, key: str, message: str, count: int | None = None) -> None:
        self.findings.append(Finding("warning", code, message, count=count, key=key))

    def error(self, error_type: str, cause: str, next_step: str) -> SurveyError:
        return SurveyError(f"{self.survey}: {cause}. {next_step}.", error_type)


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
