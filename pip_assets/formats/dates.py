"""Dates as people and spreadsheets write them in a CSV file."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from pip_assets.model.errors import TableError

_SPELLINGS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
)


class DateReader:
    """Reads the dates of one file, whose `texts` together may show whether the day or the month is first."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._spellings = _spellings_that_fit(texts)

    def if_clear(self, text: str) -> date | None:
        dates = _dates(text, self._spellings)
        return dates.pop() if len(dates) == 1 else None

    def required(self, text: str, place: str) -> date | None:
        """None only for a blank. Raises `TableError` for any other text that is not one date."""
        if text and len(dates := _dates(text, self._spellings)) != 1:
            cause = "could be day first or month first" if dates else "is not a date"
            raise TableError(f"{place}, {text[:40]!r}, {cause}. Write it as YYYY-MM-DD.")
        return self.if_clear(text)


def _spellings_that_fit(texts: Iterable[str]) -> list[str]:
    """A spreadsheet spells every date one way, so one that can only be day first settles the others."""
    written, ruled_out = set(texts), set[str]()
    for first, other in (("%d %m", "%m %d"), ("%m %d", "%d %m")):
        own, others = ([s for s in _SPELLINGS if s.startswith(start)] for start in (first, other))
        if any(_dates(text, own) and not _dates(text, others) for text in written):
            ruled_out.update(others)
    fitting = [spelling for spelling in _SPELLINGS if spelling not in ruled_out]
    return fitting if any(s.startswith(("%d %m", "%m %d")) for s in fitting) else list(_SPELLINGS)


def _dates(text: str, spellings: Sequence[str]) -> set[date]:
    text = re.sub(r"[T ]\d{1,2}:\d\d.*", "", text)
    words = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", re.sub(r"[\s,./-]+", " ", text).strip())
    dates = set()
    for spelling in spellings:
        try:
            dates.add(datetime.strptime(words, spelling).date())
        except ValueError:
            continue
    return dates
