"""Any kind of output as plain records, from which curves can be drawn."""

import numpy as np

from pip_assets.estimates.estimate import curves_of, floored
from pip_assets.estimates.sample import Sample

NO_CURVE = "No valid Lorenz curve fits the grouped data of {}."
_SLICES_OF_A_CURVE = 10_000


def draws_of(sample: Sample, floor: float) -> list[Sample]:
    """The survey, each of its imputations, or thin slices of its fitted curves. Empty if no curve fits."""
    if sample.lorenz_p is None:
        sample = floored(sample, floor) if floor and sample.has_dollars else sample
        return [draw for _, draw in sample.split(sample.draws)]
    areas, edges = [], np.linspace(0, 1, _SLICES_OF_A_CURVE + 1)
    for curve, area in curves_of(sample):
        if curve.best is None:
            return []
        relative = curve.quantiles(edges)
        means = area.mean(area.welfare_lcu), area.mean(area.welfare_ppp)
        areas.append([*(relative * mean for mean in means), np.diff(edges) * area.weight.sum()])
    local, dollars, weight = np.concatenate(areas, axis=1)
    return [Sample(local, dollars, weight)]
