from itertools import permutations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.analysis.diff.shapley import shapley, subsets


@given(st.lists(st.floats(-100, 100), min_size=16, max_size=16))
def test_each_share_is_the_effect_averaged_over_every_order(figures):
    worth = dict(zip(subsets("abcd"), figures, strict=True))
    for player, share in shapley("abcd", lambda before, after: worth[after] - worth[before]).items():
        before = [frozenset(order[: order.index(player)]) for order in permutations("abcd")]
        assert share == pytest.approx(
            fmean(worth[some | {player}] - worth[some] for some in before), abs=1e-9
        )
