"""The number of poor in a poverty profile, with its sampling error."""

import math
from collections.abc import Sequence

from pip_assets.analysis.profile.profile import Figure
from pip_assets.estimates.design import Design
from pip_assets.estimates.lines import AppliedLine
from pip_assets.estimates.query import Estimate
from pip_assets.estimates.sample import Sample
from pip_assets.estimates.standard_errors import Variances, intervals

Drawn = Sequence[tuple[Sample, AppliedLine]]  # Each draw, with what the line comes to in it.


def number_poor(row: Estimate, drawn: Drawn, design: Design | None) -> Figure:
    """By the survey's own weights."""
    if design is None:
        return Figure(row.weighted_poor)
    totals, variances = [], []
    for draw, line in drawn:
        weight = draw.own_weight()
        totals.append({"poor": float((line.gaps(draw)[0] * weight).sum())})
        variances.append({"poor": Variances(design, draw, draw).of_number_poor(line, weight)})
    found = intervals(design, totals, variances)
    if not math.isfinite(found["poor_se"]):
        return Figure(row.weighted_poor)
    return Figure(row.weighted_poor, found["poor_se"], found["poor_low"], found["poor_high"])
