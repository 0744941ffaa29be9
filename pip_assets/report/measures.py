"""How figures are named and written. The median is never shown: it is one household's own value."""

import math

_FORMATS = {"headcount": "{:.1%}", "mean_ppp": "${:,.2f}", "gini": "{:.3f}", "population": "{:,.0f}"}
_CLOSER_FORMATS = _FORMATS | {"headcount": "{:.2%}"}
_MAGNITUDES = ((1e9, " bn"), (1e6, " m"))


def figure(value: float | None, measure: str, closer: bool = False) -> str:
    return "n/a" if value is None else (_CLOSER_FORMATS if closer else _FORMATS)[measure].format(value)


def can_be_seen(old: float | None, new: float | None, measure: str) -> bool:
    """Whether a change shows in the most digits that a figure is given with."""
    return figure(old, measure, True) != figure(new, measure, True)


def apart(old: float | None, new: float | None, measure: str) -> tuple[str, str]:
    """Both figures, with a further digit if they need it to be told apart."""
    closer = figure(old, measure) == figure(new, measure)
    return figure(old, measure, closer), figure(new, measure, closer)


def pair(old: float | None, new: float | None, measure: str) -> str:
    if not can_be_seen(old, new, measure):
        return f"{figure(new, measure, True)} in both"
    return " \N{RIGHTWARDS ARROW} ".join(apart(old, new, measure))


def signed(value: float, whole: bool = False) -> str:
    """To three digits, so that a small move does not read as none. People are `whole`."""
    value = round(value) if whole else value
    size, suffix = next(((size, s) for size, s in _MAGNITUDES if abs(value) >= size), (1, ""))
    amount = float(f"{abs(value) / size:.3g}")
    if not amount:
        return "0"
    decimals = 0 if whole and size == 1 else max(2 - math.floor(math.log10(amount)), 0)
    digits = f"{amount:,.{decimals}f}" if decimals <= 6 else f"{amount:.1e}"
    return ("+" if value > 0 else "\N{MINUS SIGN}") + digits + suffix


def exactly(change: int) -> str:
    """To the person, so that parts add up as they are shown."""
    return f"{change:+,}".replace("-", "\N{MINUS SIGN}") if change else "0"


def people(number: int, unit: str = "million") -> str:
    return f"{number / 1e6:,.1f} {unit}" if number >= 1e6 else f"{number:,}"


def millions(number: int | None) -> str:
    return "n/a" if number is None else f"{number / 1e6:,.2f}"


def round_people(number: float) -> str:
    """For an axis."""
    size, suffix = next(((size, s) for size, s in (*_MAGNITUDES, (1e3, " k")) if number >= size), (1, ""))
    return f"{number / size:g}{suffix}"
