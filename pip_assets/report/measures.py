"""How figures are named and written. The median is never shown: it is one household's own value."""

import math

_FORMATS = {"headcount": "{:.1%}", "mean_ppp": "${:,.2f}", "gini": "{:.3f}", "population": "{:,.0f}"}
_CLOSER_FORMATS = _FORMATS | {"headcount": "{:.2%}", "mean_ppp": "${:,.3f}", "gini": "{:.4f}"}
_MAGNITUDES = ((1e9, " bn"), (1e6, " m"))


def figure(value: float | None, measure: str, closer: bool = False) -> str:
    return "n/a" if value is None else (_CLOSER_FORMATS if closer else _FORMATS)[measure].format(value)


def signed(value: float) -> str:
    """To three digits, so that a small move does not read as none."""
    size, suffix = next(((size, s) for size, s in _MAGNITUDES if abs(value) >= size), (1, ""))
    amount = float(f"{abs(value) / size:.3g}")
    if not amount:
        return "0"
    decimals = max(2 - math.floor(math.log10(amount)), 0)
    digits = f"{amount:,.{decimals}f}" if decimals <= 6 else f"{amount:.1e}"
    return ("+" if value > 0 else "\N{MINUS SIGN}") + digits + suffix
