"""The sections of a dataset file."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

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
from pip_assets.formats.deliveries.options import Format, ReadOptions, name_key


def _one_or_more(value: object) -> object:
    names = value if isinstance(value, list) else [value]
    if not names or any(name is None or isinstance(name, dict | list) for name in names):
        raise ValueError("should be one name, or several as [a, b]")
    if len({name_key(str(name)) for name in names}) < len(names):
        raise ValueError("names one of them twice")
    return names[0] if len(names) == 1 else names


OneOrMore = BeforeValidator(_one_or_more)
Files = Annotated[FileName | list[FileName], OneOrMore]
STACKED_FILE = "stacked_file"  # The column that says which of several files a row is from, from 1.


def listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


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
    same_codes: Several[Name] = Field(
        [], description="Columns whose codes mean the same in all stacked files, though their labels differ."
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

    file: Files = Field(description="The file's path. Several are stacked.")
    key: Several[Name] = Field([], description="The columns that tell its rows apart.")
    joins: Several[Name] = Field(min_length=1, description="The columns that it shares with `current_file`.")


class Coded(Section):
    """Says what the special codes in a column of amounts mean."""

    missing_values: Several[Text] = Field(default=[], description="Codes that mean missing in this column.")
    real_values: Several[Text] = Field(
        default=[],
        description="Values that look like codes but are true amounts, such as a top code; or `all`.",
    )


class Amount(Coded):
    """A column of amounts. Its name alone is short for `{column: NAME}`."""

    column: Name = Field(description="The delivered column.")


class Deflator(Amount):
    model_config = ConfigDict(json_schema_extra={"short": True})

    base: float = Field(1, gt=0, description="The value that leaves welfare as it is, such as 100.")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        return {"column": value} if isinstance(value, str | int) else value


def as_amount(value: str | Amount) -> Amount:
    return value if isinstance(value, Amount) else Amount(column=value)


ScaleName = Literal["per_capita", "oecd", "oecd_modified", "sqrt"]


def _scale(value: object) -> object:
    if isinstance(value, dict | Amount):
        return _name_or_amount(value)
    if (name := str(value).strip().lower()) not in (names := get_args(ScaleName)):
        raise ValueError(f"should be {', '.join(names)} or {{column: NAME}}")
    return name


def _name_or_amount(value: object) -> object:
    # Checked here, because pydantic would report a mistake once for each form.
    if isinstance(value, dict):
        return Amount.model_validate(value)
    if isinstance(value, list):
        raise ValueError("should name one column")
    return value


NameOrAmount = Annotated[Name | Amount, BeforeValidator(_name_or_amount)]


Span = Annotated[Literal["day", "week", "month", "year"], Lower]


class Welfare(Coded):
    column: Annotated[Name | list[Name], OneOrMore] = Field(
        description="The column of income or consumption, in local currency. Several are added up."
    )
    period: Span = Field(description="The time that an amount covers.")
    per: Unit = Field(description="Whether an amount is one person's or the whole household's.")
    pooled: bool | None = Field(
        None, description="Whether members' amounts are added up and shared; by default if most differ."
    )
    household_parts: Several[Name] | None = Field(
        None, description="The columns that hold a whole household's amount, where the others are personal."
    )
    missing_part: Annotated[Literal["zero", "drop"], Lower] | None = Field(
        None,
        description="Whether a missing part counts as 0, or makes the sum missing. Needed if any is.",
    )
    divide_by: Several[Deflator] = Field([], description="Columns of price indices, to divide welfare by.")
    scale: Annotated[ScaleName | Amount, BeforeValidator(_scale)] = Field(
        "per_capita", description="The equivalence scale, or the column of equivalent adults."
    )
    children: NameOrAmount | None = Field(
        None, description="The column of members under 14, for an OECD scale without each member's age."
    )
    negative: Annotated[Literal["drop", "zero", "keep"], Lower] | None = Field(
        None, description="Whether negative welfare is left out, set to 0, or kept. Needed if there is any."
    )

    @property
    def parts(self) -> list[str]:
        """The columns that are added up."""
        return listed(self.column)

    @property
    def needs_ages(self) -> bool:
        return self.scale in ("oecd", "oecd_modified") and self.children is None

    @property
    def counts_negatives(self) -> bool:
        return self.negative in ("zero", "keep")

    @property
    def own_columns(self) -> list[str]:
        """The columns that the scale and the choice for negative values add to the standard table."""
        is_scaled, has_negatives = self.scale != "per_capita", self.counts_negatives
        present = {
            "welfare_own": is_scaled or has_negatives,
            "equivalent_size": is_scaled,
            "welfare_negative": has_negatives,
        }
        return [name for name, is_present in present.items() if is_present]


class Weight(Coded):
    column: Name = Field(description="The column of sampling weights.")
    per: Unit = Field(description="What the weights add up to: people or households.")
    stacked: Annotated[Literal["add", "average"], Lower] | None = Field(
        None,
        description="`average` if each stacked file stands for everyone, or else `add`. Needed for a stack.",
    )


class PovertyLine(Section):
    """The units of columns of poverty lines."""

    column: Several[Name] = Field(min_length=1, description="The columns, as `--line-column` names them.")
    period: Span = Field(description="The time that a line covers.")
    per: Unit = Field(description="Whether it is for one person (or equivalent adult), or the household.")


class Crosswalk(Coded):
    """Where one standard field comes from. `age: q12` is short for `age: {from: q12}`."""

    model_config = ConfigDict(json_schema_extra={"short": True})

    origin: Annotated[Name | list[Name], OneOrMore] = Field(
        alias="from",
        description="The delivered column; TABLE.COLUMN picks a table's. An id may have several.",
    )
    values: dict[Text, Code | None] | None = Field(
        None, description="The standard value for each delivered code or label; `null` for missing."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        return {"from": value} if isinstance(value, str | int | list) else value

    @property
    def sources(self) -> list[str]:
        return listed(self.origin)

    @property
    def source(self) -> str:
        return ", ".join(self.sources)


class Bounded(Section):
    min: Lowest | None = Field(None, description="The lowest value that is possible.")
    max: Highest | None = Field(None, description="The highest value that is possible.")
    allowed: list[Code] | None = Field(None, min_length=1, description="The only values that are possible.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("has a min above its max")
        return self


class KeptValues(Bounded):
    """The values of one column whose rows are kept. A list is short for `{allowed: [...]}`."""

    model_config = ConfigDict(json_schema_extra={"short": True})

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        return (
            value if isinstance(value, dict) else {"allowed": value if isinstance(value, list) else [value]}
        )

    @model_validator(mode="after")
    def _says_which(self) -> Self:
        if self.min is self.max is self.allowed is None:
            raise ValueError("should list the values to keep, or give min or max")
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
