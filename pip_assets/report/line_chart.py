"""Where the marks of a trend's chart go. The template draws them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pip_assets.report.trends import Point, Trend

WIDTH, HEIGHT = 280, 150
LEFT, RIGHT, TOP, BOTTOM = 42, 266, 10, 128
# The least that an axis spans, so that noise is not drawn as a steep slope.
_LEAST_SPAN = {"headcount": 0.02, "mean_ppp": 1.0, "gini": 0.1}
_LEAST_YEARS = 4
_VISIBLE_MOVE = 1.5


class Mark(NamedTuple):
    point: Point
    value: float
    x: float
    y: float
    earlier_y: float | None


class LineChart(NamedTuple):
    spells: list[list[Mark]]
    breaks: list[float]
    years: list[tuple[float, int]]
    levels: list[tuple[float, str]]


def line_chart(trend: Trend, measure: str) -> LineChart | None:
    """None if no survey has this figure."""
    values = [value for point in trend.points if (value := getattr(point.row, measure)) is not None]
    if not values:
        return None
    values += [point.earlier[measure] for point in trend.points if measure in point.earlier]
    low, high = min(values) if measure == "gini" else 0, max(values)
    spare = max(_LEAST_SPAN[measure] - (high - low), 0)
    low = max(low - spare / 2, 0)
    levels = ticks(low, max(high, low + _LEAST_SPAN[measure]))
    first, last = trend.points[0].year, trend.points[-1].year
    margin = max((_LEAST_YEARS - (last - first)) / 2, (last - first) / 40)
    first, last = first - margin, last + margin
    x, y = scale(first, last, LEFT, RIGHT), scale(levels[0], levels[-1], BOTTOM, TOP)

    def marks(spell: list[Point]) -> list[Mark]:
        found = []
        for point in spell:
            if (value := getattr(point.row, measure)) is not None:
                was = y(point.earlier.get(measure, value))
                is_apart = abs(was - y(value)) >= _VISIBLE_MOVE
                found.append(Mark(point, value, x(point.year), y(value), was if is_apart else None))
        return found

    return LineChart(
        [marks(spell) for spell in trend.spells],
        [x(point.break_year) for point in trend.breaks],
        [(x(year), round(year)) for year in ticks(first, last, 5) if first <= year <= last],
        [(y(level), _tick_label(level, measure)) for level in levels],
    )


def ticks(low: float, high: float, most_steps: int = 4) -> list[float]:
    """Round values, from one at or below `low` to one at or above `high`."""
    least = (high - low) / most_steps
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))
    start, end = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [count * step for count in range(start, end + 1)]


def scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)


def _tick_label(level: float, measure: str) -> str:
    if measure == "headcount":
        return f"{level * 100:g}%"
    return f"{level:.2f}" if measure == "gini" else f"${level:g}"
