"""What decisions and waivers share: a person's own words, and the day on which they end."""

import re
from datetime import date, datetime

from pip_assets.model.errors import UsageError

# What offered commands and --help put in the place of a person's words.
_PLACEHOLDER = re.compile(r"[\W_]*|<.*>|REASON|WHO|AUTHOR|NAME|TEXT|(?i:todo|tbd)")


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def own_words(text: str, option: str) -> str:
    """The text without its outer spaces. Raises `UsageError` for a blank or a placeholder."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"This needs a reason, and who gave it. Give {option}.")
    if is_placeholder(text):
        raise UsageError(f'{option} "{text.strip()}" is a placeholder. Put your own words in its place.')
    return text.strip()


def note_in(text: str) -> str:
    """A public note, which may be blank."""
    return own_words(text, "--public-note") if text and text.strip() else ""


def end_date(given: date | str | None, option: str, today: date) -> date | None:
    """From a date, or from text such as 2030-01-01. Raises `UsageError` unless it is after today."""
    if given is None:
        return None
    try:
        day = datetime.fromisoformat(str(given).strip()).date()
    except ValueError:
        raise UsageError(f"{option} {str(given)[:40]!r} is not a date. Write it as YYYY-MM-DD.") from None
    if day <= today:
        raise UsageError(f"What ends on {day} has ended already. Give a later date for {option}.")
    return day
