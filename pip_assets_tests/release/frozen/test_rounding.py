"""The contract leaves room for every step that the policy may round to, and no more."""

import msgspec
import pyarrow as pa
import pytest

from pip_assets.disclosure.policy import FINE, Policy
from pip_assets.estimates.exposure import Exposure, Households, Slicing
from pip_assets.release.frozen.rounding import unlike_exact

HEAVIEST = 0.0041  # Five times this lies just above 0.02, so the step is the widest that it can be.


@pytest.mark.parametrize(("steps", "breaches"), [(0.5, 0), (0.6, 1)])
def test_a_watts_index_may_be_off_by_half_of_the_coarsest_step(steps, breaches):
    half = Households(count=500, weight=0.5, heaviest=HEAVIEST, welfare=0.5, richest=HEAVIEST, values=500)
    exposure = msgspec.json.encode(Exposure(half, half, 0, Slicing(100, 0.1), True, ())).decode()
    estimates = pa.Table.from_pylist(
        [{"pip_id": "A", "country_code": "XAA", "households": 1000, "exposure": exposure}]
    )
    names = "population headcount poor societal_headcount societal_line "
    names += "poverty_gap poverty_severity watts prosperity_gap"
    row = dict.fromkeys(names.split(), 0.3) | {"country_code": "XAA", "surveys": "[A]"}
    shown = row | {"watts": 0.3 + steps * Policy(10).step(500 * HEAVIEST, FINE)}
    exact = {"estimates": estimates, "lineup": pa.Table.from_pylist([row])}
    assert len(list(unlike_exact({"lineup": pa.Table.from_pylist([shown])}, exact, 10))) == breaches
