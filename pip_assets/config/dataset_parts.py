"""The sections of a dataset file."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from pip_assets.config.value_types import (
    Code,
    ColumnType,
    Count,
    Encoding,
    FileName,
    Highest,
    Lower,
    Lowest,
    Month,
    Name,
    Pattern,
    Section,
    Separator,
    Several,
    Text,
    Unit,
)
from pip_assets.formats.deliveries.options import Format, ReadOptions


class Reading(Section):
    """How one file is read. What is left out is worked out from the file."""

    format: Annotated[Format, Lower] | None = Field(
        None, description="The file's format; by default its extension decides."
    )
    sheet: Name | None = Field(None, description="The sheet of a workbook that has several tables.")
    delimiter: Separator | None = Field(
        None, description="What separates a CSV's cells; by default a comma, semicolon, tab or bar."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark of numbers stored as text, if the file does not show it."
    )
    encoding: Encoding | None = Field(
        None, description="The encoding of a CSV, fixed-width, SPSS or SAS file, such as windows-1252."
    )
    skip_rows: Count | None = Field(
        None, le=1000, description="Rows above the table; by default titles are found and passed over."
    )
    header: bool | None = Field(
        None, description="Whether a row of names comes first, when `col_names` or `fwf_col_names` is set."
    )
    missing_values: Several[Text] = Field(
        [], description="Codes that mean missing in every column of this file."
    )
    col_names: list[Name] | None = Field(
        None, min_length=1, description="A name for each column, in order, in place of the file's own."
    )
    fwf_widths: list[Annotated[int, Field(ge=1, le=100_000)]] | None = Field(
        None, min_length=1, description="The characters in each column of a fixed-width file."
    )
    fwf_col_names: list[Name] | None = Field(None, min_length=1, description="A name for each width.")
    column_types: dict[Name, ColumnType] = Field(
        {}, description="The type that a delivered column must be read as."
    )

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            format=self.format,
            sheet=self.sheet,
            delimiter=self.delimiter,
            decimal=self.decimal,
            encoding=self.encoding,
            skip_rows=self.skip_rows,
            header=self.header,
            missing_values=tuple(self.missing_values),
            names=tuple(self.fwf_col_names or self.col_names or ()),
            widths=tuple(self.fwf_widths or ()),
            types=dict(self.column_types),
        )


class Table(Reading):
    """A further file of the delivery."""

    file: FileName = Field(description="The file's path.")
    key: Several[Name] = Field([], description="The columns that tell its rows apart.")
    joins: Several[Name] = Field(min_length=1, description="The columns that it shares with `current_file`.")


class Welfare(Section):
    column: Name = Field(description="The column of income or consumption, in local currency.")
    period: Annotated[Literal["day", "week", "month", "year"], Lower] = Field(
        description="The time that an amount covers."
    )
    per: Unit = Field(description="Whether an amount is one person's or the whole household's.")


class Weight(Section):
    column: Name = Field(description="The column of sampling weights.")
    per: Unit = Field(description="What the weights add up to: people or households.")


class Crosswalk(Section):
    """Where one standard field comes from. `age: q12` is short for `age: {from: q12}`."""

    model_config = ConfigDict(json_schema_extra={"short": True})

    source: Name = Field(alias="from", description="The delivered column; TABLE.COLUMN picks a table's.")
    values: dict[Text, Code | None] | None = Field(
        None, description="The standard value for each delivered code or label; `null` for missing."
    )
    missing_values: Several[Text] = Field([], description="Codes that mean missing in this column.")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        return {"from": value} if isinstance(value, str | int) else value


class Bounded(Section):
    min: Lowest | None = Field(None, description="The lowest value that is possible.")
    max: Highest | None = Field(None, description="The highest value that is possible.")
    allowed: list[Code] | None = Field(None, min_length=1, description="The only values that are possible.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("has a min above its max")
        return self


class ColumnRule(Bounded):
    pattern: Pattern | None = Field(
        None, description="A regular expression that each whole value must match."
    )
    max_missing: float | None = Field(None, ge=0, le=1, description="The share that may be missing.")


class NewField(Bounded):
    """A field that the dictionary lacks."""

    type: ColumnType = Field(description="What the field holds.")
    unit: Text | None = Field(None, description="Its unit, such as hectares.")
    description: Text = Field("", description="What it measures.")
    synonyms: Several[Name] = Field([], description="Other names that deliveries use for it.")


class Rules(Section):
    min_rows: Count = Field(default=1, description="The fewest rows that `current_file` may have.")
    max_duplicate_keys: Count = Field(default=0, description="How many rows may repeat an earlier row's key.")
    drop_out_of_bounds: bool = Field(
        default=False, description="Whether values outside their bounds are deleted."
    )


class Period(Section):
    start: Month = Field(description="The first month, as YYYY-MM.")
    end: Month = Field(description="The last month, as YYYY-MM.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start > self.end:
            raise ValueError("ends before it starts")
        return self

    @property
    def decimal_year(self) -> float:
        """The mean year of its months, as PFW has it: July 2024 to June 2025 is 2024.5."""
        first, last = (int(month[:4]) * 12 + int(month[5:]) - 1 for month in (self.start, self.end))
        return round(sum(month // 12 for month in range(first, last + 1)) / (last - first + 1), 2)


class OwnFramework(Section):
    """The survey's row of the price framework."""

    welfare_type: Annotated[Literal["income", "consumption"], Lower] = Field(
        description="What welfare measures."
    )
    survey_year: float | None = Field(
        None, ge=1900, le=2100, description="The fieldwork or income period; 2024.5 is half in 2025."
    )
    period: Period | None = Field(None, description="That period in months, in place of `survey_year`.")
    reporting_year: int | None = Field(
        None, ge=1900, le=2100, description="The year of the population; by default the period's first."
    )
    coverage: Annotated[Literal["national", "urban", "rural"], Lower] = Field(
        "national", description="The part of the country that was surveyed."
    )

    @model_validator(mode="after")
    def _has_one_period(self) -> Self:
        if (self.survey_year is None) == (self.period is None):
            raise ValueError("needs survey_year or period, and not both: prices are matched by it")
        return self

    @property
    def decimal_year(self) -> float:
        return self.period.decimal_year if self.period else round(self.survey_year or 0, 2)


class Metadata(Section):
    """Describes the dataset to those who use a release."""

    abstract: Text = Field(default="", description="What the survey is.")
    creators: Several[Text] = Field(default=[], description="Who made it.")
    citation: Text = Field(default="", description="How to cite it.")
    licence: Text = Field(default="", description="The terms of use.")
    contact: Text = Field(default="", description="Where to send questions.")
