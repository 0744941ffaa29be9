"""A country's poverty in each reference year, from its surveys scaled to their predicted means."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pip_assets.estimates.distribution import Distribution, Floats, total
from pip_assets.estimates.query import FLOORS, INTERNATIONAL_LINES
from pip_assets.lineup.distributions import Key, Quantiles
from pip_assets.lineup.methods import Method
from pip_assets.lineup.modelled import shape_of
from pip_assets.lineup.results import LinedUp, Poverty, Terms

# By PPP year. The societal line is this amount plus half the median, and at least the international line.
SOCIETAL_BASES = {2011: 1.00, 2017: 1.15, 2021: 1.30}
PROSPERITY_LINES = {2017: 25.0, 2021: 28.0}

Distributions = Mapping[Key, Quantiles]


class Part(NamedTuple):
    """A survey or a model, as it enters a reference year."""

    distribution: Quantiles
    weight: float
    scale: float
    first_floor: float = 0.0  # What its welfare is raised to before it is scaled.


def parts_of(row: LinedUp, distributions: Distributions, method: Method) -> list[Part]:
    if row.model:
        return [Part(shape_of(row.model.slope), 1.0, math.exp(row.model.intercept))]
    return [
        Part(distributions[each.pip_id, row.level], each.weight, each.scale, method.first_floor)
        for each in row.surveys
    ]


def stacked(levels: Sequence[LinedUp], distributions: Distributions, method: Method) -> tuple[Floats, Floats]:
    """These rows as one distribution, in no order: scaled and floored welfare, and the people at each."""
    welfare, people = [], []
    for row in levels:
        for part in parts_of(row, distributions, method):
            values, share = part.distribution.points()
            welfare.append(np.maximum(values * part.scale, max(part.first_floor * part.scale, method.floor)))
            people.append(share * part.weight * (row.population or 1))
    return np.concatenate(welfare), np.concatenate(people)


def at_lines(
    rows: Sequence[LinedUp], distributions: Distributions, lines: Sequence[float], method: Method
) -> list[LinedUp]:
    """The rows with their poverty at these lines."""
    figures = poverty_of(rows, distributions, np.tile(lines, (len(rows), 1)), method).tolist()
    return [
        replace(row, poverty=tuple(map(Poverty._make, own))) for row, own in zip(rows, figures, strict=True)
    ]


def measured(rows: Sequence[LinedUp], distributions: Distributions, terms: Terms) -> list[LinedUp]:
    """The rows with every figure: poverty at the lines, the median, and the measures that follow from it."""
    method, year = terms.method, terms.ppp_year
    rows = [
        _with_sums(row, distributions, terms) for row in at_lines(rows, distributions, terms.lines, method)
    ]
    # Urban and rural people share their national median, and so their societal line.
    nations = defaultdict[tuple[int, bool], list[LinedUp]](list)
    for row in rows:
        nations[row.year, row.level == "national"].append(row)
    medians = {
        key: Distribution(*stacked(own, distributions, method)).median() for key, own in nations.items()
    }
    rows = [replace(row, median_ppp=medians[row.year, row.level == "national"]) for row in rows]
    if year not in SOCIETAL_BASES or not rows:
        return rows
    lines = [societal_line(row.median_ppp or 0, year) for row in rows]
    rates = poverty_of(rows, distributions, np.array(lines)[:, None], method)[:, 0, 0].tolist()
    return [
        replace(row, societal_line=line, societal_headcount=rate)
        for row, line, rate in zip(rows, lines, rates, strict=True)
    ]


def societal_line(median: float, ppp_year: int) -> float:
    return max(INTERNATIONAL_LINES[ppp_year], SOCIETAL_BASES[ppp_year] + median / 2)


def poverty_of(
    rows: Sequence[LinedUp], distributions: Distributions, lines: Floats, method: Method
) -> Floats:
    """By row, line and measure. Scaling a distribution up is the same as scaling its line down."""
    uses = defaultdict[Quantiles, list[tuple[int, float, float, float]]](list)
    for place, row in enumerate(rows):
        for distribution, weight, scale, first_floor in parts_of(row, distributions, method):
            uses[distribution].append((place, weight, scale, max(first_floor, method.floor / scale)))
    figures = np.zeros((*lines.shape, len(Poverty._fields)))
    for distribution, used in uses.items():
        places, weights, scales, floors = map(np.array, zip(*used, strict=True))
        own = lines[places] / scales[:, None]
        found = distribution.below(own.ravel(), np.repeat(floors, own.shape[1]))
        np.add.at(figures, places, weights[:, None, None] * found.reshape(*own.shape, -1))
    return np.concatenate([np.minimum(figures[..., :1], 1), figures[..., 1:]], axis=-1)


def _with_sums(row: LinedUp, distributions: Distributions, terms: Terms) -> LinedUp:
    method, year = terms.method, terms.ppp_year
    welfare, people = stacked([row], distributions, method)
    if row.model:
        row = replace(row, mean_ppp=total(people, welfare) / float(people.sum()))
    elif method.stacks:
        added = (_added_by_last_floor(part, method.floor) for part in parts_of(row, distributions, method))
        predicted = sum(each.weight * each.predicted_mean_ppp for each in row.surveys)
        row = replace(row, mean_ppp=predicted + sum(added))
    if year in PROSPERITY_LINES:
        # It has a floor under any method, since one income near zero would outweigh all others.
        floored = np.maximum(welfare, method.floor or FLOORS[year])
        row = replace(
            row, prosperity_gap=float((people * PROSPERITY_LINES[year] / floored).sum() / people.sum())
        )
    return row


def _added_by_last_floor(part: Part, floor: float) -> float:
    """Only this is taken from the distribution, since a survey's own mean is more exact."""
    values, share = part.distribution.points()
    scaled = np.maximum(values[: np.searchsorted(values, floor / part.scale)], part.first_floor) * part.scale
    return part.weight * total(share[: len(scaled)], np.maximum(floor - scaled, 0))
