"""Gives columns the same types in every format."""

from collections.abc import Collection
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.numbers import BLANKS, NumberParser
from pip_assets.model.arrays import Array, ChunkedArray

# In a column of words, "none" and "-" may be answers.
_BLANK_TEXTS = ["", ".", "NA", "N/A", "#N/A", "NaN", "NULL"]
_STATA_MISSING = [f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
_BLANK_NUMBERS = pa.array([*BLANKS, *_STATA_MISSING])
_WHOLE = r"^-?\d{1,18}$"
# Three decimals after up to three digits might be thousands, so those are left to NumberParser.
_POINTED = r"^-?(\d+|\d+\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+)([eE][+-]?\d{1,2})?$"
_WHOLE_OR_THREE_DECIMALS = r"^-?\d+([.,]\d{3})?$"
_MOST_CODES = 1000
_CODE = r"^(0\d+|\d{19,})$"
_LARGEST_EXACT = 2**53
_DATE_FORMS = (
    (r"^\d{4}-\d\d-\d\d$", pa.date32()),
    (r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$", pa.timestamp("us")),
)
_TIME = r"^\d\d?:\d\d:\d\d(\.\d{1,6})?$"


class NotNumbersError(ValueError):
    def __init__(self, row: int, ambiguous: bool) -> None:
        self.row, self.ambiguous = row, ambiguous


def standard_type(column: Array | ChunkedArray) -> Array:
    """Casts a typed column to one of the types that `Delivery` lists."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(array.type):
        array = cast("pa.DictionaryArray[Any, Any]", array).dictionary_decode()
    kind = array.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return _whole_if_possible(array.cast(pa.float64()))
    if pa.types.is_uint64(kind) and (pc.max(array).as_py() or 0) >= 2**63:
        return array.cast(pa.string())
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return array.cast(pa.int64())
    if pa.types.is_date(kind):
        return array.cast(pa.date32())
    if pa.types.is_timestamp(kind):
        return _date_if_possible(array.cast(pa.timestamp("us"), safe=False))
    if pa.types.is_time(kind):
        return array.cast(pa.time64("us"), safe=False)
    try:
        return nullify(pc.utf8_trim_whitespace(array.cast(pa.string())), [""])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array([None if item is None else str(item) for item in array.to_pylist()], pa.string())


def infer_type(text: Array, parser: NumberParser, identifier: bool) -> Array:
    """Casts a column of text to numbers, dates or times, if every cell is of that type."""
    text = nullify(text, _BLANK_TEXTS)
    if _any(text, _CODE) or _has_numbered_codes(text):
        return text
    if identifier:
        return text.cast(pa.int64()) if _all(text, _WHOLE) else text
    try:
        return to_numbers(text, parser)
    except NotNumbersError:
        return to_dates(text)


def _has_numbered_codes(text: Array) -> bool:
    """Whether a column has both 1.1 and 1.10, and so holds codes rather than amounts."""
    if len(distinct := text.unique()) > _MOST_CODES:
        return False
    shortened = pc.replace_substring_regex(distinct, r"^(\d+\.\d*[1-9])0+$", r"\1")
    return len(shortened.unique()) < len(distinct)


def to_numbers(text: Array, parser: NumberParser) -> Array:
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), _BLANK_NUMBERS), None, text)
    if _all(text, _WHOLE):
        return text.cast(pa.int64())
    encoded = text.dictionary_encode()
    cells = encoded.dictionary
    if _all(cells, _WHOLE_OR_THREE_DECIMALS) and (doubtful := parser.ambiguous_cell(cells.to_pylist())):
        raise NotNumbersError(pc.index(text, doubtful).as_py() + 1, ambiguous=True)
    plain = pc.match_substring_regex(cells, _POINTED if parser.has_decimal_point else _WHOLE)
    others = []
    for cell in cells.filter(pc.invert(plain)).to_pylist():
        try:
            others.append(parser.read(cell))
        except ValueError as error:
            raise NotNumbersError(pc.index(text, cell).as_py() + 1, "could be" in str(error)) from None
    values = pc.if_else(plain, cells, None).cast(pa.float64())
    values = pc.replace_with_mask(values, pc.invert(plain), pa.array(others, pa.float64()))
    return _whole_if_possible(values.take(encoded.indices))


def as_type(array: Array, kind: str, parser: NumberParser, where: str) -> Array:
    """Casts to integer, number, text or date. `where` names the file and column in an error."""
    if kind == "text":
        return array.cast(pa.string())
    if kind == "date":
        array = to_dates(array) if pa.types.is_string(array.type) else array
        if pa.types.is_date(array.type) or pa.types.is_timestamp(array.type):
            return array.cast(pa.date32())
        if array.null_count == len(array):
            return pa.nulls(len(array), pa.date32())
        raise DeliveryError(f"{where} should hold dates. Write them as YYYY-MM-DD.")
    if pa.types.is_temporal(array.type):
        raise DeliveryError(f"{where} holds dates or times, not numbers. Check the column's name.")
    if pa.types.is_string(array.type):
        try:
            array = to_numbers(array, parser)
        except NotNumbersError as error:
            cause = (
                "could have a decimal or a thousands mark. Set `decimal: '.'` or `decimal: ','`"
                if error.ambiguous
                else "is not a number as this file writes them. Correct it, or list it in `missing_values`"
            )
            raise DeliveryError(f"{where}: the value in record {error.row:,} {cause}.") from None
    if kind == "integer" and not pa.types.is_integer(array.type):
        row = pc.index(pc.not_equal(pc.floor(array), array), True).as_py() + 1
        raise DeliveryError(
            f"{where} should hold whole numbers, and record {row:,} does not. Correct it or the type."
        )
    return array


def nullify(array: Array, codes: Collection[str]) -> Array:
    """Replaces each of the codes with null."""
    if not codes or pa.types.is_temporal(array.type):
        return array
    if pa.types.is_string(array.type):
        return pc.if_else(pc.is_in(array, pa.array(codes, pa.string())), None, array)
    numbers = [number for code in codes if (number := number_in(code)) is not None]
    listed = pc.is_in(array.cast(pa.float64(), safe=False), pa.array(numbers, pa.float64()))
    return pc.if_else(listed, None, array)


def number_in(code: str) -> float | None:
    try:
        return float(code)
    except ValueError:
        return None


def _whole_if_possible(values: Array) -> Array:
    values = pc.if_else(pc.is_nan(values), None, values)
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less_equal(pc.abs(values), float(_LARGEST_EXACT)))  # type: ignore[call-overload]
    return values.cast(pa.int64()) if pc.all(whole, min_count=0).as_py() else values


def _date_if_possible(moments: Array) -> Array:
    dates = moments.cast(pa.date32())
    return dates if dates.cast(moments.type).equals(moments) else moments


def to_dates(text: Array) -> Array:
    """Parses ISO dates and times. Other text stays as it is, since 01/02/2024 has two meanings."""
    try:
        for pattern, kind in _DATE_FORMS:
            if _all(text, pattern):
                return standard_type(text.cast(kind))
        if _all(text, _TIME):
            padded = pc.replace_substring_regex(text, r"^(\d):", r"0\1:")
            moments = pc.binary_join_element_wise("1970-01-01", padded, "T").cast(pa.timestamp("us"))  # type: ignore[call-overload]
            return moments.cast(pa.time64("us"))
    except pa.ArrowInvalid:
        pass
    return text


def _all(text: Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern), min_count=0).as_py())


def _any(text: Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())
