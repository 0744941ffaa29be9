"""Standard errors by linearisation: each figure is taken as a total of its records' influence on it."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from pip_assets.estimates.design import Design
from pip_assets.estimates.distribution import Distribution, Floats, Statistics, blocks, total
from pip_assets.estimates.lines import AppliedLine, welfare_for
from pip_assets.estimates.query import POVERTY, RelativeLine
from pip_assets.estimates.sample import Sample

Values = Callable[[slice], Floats]  # Made for a block of rows at a time, to bound memory.


class Variances:
    """Those of a domain of the sample `whole`, which is the survey or one draw of it."""

    def __init__(self, design: Design, whole: Sample, domain: Sample) -> None:
        assert domain.units is not None
        self._design, self._whole, self._domain, self._units = design, whole, domain, domain.units

    def of_mean(self, values: Floats) -> float:
        return self._design.variance(self._totals(values.__getitem__))

    def of_gini(self, distribution: Distribution) -> float:
        if not distribution.mean > 0:
            return math.nan
        parts = ((self._units[rows], influence) for rows, influence in distribution.gini_influence())
        return self._design.variance(self._design.totals(parts))

    def of_poverty(self, line: AppliedLine) -> Statistics:
        def powered(power: int, rows: slice) -> Floats:
            poor, gap = line.gaps(self._domain.take(rows))
            return gap**power if power else poor

        measures = [partial(powered, power) for power in range(len(POVERTY))]
        totals: Iterable[Floats] = map(self._totals, measures)
        if isinstance(line.line, RelativeLine):  # The line is itself an estimate, from the whole sample.
            moved = line.line.amount * self._centre(line.line, line.daily / line.line.amount)
            rate, depth, severity = map(self._mean, measures)
            slopes = (
                _density(self._domain, line.line, line.daily),
                (rate - depth) / line.daily,
                2 * (depth - severity) / line.daily,
            )
            totals = (own + slope * moved for own, slope in zip(totals, slopes, strict=True))
        return dict(zip(POVERTY, map(self._design.variance, totals), strict=True))

    def of_number_poor(self, line: AppliedLine, weight: Floats) -> float:
        """Of the sum of `weight` over the poor. Unlike the rate, it varies with the sum of all weights."""
        totals = self._design.totals([(self._units, line.gaps(self._domain)[0] * weight)])
        if isinstance(line.line, RelativeLine):
            moved = line.line.amount * self._centre(line.line, line.daily / line.line.amount)
            density = _density(self._domain._replace(weight=weight), line.line, line.daily)
            totals += weight.sum() * density * moved
        return self._design.variance(totals - totals.mean())

    def _mean(self, values: Values) -> float:
        weight = self._domain.weight
        return math.fsum(total(weight[rows], values(rows)) for rows in blocks(len(weight))) / weight.sum()

    def _totals(self, values: Values) -> Floats:
        """Each unit's influence on the weighted mean of the values."""
        weight, mean = self._domain.weight, self._mean(values)
        totals = self._design.totals(
            (self._units[rows], (values(rows) - mean) * weight[rows]) for rows in blocks(len(weight))
        )
        totals /= weight.sum()
        return totals

    def _centre(self, line: RelativeLine, value: float) -> Floats:
        """Each unit's influence on the whole sample's mean or median."""
        everyone, welfare = Variances(self._design, self._whole, self._whole), welfare_for(line, self._whole)
        if line.of == "mean":
            return everyone._totals(welfare.__getitem__)
        density = _density(self._whole, line, value)
        return everyone._totals(lambda rows: (welfare[rows] > value).astype(np.float64)) / (
            density or math.inf
        )


def intervals(design: Design, draws: Sequence[Statistics], variances: Sequence[Statistics]) -> Statistics:
    """Each figure's standard error and interval. An imputed survey's draws are joined by Rubin's rule."""
    found: Statistics = {}
    for name in variances[0]:
        if all(name in draw for draw in (*draws, *variances)):
            values = np.array([draw[name] for draw in draws])
            between = (1 + 1 / len(values)) * values.var(ddof=1) if len(values) > 1 else 0.0
            error = math.sqrt(math.fsum(each[name] for each in variances) / len(values) + between)
            value, margin = float(values.mean()), design.critical_value * error
            least = -math.inf if name.startswith("mean") else 0.0
            most = 1.0 if name == "headcount" else math.inf
            found[f"{name}_se"] = error
            found[f"{name}_low"], found[f"{name}_high"] = (
                max(value - margin, least),
                min(value + margin, most),
            )
    return found


def _density(sample: Sample, line: RelativeLine, at: float) -> float:
    """The density of welfare at a point, by a Gaussian kernel with Silverman's bandwidth."""
    welfare, share = welfare_for(line, sample), sample.weight / sample.weight.sum()
    lower, upper = Distribution(welfare, sample.weight).quantiles(np.array([0.25, 0.75]))
    deviation = math.sqrt(sample.mean((welfare - sample.mean(welfare)) ** 2))
    spread = min(deviation, (upper - lower) / 1.34) or deviation
    if not (width := 0.9 * spread * float((share * share).sum()) ** 0.2):
        return 0.0
    return sample.mean(np.exp(-(((welfare - at) / width) ** 2) / 2)) / (width * math.sqrt(2 * math.pi))
