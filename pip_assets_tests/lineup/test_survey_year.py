import numpy as np
import pytest

from pip_assets.estimates.grouped import Groups
from pip_assets.lineup.distributions import Fitted
from pip_assets.lineup.survey_year import Level


def test_percentiles_add_up_to_the_deciles_where_the_curve_ends_short():
    """The groups lie on a quadratic curve with a + c = 0.95, which ends at (1, 0.95)."""
    p, (a, b, c) = np.arange(1, 11) / 10, (0.8, -1.2, 0.15)
    e = -(a + b + c + 1)
    lorenz = -(b * p + e + np.sqrt((b * b - 4 * a) * p * p + (2 * b * e - 4 * c) * p + e * e)) / 2
    assert lorenz[-1] == pytest.approx(0.95)
    lorenz[-1] = 1
    groups = Fitted(70 * np.diff(lorenz, prepend=0), np.full(10, 0.1))

    found = Level({groups: 1.0}, 0).percentiles(7)

    assert found.avg_welfare.mean() == pytest.approx(7)
    assert found.welfare_share.cumsum()[9::10] == pytest.approx(lorenz)
    assert found.welfare_share[90:].sum() == pytest.approx(Groups(p, lorenz).inequality()["decile10"])
