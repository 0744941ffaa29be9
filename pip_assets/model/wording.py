"""Phrases that many messages share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import groupby

# All but the tab and line ends, which lay text out.
CONTROL_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
# What the marks on the world's figures mean.
MEANINGS = {
    "projection": "surveys near the year cover too few people",
    "nowcast": "it rests on forecast growth",
    "modelled": "predicted by a model, for lack of a survey to line up",
}


def visible(text: str) -> str:
    """Spells out control characters, so that a label or a file's name cannot command a terminal."""
    return re.sub(CONTROL_CHARACTERS, lambda found: f"\\x{ord(found[0]):02x}", text)


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty when nothing is close."""
    spellings = {name.casefold(): name for name in known}
    matches = get_close_matches(typed.casefold()[:200], spellings, n=1)
    return f" Did you mean {spellings[matches[0]]}?" if matches else ""


def some_of(items: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """The first few items, followed by "and N more" if there are others."""
    texts = list(map(str, items))
    rest = f"{separator.rstrip(', ')} {and_more(len(texts) - most)}" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def and_more(count: int) -> str:
    return f"and {count:,} more"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as "1 survey" or "2,070 surveys"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def in_millions(people: float, sign: str = "") -> str:
    """Such as "648.06 million", or "12,345" for less than 100,000."""
    return f"{people / 1e6:{sign},.2f} million" if abs(people) >= 1e5 else f"{people:{sign},.0f}"


def line_name(amount: float, unit: str = "ppp_per_day") -> str:
    if unit == "lcu_per_year":
        return f"{amount:,.10g} LCU a year"
    return f"${amount:,.2f}" if round(amount, 2) == amount else f"${amount:,.10g}"


def years_in_words(years: Iterable[int]) -> str:
    """Such as "1998, 2001-2004 and 2010"."""
    runs = [
        [year for _, year in run] for _, run in groupby(enumerate(sorted(years)), lambda at: at[1] - at[0])
    ]
    *most, last = (str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"{', '.join(most)} and {last}" if most else last


def negatives_in_words(rows: int, weight_share: float, treatment: str) -> str:
    fate = {"dropped": "dropped", "zero": "set to zero", "kept": "kept, and as zero in PPP figures"}[
        treatment
    ]
    return f"Welfare is negative in {counted(rows, 'row')}, with {weight_share:.2%} of the weight: {fate}."
