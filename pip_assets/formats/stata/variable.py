"""What a Stata file says of a column."""

from collections.abc import Mapping
from typing import NamedTuple


class Variable(NamedTuple):
    label: str = ""  # Stata keeps 80 characters.
    # Its value labels. For a column of text they are the codes that Stata's `encode` would give it.
    codes: Mapping[int, str] = {}
    format: str = ""  # The display format of a date or time, such as %td. Empty for any other column.
