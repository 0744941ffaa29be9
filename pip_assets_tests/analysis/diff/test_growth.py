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


def test_across_ppp_rounds_the_line_moves_with_the_mean(built):
    built.workspace.freeze_release()
    old = records(built, PLAIN_ID)
    built.replace_survey(PLAIN, built.surveys[PLAIN].assign(welfare=lambda table: table.welfare**1.3 / 20))
    built.set_config("ppp_year", 2011)
    built.set_config("estimates.lines", 5.5)
    built.run()
    table = built.workspace.load(PLAIN_ID)
    new = table.filter(like="welfare_ppp_2011").iloc[:, 0].to_numpy(), table.weight.to_numpy()
    (h00, h01), (h10, h11) = ([headcount(a, old, 6.85), headcount(a, new, 5.5)] for a in (old, new))
    found = changes(built.workspace.diff("20220909", "current"))
    moved = found[PLAIN_ID, "headcount"]
    assert h00 != h01 and h00 != h10
    assert (moved.old, moved.new) == pytest.approx((h00, h11))
    assert moved.growth == pytest.approx((h01 - h00 + h11 - h10) / 2, abs=1e-12)
    assert found[GROUPS_ID, "headcount"].redistribution == 0


def test_groups_of_another_shape_are_split_as_four_runs_would_be(built):
    def rate(table, monthly_mean):
        built.replace_survey(GROUPS, table)
        built.set_grouped_mean(GROUPS, monthly_mean)
        built.run()
        return built.workspace.estimates(GROUPS_ID).headcount[0]

    old = built.surveys[GROUPS]
    new = old.assign(welfare=old.welfare**1.3 / 10)
    h01, h10, h00, h11 = rate(old, 2600), rate(new, 2200), rate(old, 2200), rate(new, 2600)
    moved = changes(built.workspace.diff())[GROUPS_ID, "headcount"]
    assert min(abs(moved.growth), abs(moved.redistribution)) > 0.001
    assert moved.growth == pytest.approx((h01 - h00 + h11 - h10) / 2, abs=1e-9)
    assert moved.redistribution == pytest.approx((h10 - h00 + h11 - h01) / 2, abs=1e-9)
