"""The base of every section of settings, and the kinds of value that keys hold as people type them."""

import codecs
import re
from datetime import date
from math import inf
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    WrapValidator,
)

T = TypeVar("T")
FIELD_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")  # What Stata can hold.


def _field_name(name: str) -> str:
    if not FIELD_NAME.fullmatch(name):
        raise ValueError("should be up to 32 lower-case letters, digits and underscores, a letter first")
    return name


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("should name an encoding, such as utf-8, windows-1252 or latin-1") from None
    return codecs.lookup(name).name


def _separator(text: str) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise ValueError("should be one character in quotes, such as ';', or the word tab")
    return character


def _month(value: object) -> object:
    text = f"{value:%Y-%m}" if isinstance(value, date) else str(value).strip()
    if not (match := re.fullmatch(r"(\d{4})[-/](0?[1-9]|1[0-2])", text)):
        raise ValueError("should be a month written as YYYY-MM, such as 2024-07")
    return f"{match[1]}-{match[2]:0>2}"


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, date) else value


def _path(text: str) -> str:
    """In double quotes, YAML reads the `\\n` of `data\\new` as a line break."""
    if any(c < " " or c in "\x85\u2028\u2029" for c in text):
        raise ValueError("has a backslash inside double quotes. Use single quotes or `/`")
    return text


def _unbounded_as(limit: float) -> WrapValidator:
    """Reads the word `unbounded` as an infinite limit, which differs from stating none."""
    words = ("unbounded", "inf", ".inf")
    return WrapValidator(
        lambda value, check: limit if str(value).lower().lstrip("+-") in words else check(value)
    )


Bound = Annotated[float, WithJsonSchema({"anyOf": [{"type": "number"}, {"enum": ["unbounded"]}]})]
Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[Text, Field(min_length=1)]
FileName = Annotated[Name, AfterValidator(_path)]
PathText = Annotated[str, AfterValidator(_path)]
FieldName = Annotated[str, AfterValidator(_field_name)]
Count = Annotated[int, Field(ge=0)]
Month = Annotated[str, BeforeValidator(_month)]
Code = int | float | Text
# One item needs no brackets.
Several = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    Field(json_schema_extra={"short": True}),
]
Unit = Annotated[Literal["person", "household"], Lower]
_TYPE_WORDS = {"numeric": "number", "character": "text", "string": "text"}
ColumnType = Annotated[
    Literal["integer", "number", "text", "date"],
    BeforeValidator(lambda value: _TYPE_WORDS.get(value, value) if isinstance(value, str) else value),
    Lower,
]
Separator = Annotated[str, AfterValidator(_separator)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Pattern = Annotated[str, Field(max_length=500), AfterValidator(_pattern)]
Lowest = Annotated[Bound, _unbounded_as(-inf)]
Highest = Annotated[Bound, _unbounded_as(inf)]


class Section(BaseModel):
    # Unknown keys are reported by the loader as warnings, so that keys kept by hand survive.
    model_config = ConfigDict(
        frozen=True, extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )
