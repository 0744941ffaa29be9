"""Did-you-mean for names that people type."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty when nothing is close."""
    spellings = {name.casefold(): name for name in known}
    matches = get_close_matches(typed.casefold()[:200], spellings, n=1)
    return f" Did you mean {spellings[matches[0]]}?" if matches else ""
