"""One output's view of a survey file: its columns, its findings and its way to fail."""

from dataclasses import dataclass, field

import pyarrow as pa

from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.stages.numbers import Floats, is_numeric, plain, read_numbers


@dataclass
class SourceTable:
    table: pa.Table
    survey: SurveyId
    findings: list[Finding] = field(default_factory=list)
    further: tuple[str, ...] = ()  # Columns that mean nothing to cleaning, and are passed on all the same.

    def __contains__(self, name: str) -> bool:
        return bool(self.table.schema.get_field_index(name) >= 0)

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def column(self, name: str) -> pa.Array:
        return plain(self.table[name])

    def amounts(self, name: str) -> Floats:
        """A column that results rest on, so that one unreadable value fails the survey."""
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
