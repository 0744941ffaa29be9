"""The textbook's variance of a mean under strata and clusters, and a survey that has both."""

import numpy as np
import pandas as pd

from pip_assets_tests.support.workspace_builder import survey_table


def standard_error(table, values, weight="weight", domain=True):
    weights = table[weight] * domain
    scores = weights * (values - np.average(values, weights=weights)) / weights.sum()
    totals = pd.Series(scores).groupby([table.strata, table.psu]).sum()
    return sum(len(own) * own.var(ddof=1) for _, own in totals.groupby(level=0)) ** 0.5


def clustered(survey_id, seed=0, level=1.0, rows=480):
    """Twelve people to a unit, whose numbers restart in each of four strata."""
    rng, person = np.random.default_rng(seed), np.arange(rows)
    effect = rng.normal(0, 0.4, rows // 12).repeat(12) + rng.normal(0, 0.4, rows // 4).repeat(4)
    table = survey_table(survey_id, seed, rows=rows)
    return table.assign(welfare=level * np.exp(10 + effect), strata=person // 12 % 4, psu=person // 48)
