"""Keeps a command's output within two screens, by sharing the lines among its lists.

Output is printed at once up to the first list. The rest is held until the command ends, since only then
is it known how much room the lists have.
"""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from pip_assets.model.wording import and_more

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

MOST_LINES = 60
_PIPED_WIDTH = 10_000  # A file or a pipe has no edge to wrap at.


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


@dataclass
class Piece:
    """Text or a table that is printed whole."""

    content: "Text | Table"
    stderr: bool = False

    @cached_property
    def height(self) -> int:
        from rich.text import Text

        output = console(stderr=self.stderr)
        if isinstance(self.content, Text):
            lines = self.content.split(allow_blank=True)
            return sum(max(-(-line.cell_len // output.width), 1) for line in lines)
        return len(output.render_lines(self.content, pad=False))

    def print(self) -> None:
        from rich.text import Text

        console(stderr=self.stderr).print(self.content, soft_wrap=isinstance(self.content, Text))


@dataclass(eq=False)
class Listing:
    """Items of which only the first need be shown. `draw` prints that many, with any heading."""

    count: int
    draw: Callable[[int], None]
    what: str  # A plural, which names it if there is no room for any.
    most: int = MOST_LINES
    advice: str = ""
    is_minor: bool = False  # It only gets the room that the others leave.
    stderr: bool = False
    drawn: dict[int, list[Piece]] = field(default_factory=dict)


class Screen:
    def __init__(self) -> None:
        self.shows_all = False
        self.advice = "--json lists them."  # Unless the command has --all.
        self._printed = 0
        self._held: list[Piece | Listing] = []
        self._drawing: list[list[Piece]] = []

    def add(self, part: Piece | Listing) -> None:
        if isinstance(part, Piece):
            if self._drawing or self._held:
                (self._drawing[-1] if self._drawing else self._held).append(part)
            else:
                self._print([part])
        elif part.count and self.shows_all:
            part.draw(part.count)
        elif part.count and self._drawing:  # A list within another's item has only its own limit.
            self._drawing[-1] += self._pieces(part, min(part.count, part.most))
        elif part.count:
            self._held.append(part)

    def flush(self) -> None:
        held, self._held = self._held, []
        lists = [part for part in held if isinstance(part, Listing)]
        room = MOST_LINES - self._printed - _height([part for part in held if isinstance(part, Piece)])
        shown = self._share(lists, room)
        unshown = [each for each in lists if not shown[each]]
        for part in held:
            self._print([part] if isinstance(part, Piece) else self._pieces(part, shown[part]))
            if unshown and part is lists[-1]:
                self._print(self._mention(unshown))

    def _share(self, lists: Sequence[Listing], room: int) -> dict[Listing, int]:
        """How many items each list shows."""
        wanted = {each: min(each.count, each.most, MOST_LINES) for each in lists}

        def height(each: Listing, count: int) -> int:
            return _height(self._pieces(each, count))

        if sum(height(each, wanted[each]) for each in lists) <= room:
            return wanted
        shown, room = dict.fromkeys(lists, 0), room - _height(self._mention(lists))

        def grow(each: Listing, lines: int) -> int:
            before = height(each, shown[each])
            if height(each, wanted[each]) <= before + lines:  # Whole, it needs no line about the rest.
                shown[each] = wanted[each]
            else:
                fitting = bisect_right(range(wanted[each]), before + lines, key=lambda n: height(each, n))
                shown[each] = max(fitting - 1, shown[each])
            return height(each, shown[each]) - before

        # Equal shares, the shortest list first so that the others get what it leaves.
        major = sorted((each for each in lists if not each.is_minor), key=lambda e: height(e, wanted[e]))
        for done, each in enumerate(major):
            room -= grow(each, room // (len(major) - done))
        for each in sorted(lists, key=lambda each: each.is_minor):
            room -= grow(each, room)
        return shown

    def _pieces(self, listing: Listing, count: int) -> list[Piece]:
        if count and count not in listing.drawn:
            self._drawing.append([])
            try:
                listing.draw(count)
            finally:
                pieces = listing.drawn[count] = self._drawing.pop()
            if rest := listing.count - count:
                pieces.append(
                    _aside(f"... {and_more(rest)}. {listing.advice or self.advice}", listing.stderr)
                )
        return listing.drawn.get(count, [])

    def _mention(self, lists: Sequence[Listing]) -> list[Piece]:
        names = defaultdict(list)
        for each in lists:
            names[each.advice or self.advice, each.stderr].append(f"{each.what} ({each.count:,})")
        return [
            _aside(f"Not shown: {', '.join(own)}. {advice}", stderr)
            for (advice, stderr), own in names.items()
        ]

    def _print(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            piece.print()
            self._printed += 0 if self.shows_all else piece.height


_SCREEN = ContextVar[Screen | None]("screen", default=None)


def screen() -> Screen:
    """That of the command. Outside one, nothing is cut or held."""
    if (current := _SCREEN.get()) is None:
        current = Screen()
        current.shows_all = True
    return current


@contextmanager
def two_screens() -> Iterator[None]:
    token = _SCREEN.set(Screen())
    try:
        yield
    finally:
        screen().flush()
        _SCREEN.reset(token)


def take_show_all(is_given: bool) -> bool:
    """The callback of --all."""
    current = screen()
    current.shows_all, current.advice = bool(is_given), "--all shows them."
    return is_given


def _height(pieces: Sequence[Piece]) -> int:
    return sum(piece.height for piece in pieces)


def _aside(text: str, stderr: bool) -> Piece:
    from rich.text import Text

    return Piece(Text(text, "dim"), stderr)
