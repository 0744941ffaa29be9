"""Stata's dates and times, which are numbers that a display format gives a unit."""

import re
from datetime import date, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.model.arrays import Array
from pip_assets.model.columns import whole

_START = datetime(1960, 1, 1)
_DAYS_TO_1970, _MILLISECONDS_A_DAY = 3653, 86_400_000
_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def unit_of(format: str) -> str:
    """The letter that follows %t. Empty if the format is not of a date or time."""
    found = re.match(r"%-?(?:t([cCdwmqhyb])|(d))", format)
    return (found[1] or found[2]) if found else ""


def as_dates(numbers: Array, format: str) -> Array | None:
    """Times, or the first day of each period. None unless the numbers all stand for dates."""
    unit = unit_of(format)
    # Leap seconds (%tC) and business calendars (%tb) need tables that the file does not hold.
    if unit in ("", "C", "b") or not (
        pa.types.is_integer(numbers.type) or pa.types.is_floating(numbers.type)
    ):
        return None
    encoded: Any = whole(numbers).dictionary_encode()
    try:
        found = [_moment(number, unit) for number in encoded.dictionary.to_pylist()]
    except (OverflowError, ValueError):
        return None
    return pa.array(found, pa.timestamp("ms") if unit == "c" else pa.date32()).take(encoded.indices)


def date_name(number: float, format: str) -> str | None:
    """Such as 2018-03-04, or 2018q1 as Stata writes a period. None if the number stands for no date."""
    if (unit := unit_of(format)) in ("", "C", "b", "y"):
        return None
    try:
        moment = _moment(number, unit)
    except (OverflowError, ValueError):
        return None
    return f"{moment.year}{unit}{int(number % _IN_A_YEAR[unit]) + 1}" if unit in _IN_A_YEAR else str(moment)


def as_numbers(dates: Any) -> tuple[Array, str]:
    """Dates or times as Stata's numbers, and their format. A time with a zone is taken in UTC."""
    if pa.types.is_date(dates.type):
        return pc.add(dates.cast(pa.date32()).cast(pa.int32()), _DAYS_TO_1970), "%td"
    if pa.types.is_time(dates.type):
        since_midnight = dates.cast(pa.time32("ms"), safe=False).cast(pa.int32())
        return since_midnight.cast(pa.float64()), "%tcHH:MM:SS"
    since_1970 = dates.cast(pa.timestamp("ms", dates.type.tz), safe=False).cast(pa.int64())
    return pc.add(since_1970, _DAYS_TO_1970 * _MILLISECONDS_A_DAY).cast(pa.float64()), "%tc"


def _moment(number: float, unit: str) -> date:
    if unit == "c":
        return _START + timedelta(milliseconds=round(number))
    whole_number = int(number // 1)
    if unit == "d":
        return _START.date() + timedelta(whole_number)
    if unit == "y":
        return date(whole_number, 1, 1)
    years, within = divmod(whole_number, _IN_A_YEAR[unit])
    if unit == "w":
        return date(_START.year + years, 1, 1) + timedelta(weeks=within)
    return date(_START.year + years, 1 + within * 12 // _IN_A_YEAR[unit], 1)
