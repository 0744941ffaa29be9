"""Parses numbers as people and spreadsheets write them, with either decimal mark."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

BLANKS = frozenset({"", ".", "..", "...", "-", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"})

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SPACES = " '\u00a0\u2009\u202f\u2019"
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_AMBIGUOUS = re.compile(_EITHER_WAY)


def _cell_pattern(pattern: str) -> re.Pattern[str]:
    """Matches one cell, or counts the cells of a text that has one to a line."""
    return re.compile(f"^(?!{_EITHER_WAY}$)[+-]?(?:{pattern})$", re.MULTILINE | re.ASCII)


_WHOLE = _cell_pattern(r"\d+(?:[eE][+-]?\d+)?")
_DECIMAL = {mark: _cell_pattern(rf"(?:\d*[{mark}]\d+|\d+[{mark}])(?:[eE][+-]?\d+)?") for mark in ".,"}
# By the mark between thousands. Groups of two are the lakhs and crores of South Asia.
_GROUPED = {
    mark: _cell_pattern(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}(?:[{other}]\d+)?")
    for mark, other in _OTHER_MARK.items()
}
_SPACED = _cell_pattern(rf"[1-9]\d{{0,2}}(?:[{_SPACES}]\d{{3}})+(?:[.,]\d+)?")


class NumberParser:
    """Reads one table's numbers. `1,234` and `1.234` mean what the table's other numbers show them to."""

    def __init__(
        self,
        number_cells: Callable[[], Iterable[object]],
        usual_mark: str | None,
        stated_mark: str | None = None,
    ) -> None:
        """The decimal mark is `stated_mark`, or else what the cells show, or else `usual_mark`."""
        self._number_cells = number_cells
        self._usual_mark = usual_mark
        self._stated_mark = stated_mark

    @property
    def has_decimal_point(self) -> bool:
        """Whether 1.5 reads as one and a half."""
        return self.meanings.get(".") != ""

    def ambiguous_cell(self, cells: Collection[str]) -> str | None:
        """Finds a cell such as 12.500 that would be read as a fraction, in a column that also has 850.

        No program writes decimals so: it pads all of them with zeros, or none.
        """
        marked = [cell for cell in cells if not _WHOLE.fullmatch(cell)]
        is_mixed = any(0 < len(cell.lstrip("0")) < 4 for cell in cells)
        if self._stated_mark or not is_mixed or not all(map(_AMBIGUOUS.fullmatch, marked)):
            return None
        return next((c for c in marked if c.endswith("0") and self.meanings.get(c[-4]) == "."), None)

    def read(self, cell: object) -> float | None:
        """A cell's number, or None for a blank. A ValueError's text continues a sentence about the cell."""
        if type(cell) is float:
            return cell
        text = str(cell).strip()
        # The usual case, quickly. Three decimals might be thousands, and hundreds of digits overflow.
        if text[-4:-3] != "." and text.replace(".", "", 1).isdecimal() and len(text) < 300:
            return float(text)
        if text.lower() in BLANKS:
            return None
        value = float(self._plain(text.replace("\u2212", "-")))
        if not math.isfinite(value):
            raise ValueError("is too large")
        return value

    def _plain(self, text: str) -> str:
        if _AMBIGUOUS.fullmatch(text):
            mark = text[-4]
            if (meaning := self.meanings.get(mark)) is None:
                raise ValueError(
                    f"could be {text.replace(mark, '')} or {text.replace(mark, '.')}0, as the table's other "
                    f"numbers do not show what the {_MARK_NAMES[mark]} means"
                )
            return text.replace(mark, meaning)
        if _WHOLE.fullmatch(text):
            return text
        for mark in ".,":
            # In a table of decimal points, 1.039.512 is a slip of the hand.
            if _DECIMAL[mark].fullmatch(text) and self.meanings.get(mark) != "":
                return text.replace(",", ".")
            if _GROUPED[mark].fullmatch(text) and self.meanings.get(mark) != ".":
                return text.replace(mark, "").replace(",", ".")
        if _SPACED.fullmatch(text):
            return re.sub(f"[{_SPACES}]", "", text).replace(",", ".")
        raise ValueError("is not a number" + (" as this table writes them" if text[-1].isdigit() else ""))

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What to put in a mark's place: a decimal point, or nothing. A mark in doubt has no key."""
        if self._stated_mark:
            return {self._stated_mark: ".", _OTHER_MARK[self._stated_mark]: ""}
        text = "\n".join([cell.strip() for cell in self._number_cells() if type(cell) is str])
        decimal = {mark: len(_DECIMAL[mark].findall(text)) if mark in text else 0 for mark in ".,"}
        grouped = {mark: len(_GROUPED[mark].findall(text)) if mark in text else 0 for mark in ".,"}
        meanings = {}
        # By majority, so that one mistyped cell does not put the others in doubt.
        for mark, other in _OTHER_MARK.items():
            for_decimals, against = decimal[mark] + grouped[other], decimal[other] + grouped[mark]
            if for_decimals > against or (mark == self._usual_mark and not against):
                meanings[mark] = "."
            elif grouped[mark] > decimal[mark] and against > for_decimals:
                meanings[mark] = ""
        return meanings
