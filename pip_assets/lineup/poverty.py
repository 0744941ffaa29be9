"""A country's poverty in each reference year, from its surveys scaled to their predicted means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from pip_assets.estimates.distribution import Distribution, Floats
from pip_assets.estimates.query import FLOORS, INTERNATIONAL_LINES
from pip_assets.lineup.distributions import Key, Quantiles
from pip_assets.lineup.results import LinedUp, Poverty, Terms

# By PPP year. The societal line is this amount plus half the median, and at least the international line.
SOCIETAL_BASES = {2011: 1.00, 2017: 1.15, 2021: 1.30}
PROSPERITY_LINES = {2017: 25.0, 2021: 28.0}

Distributions = Mapping[Key, Quantiles]


def at_lines(
    rows: Sequence[LinedUp], distributions: Distributions, lines: Sequence[float], floor: float
) -> list[LinedUp]:
    """The rows with their poverty at these lines."""
    figures = _measure(rows, distributions, np.tile(lines, (len(rows), 1)), floor).tolist()
    return [
        replace(row, poverty=tuple(map(Poverty._make, own))) for row, own in zip(rows, figures, strict=True)
    ]


def measured(rows: Sequence[LinedUp], distributions: Distributions, terms: Terms) -> list[LinedUp]:
    """The rows with every figure: poverty at the lines, the prosperity gap, and the societal line's rate."""
    rows, year = at_lines(rows, distributions, terms.lines, terms.method.floor), terms.ppp_year
    points = cache(lambda key: distributions[key].points())

    def mixture(levels: Sequence[LinedUp]) -> tuple[Floats, Floats]:
        """Every chosen survey's welfare at its predicted mean, with the people that each value stands for."""
        welfare, people = [], []
        for row in levels:
            for each in row.surveys:
                values, share = points((each.pip_id, row.level))
                welfare.append(values * (each.predicted_mean_ppp / each.survey_mean_ppp))
                people.append(share * each.weight * (row.population or 1))
        return np.concatenate(welfare), np.concatenate(people)

    def prosperity_gap(row: LinedUp) -> float:
        # It has a floor under any method, since one income near zero would outweigh all others.
        welfare, people = mixture([row])
        floored = np.maximum(welfare, terms.method.floor or FLOORS[year])
        return float((people * PROSPERITY_LINES[year] / floored).sum() / people.sum())

    if year in PROSPERITY_LINES:
        rows = [replace(row, prosperity_gap=prosperity_gap(row)) for row in rows]
    if year not in SOCIETAL_BASES or not rows:
        return rows
    # Urban and rural people share the line of their national median.
    nations = defaultdict[tuple[int, bool], list[LinedUp]](list)
    for row in rows:
        nations[row.year, row.level == "national"].append(row)
    medians = {key: Distribution(*mixture(levels)).median() for key, levels in nations.items()}
    lines = [
        max(INTERNATIONAL_LINES[year], SOCIETAL_BASES[year] + medians[row.year, row.level == "national"] / 2)
        for row in rows
    ]
    rates = _measure(rows, distributions, np.array(lines)[:, None], terms.method.floor)[:, 0, 0].tolist()
    return [
        replace(row, societal_line=line, societal_headcount=rate)
        for row, line, rate in zip(rows, lines, rates, strict=True)
    ]


def _measure(rows: Sequence[LinedUp], distributions: Distributions, lines: Floats, floor: float) -> Floats:
    """By row, line and measure. Scaling a distribution up is the same as scaling its line down."""
    uses = defaultdict[Key, list[tuple[int, float, float]]](list)
    for place, row in enumerate(rows):
        for each in row.surveys:
            uses[each.pip_id, row.level].append(
                (place, each.weight, each.predicted_mean_ppp / each.survey_mean_ppp)
            )
    figures = np.zeros((*lines.shape, len(Poverty._fields)))
    for key, used in uses.items():
        places, weights, scales = map(np.array, zip(*used, strict=True))
        own = lines[places] / scales[:, None]
        found = distributions[key].below(own.ravel(), np.repeat(floor / scales, own.shape[1]))
        figures[places] += weights[:, None, None] * found.reshape(*own.shape, -1)
    return np.concatenate([np.minimum(figures[..., :1], 1), figures[..., 1:]], axis=-1)
