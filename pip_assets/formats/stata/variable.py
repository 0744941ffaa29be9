"""What a Stata file says of a column."""

from collections.abc import Mapping
from typing import NamedTuple


class Variable(NamedTuple):
    label: str  # Stata keeps 80 characters.
    codes: Mapping[int, str] = {}  # Its value labels.
