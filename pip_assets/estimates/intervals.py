"""Standard errors and confidence intervals, from the figures and variances of one or several draws."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pip_assets.estimates.distribution import Statistics

CONFIDENCE = 0.95


class Variances(NamedTuple):
    """Those of one domain in one draw."""

    by_line: list[Statistics]
    degrees_of_freedom: int


def student_t(degrees: float) -> float:
    """The two-sided critical value. NaN without degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2))


def intervals(draws: Sequence[Statistics], variances: Sequence[Statistics], degrees: int) -> Statistics:
    """Each figure's standard error, interval and degrees of freedom. `degrees` are those of the design."""
    found: Statistics = {}
    for name in variances[0]:
        if not all(math.isfinite(each.get(name, math.nan)) for each in (*draws, *variances)):
            continue
        values, count = np.array([draw[name] for draw in draws]), len(draws)
        within = math.fsum(each[name] for each in variances) / count
        between = float((values - values[0]).var(ddof=1)) if count > 1 else 0.0
        error = found[f"{name}_se"] = math.sqrt(within + (1 + 1 / count) * between)  # Rubin's rule.
        own = found[f"{name}_df"] = _barnard_rubin(within, between, count, degrees) if count > 1 else degrees
        if math.isfinite(margin := student_t(own) * error):
            value = float(values.mean())
            found[f"{name}_low"] = max(value - margin, -math.inf if name.startswith("mean") else 0.0)
            found[f"{name}_high"] = min(value + margin, 1.0 if name == "headcount" else math.inf)
    return found | {"degrees_of_freedom": found.get("headcount_df", degrees)}


def _barnard_rubin(within: float, between: float, draws: int, degrees: int) -> float:
    """The degrees of freedom of an imputed figure, as R's mitools has them."""
    if not within + between:
        return degrees
    added = (1 + 1 / draws) * between
    of_draws = (added / (within + added)) ** 2 / (draws - 1)  # The inverse of Rubin's degrees.
    observed = (degrees + 1) / (degrees + 3) * degrees * within / (within + between)
    return observed / (1 + observed * of_draws)
