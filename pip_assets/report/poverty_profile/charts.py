"""Where the axes and words of a profile's charts go. The template draws the marks."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from pip_assets.analysis.poverty_profile.contents import Breakdown, Figure, Growth, Histogram, Point
from pip_assets.model.wording import visible
from pip_assets.report.line_chart import scale, ticks
from pip_assets.report.measures import round_people
from pip_assets.report.poverty_profile.names import group_name

WIDTH, MARGIN, LINE = 480, 10, 15
LEFT, RIGHT, TOP, BOTTOM, HEIGHT = 56, 446, 22, 232, 278  # Of a curve, below its title.
_LONGEST_NAME, _BARS_RIGHT = 170, 416
_FIFTHS = [k / 5 for k in range(6)]
_LEAST_GROWTH_SPAN = 0.01  # So that noise is not drawn as a steep slope.
_TALLEST = 640  # More bars go in a further chart, so that each fits a page.
_LONGEST_AMOUNT = 1e7  # That an axis has room to write in full.


class Axes(NamedTuple):
    x: Callable[[float], float]
    y: Callable[[float], float]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]

    def path(self, points: Sequence[Point], shift: float = 0) -> str:
        """An SVG path through the points, moved left by `shift`. A blank point breaks it."""
        steps, move = [], "M"
        for point in points:
            if point.value is not None:
                steps.append(f"{move}{self.x(point.rank - shift)} {self.y(point.value)}")
            move = "M" if point.value is None else "L"
        return "".join(steps)


class Bar(NamedTuple):
    name: list[str]  # Its lines.
    rate: Figure
    middle: float
    is_total: bool


class Bars(NamedTuple):
    x: Callable[[float], float]
    across: list[tuple[float, str]]
    bars: list[Bar]
    bottom: float


def wrapped(text: str, size: float, room: float = WIDTH - 2 * MARGIN, most: int | None = None) -> list[str]:
    """SVG does not wrap text."""
    text = re.sub("[\ufffe\uffff]", "", visible(text))  # XML allows neither.
    for letters in range(min(max(len(text), 2), int(3 * room / size)), 1, -1):
        lines = textwrap.wrap(text, letters, max_lines=most, placeholder="\N{HORIZONTAL ELLIPSIS}")
        if all(_width(line, size) <= room for line in lines):
            break
    return lines


def _width(text: str, size: float) -> float:
    """In a wide font, since the reader's is not known."""
    ems = (1.0 if cell_len(c) > 1 or c in "MWmw%" else 0.35 if c in " ,.()'fijlt" else 0.62 for c in text)
    return size * (sum(ems) + 0.1 * sum(map(str.isupper, text)))


def rate_ticks(table: Breakdown) -> list[float]:
    """They reach past every interval."""
    highest = max(g.headcount.high or g.headcount.value or 0 for g in (*table.groups, table.total))
    return ticks(0, max(highest, 0.05), 5)


def rate_bars(table: Breakdown) -> Iterator[Bars]:
    """The groups that are shown and the total, on one scale."""
    across = rate_ticks(table)
    groups = [group for group in (*table.groups, table.total) if not group.note]
    names = [wrapped(group_name(table, group), 12, _LONGEST_NAME, most=4) for group in groups]
    left = 2 * MARGIN + round(max(_width(line, 12) for name in names for line in name))
    x = scale(0, across[-1], left, _BARS_RIGHT)
    marks = [(x(at), label) for at, label in _percents(across)]
    bars, bottom = list[Bar](), 0.0
    for group, name in zip(groups, names, strict=True):
        if bottom > _TALLEST and group is not table.total:
            yield Bars(x, marks, bars, bottom)
            bars, bottom = [], 0.0
        height = 9 + LINE * max(len(name), 1)
        bars.append(Bar(name, group.headcount, bottom + height / 2, group is table.total))
        bottom += height
    if len(bars) > 1:
        yield Bars(x, marks, bars, bottom)


def histogram_axes(histogram: Histogram, line: float) -> Axes:
    end = max(line * 1.1, *(each.high or 0 for each in histogram.bins))
    written = "{:,.10g}".format if end < _LONGEST_AMOUNT else round_people
    across = [(tick, written(tick)) for tick in ticks(0, end, 6) if tick <= end]
    return _axes(end, across, ticks(0, max(each.height or 0 for each in histogram.bins) or 1, 6))


def lorenz_axes(points: Sequence[Point]) -> Axes:
    return _axes(1, _percents(_FIFTHS), ticks(min(point.value or 0 for point in points), 1, 6))


def growth_axes(growth: Growth) -> Axes:
    rates = [0, growth.of_mean, *(point.value or 0 for point in growth.points)]
    return _axes(1, _percents(_FIFTHS), ticks(min(rates), max(*rates, min(rates) + _LEAST_GROWTH_SPAN), 6))


def _axes(end: float, across: list[tuple[float, str]], up: list[float]) -> Axes:
    x, y = scale(0, end, LEFT, RIGHT), scale(up[0], up[-1], BOTTOM, TOP)
    return Axes(
        x, y, [(x(at), label) for at, label in across], [(y(at), label) for at, label in _percents(up)]
    )


def _percents(values: list[float]) -> list[tuple[float, str]]:
    return [(value, f"{value * 100:g}%".replace("-", "\N{MINUS SIGN}")) for value in values]
