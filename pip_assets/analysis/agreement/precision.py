"""How finely a table was saved, and so how far its figures may be from the true ones."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

# PIP's JSON has four. To allow for fewer would let real differences through.
FEWEST_DECIMALS = 4
_ALWAYS_ROUNDED = {"population": 0, "poor": 0, "societal_line": 3}  # To so many decimals, by PIP itself.
SINGLE = 2.0**-23  # Twice a float's rounding, since Stata's text export rounds it once more.


class Precision(NamedTuple):
    decimals: int  # The most that any figure of the column has.
    allowed: int  # The decimal whose rounding is allowed for.
    is_single: bool  # Stata's `float`.

    @property
    def is_coarse(self) -> bool:
        """Whether it may have been rounded by more than is allowed for."""
        return self.decimals < self.allowed

    def slack(self, value: float) -> float:
        return 0.5 * 10.0**-self.allowed + self.is_single * SINGLE * abs(value)


def precisions(columns: Mapping[str, Sequence[float]]) -> dict[str, Precision]:
    own = {name: _precision(set(values)) for name, values in columns.items() if values}
    finest = max([FEWEST_DECIMALS, *(each.decimals for each in own.values())])
    # A column of round figures, such as a rate of 0, is as fine as the rest of its table.
    return {
        name: each
        if each.decimals >= _ALWAYS_ROUNDED.get(name, FEWEST_DECIMALS)
        else each._replace(allowed=finest)
        for name, each in own.items()
    }


def as_typed(value: float) -> float:
    """2.15 for the 2.1500000954 that single precision makes of it. Any other value is kept."""
    return float(str(np.float32(value))) if _is_single(value) else value


def _is_single(value: float) -> bool:
    return abs(value) < 1e38 and abs(float(np.float32(value)) - value) <= 1e-13 * abs(value)


def _precision(values: set[float]) -> Precision:
    typed = set(map(as_typed, values)) if all(map(_is_single, values)) else values
    # The last digits are noise where a program has parsed 0.0098 as 0.009800000000000001.
    exponents = (Decimal(f"{value:.14g}").normalize().as_tuple().exponent for value in typed)
    decimals = max(0, *(-int(each) for each in exponents))
    return Precision(decimals, decimals, typed != values)
