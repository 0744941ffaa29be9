import numpy as np
import pytest

from pip_assets.estimates.query import RelativeLine
from pip_assets_tests.estimates.samples import records
from pip_assets_tests.estimates.test_design import with_errors


@pytest.mark.parametrize("of", ["median", "mean"])
def test_a_relative_lines_errors_match_the_spread_over_repeated_samples(of):
    rng, line = np.random.default_rng(1), RelativeLine(0.6, "lcu_per_year", of=of)
    samples = (rng.lognormal(0, 0.7, 2000) for _ in range(400))
    rows = [with_errors(records(welfare), own_lines=[line])[0] for welfare in samples]
    for name in ("headcount", "poverty_gap", "poverty_severity", "gini"):
        spread = np.std([getattr(row, name) for row in rows], ddof=1)
        assert np.mean([getattr(row, f"{name}_se") for row in rows]) == pytest.approx(spread, rel=0.1), name
