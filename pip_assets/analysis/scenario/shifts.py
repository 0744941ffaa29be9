"""The rule of a scenario: a country's base year, after growth and a change of its Gini.

Welfare y becomes growth * ((1 - fall) * y + fall * mean), and is then raised to the floor. That keeps
everyone's rank, so poverty at a line is read from the base year, at the welfare that becomes the line.
"""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pip_assets.estimates.distribution import Distribution, Floats, total
from pip_assets.estimates.query import FLOORS
from pip_assets.lineup.methods import Method
from pip_assets.lineup.poverty import (
    PROSPERITY_LINES,
    Distributions,
    Part,
    parts_of,
    societal_line,
    stacked,
)
from pip_assets.lineup.results import LinedUp, Poverty, Terms


class Shift(NamedTuple):
    """All that has changed since the base year."""

    growth: float = 1.0  # The factor of mean welfare.
    fall: float = 0.0  # The share by which the Gini falls. Below 0 it rises.

    def applied(self, welfare: float, mean: float) -> float:
        return self.growth * ((1 - self.fall) * welfare + self.fall * mean)


def shifted(
    row: LinedUp,
    nation: Sequence[LinedUp],
    shifts: Sequence[Shift],
    distributions: Distributions,
    terms: Terms,
) -> list[LinedUp]:
    """The row after each shift. `nation` has the rows that make up its country, such as urban and rural."""
    method, floor = terms.method, terms.method.floor
    mean = _average(nation, [_floored_mean(each, distributions, method) for each in nation])
    stated_mean = _average(nation, [each.mean_ppp for each in nation])
    slopes = np.array([each.growth * (1 - each.fall) for each in shifts])
    added = np.array([each.growth * each.fall * mean for each in shifts])
    # Older releases hold no median.
    median = row.median_ppp or Distribution(*stacked(nation, distributions, method)).median()
    medians = np.maximum(slopes * median + added, floor).tolist()
    # The last line is the societal one. Where the PPP year has none, any will do.
    lines = [[*terms.lines, societal_line(m, terms.ppp_year) if row.societal_line else 1] for m in medians]
    figures = _poverty(parts_of(row, distributions, method), np.array(lines), slopes, added, floor)
    base, people = stacked([row], distributions, method)
    share, found = people / people.sum(), []
    for at, shift in enumerate(shifts):
        if shift == Shift():  # A release's own figures are more exact than its bins.
            found.append(row)
            continue
        unfloored = slopes[at] * base + added[at]
        welfare = np.maximum(unfloored, floor)
        if shift.fall:  # The Watts index is no sum of powers, so a moved line does not give it.
            figures[at, :-1, -1] = [_watts(welfare, share, line) for line in terms.lines]
        *poverty, societal = map(Poverty._make, figures[at].tolist())
        by_floor = total(share, welfare - unfloored) if method.stacks else 0.0
        found.append(
            replace(
                row,
                surveys=tuple(
                    replace(each, predicted_mean_ppp=shift.applied(each.predicted_mean_ppp, stated_mean))
                    for each in row.surveys
                ),
                mean_ppp=shift.applied(row.mean_ppp, stated_mean) + by_floor,
                poverty=tuple(poverty),
                prosperity_gap=row.prosperity_gap and _prosperity_gap(welfare, share, terms),
                median_ppp=row.median_ppp and medians[at],
                societal_line=row.societal_line and lines[at][-1],
                societal_headcount=societal.headcount if row.societal_line else None,
            )
        )
    return found


def _poverty(parts: Sequence[Part], lines: Floats, slopes: Floats, added: Floats, floor: float) -> Floats:
    """By shift, line and measure, when welfare y becomes slope * y + added."""
    moved = (lines - added[:, None]) / slopes[:, None]
    has_poor = moved > 0
    moved = np.where(has_poor, moved, 1)
    floors = np.repeat(np.maximum((floor - added) / slopes, floor), lines.shape[1])
    figures = np.zeros((*lines.shape, len(Poverty._fields)))
    for distribution, weight, scale, first_floor in parts:
        own = distribution.below(moved.ravel() / scale, np.maximum(floors / scale, first_floor))
        figures += weight * own.reshape(figures.shape)
    # A shortfall was measured as a share of the moved line.
    ratio = 1 - added[:, None] / lines
    figures[..., 0] = np.minimum(figures[..., 0], 1)
    figures[..., 1] *= ratio
    figures[..., 2] *= ratio**2
    return np.where(has_poor[..., None], figures, 0)


def _watts(welfare: Floats, share: Floats, line: float) -> float:
    poor = (welfare > 0) & (welfare < line)
    return total(share[poor], np.log(line / welfare[poor]))


def _prosperity_gap(welfare: Floats, share: Floats, terms: Terms) -> float:
    floored = np.maximum(welfare, terms.method.floor or FLOORS[terms.ppp_year])
    return total(share, PROSPERITY_LINES[terms.ppp_year] / floored)


def _floored_mean(row: LinedUp, distributions: Distributions, method: Method) -> float:
    """The older methods state a mean without what the floor adds."""
    mean = row.mean_ppp
    for part in () if method.stacks else parts_of(row, distributions, method):
        values, share = part.distribution.points()
        mean += part.weight * total(share, np.maximum(method.floor - values * part.scale, 0))
    return mean


def _average(rows: Sequence[LinedUp], values: Sequence[float]) -> float:
    people = [row.population or 1 for row in rows]
    return fsum(value * (own / fsum(people)) for value, own in zip(values, people, strict=True))
