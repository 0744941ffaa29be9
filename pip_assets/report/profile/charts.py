"""The axes of a profile's charts. The template draws the marks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pip_assets.analysis.profile.profile import Growth, Histogram, Point
from pip_assets.report.line_chart import scale, ticks
from pip_assets.report.measures import round_people

WIDTH, HEIGHT = 400, 270
LEFT, RIGHT, TOP, BOTTOM = 44, 382, 22, 228
_FIFTHS = [k / 5 for k in range(6)]
_LEAST_GROWTH_SPAN = 0.01  # So that noise is not drawn as a steep slope.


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


def histogram_axes(histogram: Histogram, line: float) -> Axes:
    end = max(line * 1.1, *(each.high or 0 for each in histogram.bins))
    across = [tick for tick in ticks(0, end, 7) if tick <= end]
    up = ticks(0, max(each.height or 0 for each in histogram.bins) or 1, 6)
    return _axes(end, [(tick, round_people(tick)) for tick in across], up)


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
