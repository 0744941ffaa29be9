import numpy as np
import pytest

from pip_assets_tests.analysis.varied import AREAS, AREAS_ID, GROUPS, GROUPS_ID, PLAIN, PLAIN_ID, changes


def records(built, pip_id):
    table = built.workspace.load(pip_id)
    return table.filter(like="welfare_ppp_2017").iloc[:, 0].to_numpy(), table.weight.to_numpy()


def headcount(shape, mean_from, line):
    welfare, weight = shape
    scaled = welfare * np.average(mean_from[0], weights=mean_from[1]) / np.average(welfare, weights=weight)
    return weight[scaled < line].sum() / weight.sum()


@pytest.mark.parametrize("pip_id", [PLAIN_ID, AREAS_ID])
def test_the_split_equals_scaling_the_records(built, pip_id):
    old = records(built, pip_id)
    built.replace_survey(PLAIN, built.surveys[PLAIN].assign(welfare=lambda table: table.welfare**1.3 / 20))
    built.set_cpi(AREAS, built.cpi(AREAS, level="rural") * 2, level="rural")
    built.run()
    new, lines = records(built, pip_id), np.quantile(old[0], [0.31, 0.62]).tolist()
    found = [c for c in built.workspace.diff(lines=lines, measures="headcount").changed if c.pip_id == pip_id]
    national = [change for change in found if change.reporting_level == "national"]
    assert len(national) == 2 and any(abs(change.redistribution) > 0.001 for change in national)
    for change in national:
        (h00, h01), (h10, h11) = (
            [headcount(a, b, change.poverty_line) for b in (old, new)] for a in (old, new)
        )
        assert change.growth == pytest.approx((h01 - h00 + h11 - h10) / 2, abs=1e-12)
        assert change.redistribution == pytest.approx((h10 - h00 + h11 - h01) / 2, abs=1e-12)


def test_a_national_price_is_all_growth(built):
    built.set_cpi(GROUPS, built.cpi(GROUPS) * 1.2)
    built.run()
    found = changes(built.workspace.diff())
    moved = found[GROUPS_ID, "headcount"]
    assert (moved.growth, moved.redistribution) == (moved.new - moved.old, 0)
    assert found[GROUPS_ID, "mean_ppp"].growth is None
